"""What the Modes tab does with a failure mode."""

from collections.abc import Callable

from workbench.errors import counted
from workbench.tasks.marking import ModeBook
from workbench.tasks.run_report import ChosenRuns
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import PromptDialog, confirm
from workbench.tui.screens.new_rubric import rubric_from_mode
from workbench.tui.screens.suite_choice import with_suite


def ask_to_rename(page: Page, chosen_runs: ChosenRuns, old: str, done: Callable[[], object]) -> None:
    book = ModeBook(chosen_runs.workspace, chosen_runs.opened)

    def rename(new: str) -> None:
        with page.reporting_errors():
            page.say(f"Renamed it on {counted(book.rename(old, new), 'trace')}.")
            done()

    def typed(new: str | None) -> None:
        if new is None or new == old:
            return
        with page.reporting_errors():
            if book.would_merge(old, new):
                detail = "Their traces become one mode, in every run of this suite. Notes are kept."
                confirm(page, f"Merge {old} into {book.spelled(new)}?", detail, lambda: rename(new))
            else:
                rename(new)

    page.app.push_screen(PromptDialog("The mode's new name. Another mode's name merges the two.", old), typed)


def make_rubric(page: Page, chosen_runs: ChosenRuns, mode: str) -> None:
    with_suite(
        page,
        chosen_runs.workspace,
        chosen_runs.candidate.run,
        lambda workspace, folder: rubric_from_mode(page, workspace, folder, mode, chosen_runs.opened),
    )
