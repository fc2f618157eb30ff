"""What the Scenario screen does with the trial in view, beyond showing it."""

from collections.abc import Callable

from workbench.errors import WorkbenchError, clipped
from workbench.report.safe import one_line
from workbench.report.trial_view import TrialView
from workbench.tasks.background import BackgroundRun
from workbench.tasks.editing import VARIANTS_FILE, add_variant
from workbench.tasks.marking import ModeBook
from workbench.tasks.suites import suite_of
from workbench.triage.steps import Step
from workbench.tui.launcher import follow
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import EditDialog, PromptDialog, confirm
from workbench.tui.screens.mode_dialog import CauseAnswer, ModeAnswer, ModeDialog

_TURN_BREAK = "\n---\n"
_NOT_SAVED = "A file's marks last until you quit. To export them, go back to the list and press w."


def ask_for_mode(page: Page, view: TrialView, step: Step | None, then: Callable[[], object]) -> None:
    """A mode goes on the lead's trace, at that step. A cause goes on the candidate's scenario."""
    side = view.lead
    opened = side.opened
    grade = side.grade
    if opened is None or grade is None:
        raise WorkbenchError("No trial of this scenario has landed, so there is nothing to mark yet.")
    book = ModeBook(view.chosen_runs.workspace, view.chosen_runs.opened)
    number = step.number if step and step.number else None

    def answered(answer: ModeAnswer | CauseAnswer | None) -> None:
        if answer is None:
            return
        with page.reporting_errors():
            was_warned = view.chosen_runs.has_unsaved_marks
            marks = view.chosen_runs.candidate.marks
            if isinstance(answer, CauseAnswer):
                marks.set(view.scenario, answer.cause, answer.note or marks.note(view.scenario))
            elif answer.takes_off:
                book.take_off(opened, view.scenario, grade.trial, answer.mode)
            else:
                book.mark(opened, view.scenario, grade.trial, answer.mode, answer.note, number)
            _marked(page, view, was_warned, then)

    heading = f"Mark trial {grade.trial}"
    if len(view.sides) > 1:
        heading = f"Mark the {side.role}'s trial {grade.trial}"
    if step and number:
        heading += f", at step {number}: {_gist(step)}"
    page.app.push_screen(ModeDialog(heading, book.names(), side.marks), answered)


def _gist(step: Step) -> str:
    """The cursor may be on the other side's step, so the dialog says which one gets the mark."""
    return clipped(one_line(step.title if step.kind == "call" else step.text), 26)


def ask_for_note(page: Page, view: TrialView, then: Callable[[], object]) -> None:
    marks = view.chosen_runs.candidate.marks

    def written(note: str | None) -> None:
        if note is not None:
            with page.reporting_errors():
                was_warned = view.chosen_runs.has_unsaved_marks
                marks.set(view.scenario, marks.cause(view.scenario), note)
                _marked(page, view, was_warned, then)

    page.app.push_screen(PromptDialog("A note on this scenario", marks.note(view.scenario)), written)


def _marked(page: Page, view: TrialView, was_warned: bool, then: Callable[[], object]) -> None:
    then()
    if view.chosen_runs.has_unsaved_marks and not was_warned:
        page.say(_NOT_SAVED)


def offer_rerun(page: Page, view: TrialView, open_run: Callable[[str], None] | None) -> None:
    def rerun() -> None:
        with page.reporting_errors():
            chosen_runs = view.chosen_runs
            background = BackgroundRun.rerun(chosen_runs.workspace, chosen_runs.candidate.run, view.scenario)
            follow(page, background, open_run)
            page.say("Rerunning it as a new run.")

    confirm(page, f"Rerun {view.scenario}?", "The agent is called, and its trials become a new run.", rerun)


def offer_variant(page: Page, view: TrialView) -> None:
    suite = suite_of(view.chosen_runs.workspace, view.chosen_runs.candidate.run).suite
    original = suite.scenario(view.scenario)

    def save(text: str) -> None:
        turns = [turn.strip() for turn in text.split(_TURN_BREAK)]
        if original.user_goal:
            turns = [turn for turn in turns if turn]
        variant = add_variant(suite.folder, view.scenario, turns)
        page.say(f"Added {variant.id} to {VARIANTS_FILE}.")

    about = "It keeps the criteria and the cluster. A line of --- parts the user's turns."
    if not original.input:
        about = "Write the user's opening turn. It keeps the goal, the criteria and the cluster."
    page.app.push_screen(EditDialog(f"Reword {view.scenario}", _TURN_BREAK.join(original.input), save, about))
