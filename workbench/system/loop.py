"""Running coroutines: a bounded number at once, and stopped cleanly by a signal."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

from workbench.program import owns_process

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""Told how many pieces of work are done, and how many there are."""


def no_progress(done: int, total: int) -> None:
    return None


def run_to_end(work: Coroutine[Any, Any, Result]) -> Result:
    """A signal to stop cancels the work, lets it clean up, and then raises KeyboardInterrupt.

    Under the Python API the caller's handlers stay, and asyncio itself does this for an unhandled Ctrl-C.
    """

    async def guarded() -> Result:
        if owns_process() and threading.current_thread() is threading.main_thread():
            _cancel_on_signals()
        return await work

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def _cancel_on_signals() -> None:
    task = asyncio.current_task()
    assert task

    def cancel() -> None:
        if not task.cancelling():
            task.cancel()

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # It is ignored under nohup.
        numbers.append(signal.SIGHUP)
    for number in numbers:
        asyncio.get_running_loop().add_signal_handler(number, cancel)


async def for_each(items: Iterable[Item], work: Callable[[Item], Awaitable[None]], at_once: int) -> None:
    """In order, `at_once` at a time. The first failure cancels the rest, and is raised as it is."""
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)
            await asyncio.sleep(0)  # Work that never waits would shut out a cancellation.

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(at_once):
                workers.create_task(worker())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
