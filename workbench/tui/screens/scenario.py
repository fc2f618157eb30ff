"""Scenario: each criterion's reason, and the two traces or end states aligned."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from workbench.records.label import Cause
from workbench.report.safe import clean, safe
from workbench.report.styles import ACCENT, MUTED, WARN, dotted
from workbench.report.traces import NO_CALL_RECORDED
from workbench.tasks.background import BackgroundRun
from workbench.tasks.editing import VARIANTS_FILE, add_variant
from workbench.tasks.labelling import pick_for_labelling
from workbench.tasks.run_report import ChosenRuns
from workbench.tasks.suites import RunSuite, suite_of
from workbench.tasks.triaging import Marks
from workbench.triage.align import align
from workbench.triage.scenarios import next_failure
from workbench.tui.launcher import follow
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import ChoiceDialog, EditDialog, PromptDialog
from workbench.tui.views.trial_view import TrialView, grade_panes
from workbench.tui.widgets.bars import FilterInput, TitleBar, footer
from workbench.tui.widgets.text_view import TextView
from workbench.tui.widgets.trace_view import TraceView

_CAUSES: dict[Cause | None, str] = {
    "agent": "the agent is wrong",
    "grader": "the answer is right, and the grade is wrong",
    "scenario": "the question or its truth is faulty",
    "flaky": "it varies from trial to trial",
    None: "take the mark off",
}
_TURN_BREAK = "\n---\n"


class ScenarioScreen(Page):
    """One scenario at a time, out of those that Compare listed and in their order."""

    AUTO_FOCUS = "TraceView"
    BINDINGS = [
        Binding("n", "next_failure(1)", "Next failure", tooltip="Go to the next failing scenario"),
        Binding(
            "N",
            "next_failure(-1)",
            "Previous failure",
            show=False,
            tooltip="Go to the previous failing scenario",
        ),
        Binding(
            "t,right", "next_trial('candidate', 1)", "Trial", tooltip="Step through the candidate's trials"
        ),
        Binding("left", "next_trial('candidate', -1)", show=False),
        Binding(
            "b",
            "next_trial('baseline', 1)",
            "Baseline trial",
            show=False,
            tooltip="Step through the baseline's trials",
        ),
        Binding(
            "d", "first_difference", "Difference", show=False, tooltip="Go to the first differing tool call"
        ),
        Binding("s", "show_state", "State", tooltip="Show what the trials changed in their fixtures"),
        Binding("s", "show_traces", "Traces", tooltip="Go back from the end states to the traces"),
        Binding("m", "mark", "Mark", tooltip="Mark the cause: agent, grader, scenario or flaky"),
        Binding("M", "note", "Note", show=False, tooltip="Write a note on this scenario"),
        Binding("slash", "search", "Search", tooltip="Search both traces"),
        Binding("full_stop", "search_again", "Next match", show=False, tooltip="Go to the next match"),
        Binding("y", "copy", "Copy", show=False, tooltip="Copy the step under the cursor"),
        Binding("l", "label", "Label", show=False, tooltip="Send this trial to the label queue"),
        Binding("r", "rerun", "Rerun", show=False, tooltip="Rerun this scenario as a new run"),
        Binding("e", "edit", "Edit", show=False, tooltip="Open the scenario in $EDITOR"),
        Binding(
            "v", "variant", "Variant", show=False, tooltip="Add a reworded copy as a regression scenario"
        ),
    ]

    def __init__(
        self,
        chosen_runs: ChosenRuns,
        marks: Marks,
        order: Sequence[str],
        scenario: str,
        open_run: Callable[[str], None],
    ) -> None:
        super().__init__()
        self._chosen_runs = chosen_runs
        self._marks = marks
        self._order = order
        self._open_run = open_run
        self._wants_state = False
        self._offered = (False, False)
        self.shown = self._view_of(scenario)

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield TextView("criteria")
        yield TraceView(classes="rule-above")
        yield FilterInput("Search the traces; . finds the next")
        yield footer()

    def on_mount(self) -> None:
        self._show()

    def _view_of(self, scenario: str) -> TrialView:
        return TrialView(self._chosen_runs.candidate.run, self._chosen_runs.baseline_run, scenario)

    @property
    def _shows_state(self) -> bool:
        """The choice outlasts a scenario that has no state, which shows its traces."""
        return self._wants_state and self.shown.has_state

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show_state":
            return self.shown.has_state and not self._shows_state
        if action == "show_traces":
            return self._shows_state
        return True

    def action_show_state(self) -> None:
        self._wants_state = True
        self._show()

    def action_show_traces(self) -> None:
        self._wants_state = False
        self._show()

    def _show(self) -> None:
        self._show_grades()
        self._offer_keys()
        if self._shows_state:
            is_paired = self.shown.baseline.grade is not None
            self.query_one(TraceView).show(self.shown.state_pairs(), paired=is_paired, from_top=True)
            return
        before = self.shown.baseline.trace
        after = self.shown.candidate.trace
        self.query_one(TraceView).show(align(before, after), paired=before is not None)

    def _offer_keys(self) -> None:
        """The footer is built anew for it, so only when the keys on offer change."""
        offer = (self.shown.has_state, self._shows_state)
        if offer == self._offered:
            return
        self._offered = offer
        self.refresh_bindings()
        searched = "end states" if self._shows_state else "traces"
        self.query_one(FilterInput).placeholder = f"Search the {searched}; . finds the next"

    def _show_grades(self) -> None:
        shown = self.shown
        scenario = shown.scenario
        cause = self._marks.cause(scenario)
        note = self._marks.note(scenario)
        title = dotted(safe(scenario, f"bold {ACCENT}"), safe(", ".join(shown.tags), MUTED))
        status = []
        if self._shows_state:
            status.append(Text("end state", f"bold {ACCENT}"))
        if shown.simulated:
            status.append(Text("simulated", WARN))
        if cause:
            status.append(Text(f"[{cause}]", ACCENT))
        status.append(Text(f"{self._order.index(scenario) + 1:,} of {len(self._order):,}", MUTED))
        self.query_one(TitleBar).show(title, dotted(*status))
        self.query_one(TextView).show_laid_out(lambda width: grade_panes(shown, note, width))

    def action_next_failure(self, step: int) -> None:
        if found := next_failure(self._chosen_runs.candidate.run, self._order, self.shown.scenario, step):
            self.shown = self._view_of(found)
            self._show()
        else:
            self.say("There is no other failing scenario in this list.")

    def action_next_trial(self, side: str, step: int) -> None:
        if side == "candidate":
            self.shown.candidate.step(step)
        else:
            self.shown.baseline.step(step)
        self._show()

    def action_first_difference(self) -> None:
        if self._shows_state:
            self.action_show_traces()
        if self.shown.candidate.tool_calls_unknown or self.shown.baseline.tool_calls_unknown:
            self.say(NO_CALL_RECORDED)
        elif not self.query_one(TraceView).go_to_first_difference():
            self.say("No tool call differs.")

    def action_search(self) -> None:
        self.query_one(FilterInput).open()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.query_one(TraceView).focus()
        self.action_search_again()

    def action_search_again(self) -> None:
        needle = self.query_one(FilterInput).value
        if not self.query_one(TraceView).find(needle) and needle:
            searched = "end states" if self._shows_state else "traces"
            self.say(f"“{needle}” is not in these {searched}.")

    def action_copy(self) -> None:
        pair = self.query_one(TraceView).current
        if pair is None:
            return
        # The candidate's, unless that only says that it has no such change.
        *_, step = (step for step in pair.steps if step.kind != "note")
        self.app.copy_to_clipboard(clean(step.text))
        self.say(f"Copied {len(step.text):,} characters.")

    def action_mark(self) -> None:
        def chosen(index: int | None) -> None:
            if index is not None:
                self._save_mark(list(_CAUSES)[index], self._marks.note(self.shown.scenario))

        dialog = ChoiceDialog(
            "What is the cause? (M adds a note)",
            [(cause or "none", about) for cause, about in _CAUSES.items()],
        )
        self.app.push_screen(dialog, chosen)

    def action_note(self) -> None:
        def written(note: str | None) -> None:
            if note is not None:
                self._save_mark(self._marks.cause(self.shown.scenario), note)

        self.app.push_screen(PromptDialog("Note", self._marks.note(self.shown.scenario)), written)

    def _save_mark(self, cause: Cause | None, note: str) -> None:
        with self.reporting_errors():
            self._marks.set(self.shown.scenario, cause, note)
            self._show_grades()
            if not self._marks.are_saved:
                self.say(
                    "A file's marks last until you quit. Export them with w on Compare, or import the file."
                )

    def _run_suite(self) -> RunSuite:
        return suite_of(self._chosen_runs.workspace, self._chosen_runs.candidate.run)

    def action_label(self) -> None:
        with self.reporting_errors():
            if grade := self.shown.candidate.grade:
                home = self._run_suite()
                run = self._chosen_runs.candidate.run
                rubrics = pick_for_labelling(home.workspace, home.suite, run, grade)
                self.say(f"Queued for labelling on {', '.join(rubrics)}.")

    def action_rerun(self) -> None:
        with self.reporting_errors():
            run = self._chosen_runs.candidate.run
            background = BackgroundRun.rerun(self._chosen_runs.workspace, run, self.shown.scenario)
            follow(self, background, self._open_run)
            self.say("Rerunning it as a new run.")

    def action_edit(self) -> None:
        with self.reporting_errors():
            path, line = self._run_suite().suite.locate(self.shown.scenario)
            self.edit_file(path, line)

    def action_variant(self) -> None:
        with self.reporting_errors():
            suite = self._run_suite().suite
            scenario = self.shown.scenario
            original = suite.scenario(scenario)

            def save(text: str) -> None:
                turns = [turn.strip() for turn in text.split(_TURN_BREAK)]
                if original.user_goal:
                    turns = [turn for turn in turns if turn]
                variant = add_variant(suite.folder, scenario, turns)
                self.say(f"Added {variant.id} to {VARIANTS_FILE}.")

            wording = _TURN_BREAK.join(original.input)
            about = "It keeps the criteria and the cluster. A line of --- parts the user's turns."
            if not original.input:
                about = "Write the user's opening turn. It keeps the goal, the criteria and the cluster."
            self.app.push_screen(EditDialog(f"Reword {scenario}", wording, save, about))
