"""Slow work that costs money, behind a bar that Escape cancels."""

from collections.abc import Callable, Coroutine, Iterator
from typing import Any, TypeVar

from textual.widget import Widget
from textual.widgets import ProgressBar

from workbench.errors import WorkbenchError, explain
from workbench.tasks.regrading import Progress
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import Dialog

Result = TypeVar("Result")


class ProgressDialog(Dialog[bool]):
    def __init__(self, heading: str) -> None:
        super().__init__(heading, "esc cancels")
        self._progress: tuple[int, int | None] = (0, None)

    def body(self) -> Iterator[Widget]:
        yield ProgressBar()

    def on_mount(self) -> None:
        self.set_interval(0.1, self._show)

    def record(self, done: int, total: int) -> None:
        """Any thread may call it."""
        self._progress = (done, total)

    def _show(self) -> None:
        done, total = self._progress
        self.query_one(ProgressBar).update(progress=done, total=total)


def with_progress(
    page: Page,
    heading: str,
    work: Callable[[Progress], Coroutine[Any, Any, Result]],
    done: Callable[[Result], object],
) -> None:
    dialog = ProgressDialog(heading)

    async def attempt() -> Callable[[], object]:
        """Returns what is to follow, since the dialog must close after a failure too."""
        try:
            result = await work(dialog.record)
        except (WorkbenchError, OSError) as error:
            message = explain(error)
            return lambda: page.complain(message)
        return lambda: done(result)

    def ended(follow_up: Callable[[], object]) -> None:
        if dialog.is_active:
            dialog.dismiss(True)
        page.call_later(follow_up)

    def closed(has_ended: bool | None) -> None:
        if not has_ended and page.is_working:
            Page.action_back(page)

    page.app.push_screen(dialog, closed)
    page.await_in_background(attempt, ended, has_own_dialog=True)
