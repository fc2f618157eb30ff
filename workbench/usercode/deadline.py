"""The time that a trial has."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Deadline:
    """Counts only the agent's own time: waits for a retry or a slot are excused."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.had_to_repeat = False
        self._started = time.monotonic()
        self._timeout: asyncio.Timeout | None = None

    @property
    def used(self) -> float:
        return time.monotonic() - self._started

    def excuse(self, seconds: float) -> None:
        self._started += seconds
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(asyncio.get_running_loop().time() + self.seconds - self.used)

    async def wait(self, seconds: float) -> None:
        self.excuse(seconds)
        await asyncio.sleep(seconds)

    @asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        """Raises TimeoutError when the time is up."""
        try:
            async with asyncio.timeout(self.seconds - self.used) as self._timeout:
                yield
        finally:
            self._timeout = None
