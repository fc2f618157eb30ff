"""Review: edit the grading, see what flips, then accept or discard."""

from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from workbench.errors import WorkbenchError
from workbench.health.finding import Finding
from workbench.report.review import cost_line, diff_lines, effect_lines, flip_grid, flip_lines
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, WARN
from workbench.review.accept import accept, commit, commit_message, files_to_commit
from workbench.review.effects import Flip, Review, review
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import ChoiceDialog, ConfirmDialog, EditDialog
from workbench.tui.screens.example import ExampleScreen
from workbench.tui.widgets.bars import TitleBar, footer
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.text_view import TextView
from workbench.workspace.edit_suite import FileEdit, criteria_text, set_criteria, set_rubric_text
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import CONFIG_FILE, Workspace, load_workspace


class ReviewScreen(Page):
    AUTO_FOCUS = "LineTable"
    BINDINGS = [
        Binding("e", "edit(False)", "Edit", tooltip="Edit a rubric, or a scenario's criteria, in place"),
        Binding(
            "E",
            "edit(True)",
            "Editor",
            show=False,
            tooltip="Edit a rubric, a scenario or the judges in $EDITOR",
        ),
        Binding(
            "r", "regrade", "Regrade", tooltip="Make the judge calls, and see what flips; no run changes"
        ),
        Binding("a", "accept", "Accept", tooltip="Store the new grades, move the pin, and offer a commit"),
        Binding("x", "discard", "Discard", tooltip="Undo the edits made on this screen"),
    ]

    def __init__(self, workspace: Workspace, folder: Path, finding: Finding | None = None) -> None:
        super().__init__()
        self._workspace, self._folder, self._finding = workspace, folder, finding
        self._edits: list[FileEdit] = []
        self.review: Review | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        with Horizontal(id="panes"):
            yield TextView("diff")
            yield TextView("effect")
        yield LineTable()
        yield TextView("reasons", "rule-above")
        yield footer()

    def on_mount(self) -> None:
        self._review(may_call=False)
        if finding := self._finding:
            self._edit_in_place(finding.scenario, finding.rubric, finding.message)

    def work_failed(self, message: str) -> None:
        self._set_status("")
        self.query_one("#effect", TextView).show([safe(message, WARN, lines=True)])

    def _set_status(self, status: str) -> None:
        title = Text.assemble(("Review  ", "bold"), safe(self._folder.name, f"bold {ACCENT}"))
        self.query_one(TitleBar).show(title, safe(status, MUTED))

    def _review(self, may_call: bool) -> None:
        async def work() -> Review:
            self._workspace = load_workspace(self._workspace.root)
            return await review(self._workspace, load_suite(self._folder), (), may_call, progress)

        self.review, progress = None, self.progress_to(self._set_status)
        self._set_status("working …")
        self.await_in_background(work, self._show)

    def _show(self, result: Review) -> None:
        self.review = result
        self._set_status(f"against {result.edit.against}")
        nothing = Text(
            "The grading has not changed. Press e to edit a rubric or a scenario's criteria.", MUTED
        )
        self.query_one("#diff", TextView).show(list(diff_lines(result.edit.changes)) or [nothing])
        if result.is_finished:
            lines = [*effect_lines(result), Text("No run has changed yet: a accepts, x discards.", ACCENT)]
        else:
            asking = [Text(cost_line(result)), Text("Press r to see what flips.", ACCENT)] * bool(
                result.calls_needed
            )
            lines = [*asking, *(safe(note, WARN) for note in result.notes)]
        self.query_one("#effect", TextView).show(lines)
        grid = flip_grid(result.flips)
        self.query_one(LineTable).show(grid if result.is_finished else grid.saying(""), restart=True)

    def on_line_table_moved(self, event: LineTable.Moved) -> None:
        self.query_one("#reasons", TextView).show(
            flip_lines(event.table.current) if event.table.current else []
        )

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        flip: Flip = event.item
        with self.reporting_errors():
            trace = flip.run.trace(flip.scenario, flip.trial)
            self.app.push_screen(
                ExampleScreen(f"{flip.scenario} · {flip.criterion}", list(flip_lines(flip)), trace)
            )

    def action_edit(self, externally: bool) -> None:
        with self.reporting_errors():
            suite = load_suite(self._folder)
            targets: list[tuple[str | None, str | None]] = [
                *((None, n) for n in suite.rubrics),
                *((n, None) for n in suite.scenarios),
            ]
            choices = [(name, f"rubric: {rubric.text}") for name, rubric in suite.rubrics.items()]
            choices += [
                (name, f"criteria of: {scenario.input[0]}") for name, scenario in suite.scenarios.items()
            ]

            def chosen(index: int | None) -> None:
                if index is not None and not externally:
                    self._edit_in_place(*targets[index])
                elif index is not None:
                    self.edit_file(
                        *(suite.locate(*targets[index - 1]) if index else (self._workspace.config_path, 1))
                    )
                    self._review(may_call=False)

            self.app.push_screen(
                ChoiceDialog("Edit which?", [("the judges", CONFIG_FILE)] * externally + choices), chosen
            )

    def _edit_in_place(self, scenario: str | None, rubric: str | None, about: str = "") -> None:
        with self.reporting_errors():
            suite = load_suite(self._folder)
            seen = (
                suite.rubrics[rubric].text
                if rubric in suite.rubrics
                else criteria_text(suite.scenario(scenario or ""))
            )

            def save(text: str) -> None:
                if rubric:
                    self._edits.append(set_rubric_text(self._folder, rubric, seen, text.strip()))
                else:
                    self._edits.append(set_criteria(self._folder, scenario or "", seen, text))

            dialog = EditDialog(
                f"The rubric {rubric}" if rubric else f"The criteria of {scenario}", seen, save, about
            )
            self.app.push_screen(dialog, lambda saved: self._review(may_call=False) if saved else None)

    def action_regrade(self) -> None:
        if self.review and not self.review.edit.changes:
            self.say("The grading has not changed, so there is nothing to regrade.")
        # The calls and their cost must have been on the screen first.
        self._review(may_call=bool(self.review and self.review.calls_needed))

    def action_accept(self) -> None:
        if not (result := self.review) or not result.is_finished:
            self.say("There is nothing to accept yet. Edit with e, then regrade with r.")
            return
        self.in_background(
            lambda: (accept(self._workspace, result), files_to_commit(self._workspace, result)),
            self._accepted,
        )

    def _accepted(self, outcome: tuple[str, list[Path]]) -> None:
        (said, files), result = outcome, self.review
        self._edits.clear()
        self.say(said)

        def answered(yes: bool | None) -> None:
            if yes and result:
                self.in_background(lambda: commit(self._workspace, result), committed)

        def committed(sha: str) -> None:
            self.say(f"Committed as {sha}.")
            self._review(may_call=False)

        if result and files:
            self.query_one("#effect", TextView).show(
                [*effect_lines(result), Text("Accepted, and not committed.", ACCENT)]
            )
            question = f"Commit {', '.join(path.name for path in files)}?"
            self.app.push_screen(ConfirmDialog(question, commit_message(result)), answered)
            self.review = None
        else:
            self._review(may_call=False)

    def action_discard(self) -> None:
        with self.reporting_errors():
            if not self._edits:
                raise WorkbenchError(
                    "No edit was made on this screen. One made elsewhere is yours to undo, there or in git."
                )
            while self._edits:
                self._edits[-1].undo()
                self._edits.pop()
        self._review(may_call=False)
