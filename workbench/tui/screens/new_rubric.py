"""The dialog that makes a rubric, from nothing or from a failure mode."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Checkbox, Input, Static, TextArea

from workbench.report.safe import clean, safe
from workbench.tasks.open_run import OpenRun
from workbench.tasks.rubrics import NewRubric, RubricDraft, draft_from_mode, queue_on
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.forms import Form
from workbench.tui.views.new_rubric import (
    heading,
    marks_lines,
    only_labelled,
    saved_message,
    what_grading_changes,
)
from workbench.tui.widgets.panes import pane
from workbench.tui.widgets.text_view import TextView


class _Choice(Checkbox):
    """Textual tells the two states apart by colour alone."""

    @property
    def BUTTON_INNER(self) -> str:  # type: ignore[override]
        return "✓" if self.value else " "


class RubricDialog(Form[NewRubric]):
    BINDINGS = [Binding("ctrl+s", "save", show=False, priority=True)]

    def __init__(self, draft: RubricDraft) -> None:
        ticks = " · space ticks" if draft.suite.scenarios else ""
        super().__init__(heading(draft), f"ctrl+s saves · tab next field{ticks} · esc cancels")
        self._draft = draft

    def fields(self) -> Iterator[Widget]:
        draft = self._draft
        name = Input(draft.name, placeholder="such as no-early-refund", compact=True, select_on_focus=False)
        yield pane(name, "Name")
        yield pane(TextArea(clean(draft.text), soft_wrap=True), "What must hold of a trace that passes")
        if draft.mode:
            yield TextView("marks")
        if draft.suite.scenarios:
            yield _Choice("Grade every scenario with it", compact=True)
        yield Static(id="effect")

    def on_mount(self) -> None:
        if self._draft.mode:
            self.query_one("#marks", TextView).show(marks_lines(self._draft))
            self.query_one(TextArea).focus()
        self.on_checkbox_changed()

    @property
    def _grades_every_scenario(self) -> bool:
        return any(choice.value for choice in self.query(Checkbox))

    def on_checkbox_changed(self) -> None:
        describe = what_grading_changes if self._grades_every_scenario else only_labelled
        effect = self.query_one("#effect", Static)
        effect.update(safe(describe(self._draft.suite)))
        effect.set_class(self._grades_every_scenario, "warning")

    def on_input_submitted(self) -> None:
        self.query_one(TextArea).focus()

    def action_save(self) -> None:
        name = self.query_one(Input).value.strip()
        text = self.query_one(TextArea).text
        with self.showing_problems():
            self.dismiss(self._draft.save(name, text, on_every_scenario=self._grades_every_scenario))


def rubric_from_mode(
    page: Page, workspace: Workspace, suite_folder: Path, mode: str, runs: Sequence[OpenRun]
) -> None:
    """Asks for the wording, stores the marked traces as its first labels, and opens Label on it."""
    from workbench.tui.screens.label import LabelScreen  # Label opens this module's dialog.

    def saved(rubric: NewRubric | None) -> None:
        if rubric:
            page.say(saved_message(rubric))
            page.in_background(
                lambda: queue_on(workspace, rubric, runs),
                lambda queue: page.app.push_screen(LabelScreen(workspace, queue)),
            )

    page.in_background(
        lambda: draft_from_mode(workspace, suite_folder, mode, runs),
        lambda draft: page.app.push_screen(RubricDialog(draft), saved),
    )
