"""Running coroutines: a bounded number at once, and stopped cleanly by a signal."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""Told how many pieces of work are done, and how many there are."""


def no_progress(done: int, total: int) -> None:
    return None


def run_to_end(work: Coroutine[Any, Any, Result]) -> Result:
    """Ctrl-C and SIGTERM cancel the work, let it clean up, and then raise KeyboardInterrupt."""

    async def guarded() -> Result:
        task = asyncio.current_task()
        if task and threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(
                    number, lambda: task.cancelling() or task.cancel()
                )
        return await work

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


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
