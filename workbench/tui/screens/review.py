"""Review: edit the grading, see what flips, then accept or discard."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from workbench.records.run import Run
from workbench.report.review import (
    accept_text,
    accepted_line,
    committed_line,
    cost_line,
    diff_lines,
    effect_lines,
    flip_grid,
    flip_lines,
)
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, WARN
from workbench.tasks.doctor import Finding
from workbench.tasks.reviewing import Accepted, CommitOffer, Flip, Review, Reviewer, Suite
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import ConfirmDialog, EditDialog, confirm, pick
from workbench.tui.screens.example import ExampleScreen
from workbench.tui.widgets.bars import TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.panes import pane, set_title
from workbench.tui.widgets.text_view import TextView


@dataclass(frozen=True)
class _Part:
    """A part of the grading that can be picked to edit. With no scenario and no rubric, it is the judges."""

    name: str
    about: str
    scenario: str | None = None
    rubric: str | None = None


class ReviewScreen(Page):
    AUTO_FOCUS = "LineTable"
    CRUMB = "Review"
    KEY_GROUPS = {"Edit the grading": ("edit", "open_editor"), "Decide": ("regrade", "accept", "discard")}
    BINDINGS = [
        Binding("e", "edit", "Edit", tooltip="Edit a rubric, or a scenario's criteria, in place"),
        Binding(
            "E",
            "open_editor",
            "Editor",
            show=False,
            tooltip="Edit a rubric, a scenario or the judges in $EDITOR",
        ),
        Binding(
            "r", "regrade", "Regrade", tooltip="Make the judge calls, and see what flips; no run changes"
        ),
        Binding("a", "accept", "Accept", tooltip="Store the new grades, move the pin, and offer a commit"),
        Binding("x", "discard", "Discard", tooltip="Undo the edits made in Review and not yet accepted"),
    ]

    def __init__(
        self, workspace: Workspace, folder: Path, finding: Finding | None = None, in_view: Sequence[Run] = ()
    ) -> None:
        super().__init__()
        self._reviewer = Reviewer(workspace, folder, in_view=in_view)
        self._finding = finding
        self.review: Review | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield pane(TextView("diff"), "The edit")
        yield pane(TextView("effect"), "Before and after")
        yield pane(LineTable(), "Flips")
        yield pane(TextView("reasons"), "The flip's reasons")
        yield KeyBar()

    def on_mount(self) -> None:
        self._plan()
        if finding := self._finding:
            self._edit_in_place(finding.scenario, finding.rubric, finding.message, finding.criterion)

    def work_failed(self, message: str) -> None:
        self._set_status("")
        self._show_effect([safe(message, WARN, lines=True)])

    def _show_effect(self, lines: list[Text]) -> None:
        effect = self.query_one("#effect", TextView)
        effect.show(lines)
        effect.display = bool(lines)

    def _set_status(self, status: str) -> None:
        title = Text.assemble(("Review  ", "bold"), safe(self._reviewer.folder.name, f"bold {ACCENT}"))
        self.query_one(TitleBar).show(title, safe(status, MUTED))

    def _plan(self) -> None:
        progress = self._start_working()
        self.await_in_background(lambda: self._reviewer.plan(progress), self._show)

    def _start_working(self) -> Callable[[int, int], None]:
        """Drops the review in view, so that it cannot be accepted. Returns where progress goes."""
        self.review = None
        self._set_status("working …")
        return self.progress_to(self._set_status)

    def _show(self, review: Review) -> None:
        self.review = review
        self._set_status("a accepts · x discards · no run has changed" if review.is_finished else "")
        set_title(self.query_one("#diff"), f"The edit, against {review.edit.against}")
        nothing = Text(
            "The grading has not changed. Press e to edit a rubric or a scenario's criteria.", MUTED
        )
        self.query_one("#diff", TextView).show(list(diff_lines(review.edit.changes)) or [nothing])
        self._show_effect(list(_effect_or_cost(review)))
        grid = flip_grid(review.flips)
        if not review.is_finished:
            grid = grid.saying("The trials whose score an edit moves will be listed here.")
        self.query_one(LineTable).show(grid, restart=True)

    def on_line_table_moved(self, event: LineTable.Moved) -> None:
        flip: Flip | None = event.table.current
        reasons = self.query_one("#reasons", TextView)
        reasons.show(flip_lines(flip) if flip else [])
        reasons.display = flip is not None

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        flip: Flip = event.item
        with self.reporting_errors():
            trace = flip.run.trace(flip.scenario, flip.trial)
            self.app.push_screen(
                ExampleScreen(f"{flip.scenario} · {flip.criterion}", list(flip_lines(flip)), trace)
            )

    def action_edit(self) -> None:
        with self.reporting_errors():
            parts = _parts_of(self._reviewer.read_suite())
            if not parts:
                self.say("This suite has no rubric or scenario yet. Write a rubric from Label.")
                return
            self._choose(parts, lambda part: self._edit_in_place(part.scenario, part.rubric))

    def action_open_editor(self) -> None:
        with self.reporting_errors():
            suite = self._reviewer.read_suite()
            config_path = self._reviewer.workspace.config_path
            judges = _Part("the judges", config_path.name)

            def open_file(part: _Part) -> None:
                with self.reporting_errors():
                    path, line = config_path, 1
                    if part is not judges:
                        path, line = suite.locate(part.scenario, part.rubric)
                    with self._reviewer.editing(path):
                        self.edit_file(path, line)
                self._plan()

            self._choose([judges, *_parts_of(suite)], open_file)

    def _choose(self, parts: list[_Part], edit: Callable[[_Part], None]) -> None:
        choices = [(part.name, part.about) for part in parts]
        pick(self, "Edit which?", choices, lambda index: edit(parts[index]))

    def _edit_in_place(
        self, scenario: str | None, rubric: str | None, about: str = "", criterion: str | None = None
    ) -> None:
        def closed(saved: bool | None) -> None:
            if saved:
                self._plan()

        with self.reporting_errors():
            draft = self._reviewer.draft(scenario, rubric)
            dialog = EditDialog(
                title=f"The rubric {rubric}" if rubric else f"The criteria of {scenario}",
                text=draft.text,
                save=lambda text: self._reviewer.save(draft, text),
                about=about,
                line=draft.line_of(criterion),
            )
            self.app.push_screen(dialog, closed)

    def action_regrade(self) -> None:
        plan = self.review
        if plan and not plan.edit.changes:
            self.say("The grading has not changed, so there is nothing to regrade.")
        progress = self._start_working()
        self.await_in_background(lambda: self._reviewer.ask_judge(plan, progress), self._show)

    def action_accept(self) -> None:
        review = self.review
        if review is None or not review.is_finished:
            self.say("There is nothing to accept yet. Edit with e, then regrade with r.")
            return

        def accept() -> tuple[Accepted, CommitOffer | None]:
            return self._reviewer.accept(review), self._reviewer.commit_offer(review)

        def done(outcome: tuple[Accepted, CommitOffer | None]) -> None:
            accepted, offer = outcome
            self.say(accepted_line(accepted))
            self._set_status("")
            if offer:
                self._offer_commit(review, offer)
            else:
                self._plan()

        confirm(self, "Accept this grading?", accept_text(review), lambda: self.in_background(accept, done))

    def _offer_commit(self, review: Review, offer: CommitOffer) -> None:
        def answered(yes: bool | None) -> None:
            if yes:
                self.in_background(lambda: self._reviewer.commit(review), committed)

        def committed(sha: str) -> None:
            self.say(committed_line(sha))
            self._plan()

        lines = [*effect_lines(review), Text("Accepted, and not committed.", ACCENT)]
        self._show_effect(lines)
        question = f"Commit {', '.join(path.name for path in offer.files)}?"
        self.app.push_screen(ConfirmDialog(question, offer.message), answered)
        self.review = None

    def action_discard(self) -> None:
        def discard() -> None:
            with self.reporting_errors():
                self._reviewer.discard()
            self._plan()

        with self.reporting_errors():
            files = ", ".join(str(path) for path in self._reviewer.files_to_restore())
            detail = f"This takes back the edits made in Review to {files}. They cannot be had again."
            confirm(self, "Discard the edit?", detail, discard)


def _parts_of(suite: Suite) -> list[_Part]:
    parts = [_Part(name, f"rubric: {rubric.text}", rubric=name) for name, rubric in suite.rubrics.items()]
    for name, scenario in suite.scenarios.items():
        asked = scenario.input or [scenario.user_goal or ""]
        parts.append(_Part(name, f"criteria of: {asked[0]}", scenario=name))
    return parts


def _effect_or_cost(review: Review) -> Iterator[Text]:
    if review.is_finished:
        yield from effect_lines(review)
        return
    if review.calls_needed:
        yield Text(cost_line(review))
        yield Text("Press r to see what flips.", ACCENT)
    for note in review.notes:
        yield safe(note, WARN)
