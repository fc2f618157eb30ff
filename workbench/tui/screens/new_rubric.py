"""The dialog that makes a rubric, from nothing or from a failure mode."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Checkbox, Input, Static, TextArea

from workbench.errors import WorkbenchError, explain
from workbench.report.safe import clean, safe
from workbench.report.styles import MUTED, WARN
from workbench.tasks.open_run import OpenRun
from workbench.tasks.rubrics import NewRubric, RubricDraft, draft_from_mode, queue_on
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import Dialog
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


class RubricDialog(Dialog[NewRubric]):
    """Stays open, with the text, when saving fails."""

    BINDINGS = [Binding("ctrl+s", "save", show=False, priority=True)]

    def __init__(self, draft: RubricDraft) -> None:
        super().__init__(heading(draft), "ctrl+s saves · tab next field · space ticks · esc cancels")
        self._draft = draft

    def body(self) -> Iterator[Widget]:
        draft = self._draft
        name = Input(draft.name, placeholder="such as no-early-refund", compact=True, select_on_focus=False)
        yield pane(name, "Name")
        yield pane(TextArea(clean(draft.text), soft_wrap=True), "What must hold of a trace that passes")
        if draft.mode:
            yield TextView("marks")
        if draft.suite.scenarios:
            yield _Choice("Grade every scenario with it", compact=True)
        yield Static(id="effect")
        yield Static(id="problem")

    def on_mount(self) -> None:
        self.query_one("#problem").display = False
        if self._draft.mode:
            self.query_one("#marks", TextView).show(marks_lines(self._draft))
            self.query_one(TextArea).focus()
        self.on_checkbox_changed()

    @property
    def _grades_every_scenario(self) -> bool:
        return any(choice.value for choice in self.query(Checkbox))

    def on_checkbox_changed(self) -> None:
        if self._grades_every_scenario:
            effect = safe(what_grading_changes(self._draft.suite), WARN)
        else:
            effect = safe(only_labelled(self._draft.suite), MUTED)
        self.query_one("#effect", Static).update(effect)

    def on_input_submitted(self) -> None:
        self.query_one(TextArea).focus()

    def action_save(self) -> None:
        name = self.query_one(Input).value.strip()
        text = self.query_one(TextArea).text
        try:
            rubric = self._draft.save(name, text, on_every_scenario=self._grades_every_scenario)
        except (WorkbenchError, OSError) as error:
            problem = self.query_one("#problem", Static)
            problem.update(safe(explain(error), lines=True))
            problem.display = True
        else:
            self.dismiss(rubric)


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
