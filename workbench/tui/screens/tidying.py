"""The questions behind renaming, annotating, unpinning and removing a run."""

from collections.abc import Callable, Sequence

from workbench.tasks import housekeeping
from workbench.tasks.listing import ListedRun, RunEntry
from workbench.tui.screens.dialogs import GraveDialog, PromptDialog, confirm
from workbench.tui.screens.workspace_page import WorkspacePage

_Then = Callable[[], object]


def ask_for_name(page: WorkspacePage, run: ListedRun, then: _Then) -> None:
    def answered(name: str | None) -> None:
        if name is not None and name != run.manifest.name:
            _do(page, lambda: housekeeping.rename(page.workspace(), run.id, name).message, then)

    page.app.push_screen(PromptDialog("The run's new name", run.manifest.name), answered)


def ask_for_note(page: WorkspacePage, run: ListedRun, then: _Then) -> None:
    def answered(note: str | None) -> None:
        if note is not None and note != run.note:
            _do(page, lambda: housekeeping.annotate(page.workspace(), run.id, note).message, then)

    page.app.push_screen(PromptDialog(f"A note on {run.manifest.name}", run.note), answered)


def ask_to_unpin(page: WorkspacePage, entry: RunEntry, then: _Then) -> None:
    def unpin() -> None:
        _do(page, lambda: housekeeping.unpin(page.workspace(), entry.run.id).message, then)

    name = entry.run.manifest.name
    if entry.pinned:
        detail = (
            "Runs that are compared with it will have no baseline, or another model's, until you pin one."
        )
        confirm(page, f"Unpin {name}?", detail, unpin)
    else:
        page.say(f"{name} is not pinned.")


def ask_to_remove(page: WorkspacePage, run_ids: Sequence[str], then: _Then) -> None:
    def ask(removal: housekeeping.Removal) -> None:
        def answered(yes: bool | None) -> None:
            if yes:
                _do(page, lambda: housekeeping.remove(page.workspace(), removal), then)

        page.app.push_screen(GraveDialog(removal.question, "\n".join(removal.consequences)), answered)

    page.in_background(lambda: housekeeping.plan_removal(page.workspace(), run_ids), ask)


def _do(page: WorkspacePage, work: Callable[[], str], then: _Then) -> None:
    def tell(message: str) -> None:
        page.say(message)
        then()

    page.in_background(work, tell)
