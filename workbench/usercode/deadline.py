"""The time that a trial has."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

_LOOKS = 20
_LONGEST_LOOK_SECONDS = 1.0
_STALL_SECONDS = 0.05


class Deadline:
    """Counts only the agent's own time: waits for a retry or a slot are excused.

    It is put off by any time for which the workbench stalled, since no reply could be taken in then.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.had_to_repeat = False
        self.doubt = 0.0
        """How much of the used time may have gone to other trials' calls. It puts the deadline off too."""
        self.last_chance: Callable[[], None] | None = None
        """Is called when the time seems to be up, and may excuse some of it."""
        self._started = time.monotonic()
        self._stalled = 0.0
        self._next_look: asyncio.TimerHandle | None = None

    @property
    def used(self) -> float:
        return time.monotonic() - self._started

    @property
    def left(self) -> float:
        return self.seconds + self._stalled + self.doubt - self.used

    @property
    def is_overdue(self) -> bool:
        """Whether the time would be up without the benefit of the doubt."""
        return self.left < self.doubt

    def excuse(self, seconds: float) -> None:
        self._started += seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        used = self.used
        try:
            yield
        finally:
            self.excuse(self.used - used)

    async def wait(self, seconds: float) -> None:
        stalled = self._stalled
        self.excuse(seconds)
        await asyncio.sleep(seconds)
        self._stalled = stalled  # Or a stall during the wait would be made up for twice.

    @asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        """Raises TimeoutError when the time is up."""
        async with asyncio.timeout(None) as timeout:
            self._look_again(timeout, self.left)
            try:
                yield
            finally:
                assert self._next_look
                self._next_look.cancel()

    def _look_again(self, timeout: asyncio.Timeout, within: float) -> None:
        """It looks at the clock many times, because a look that comes late is how a stall shows."""
        delay = max(0.0, min(within, self.seconds / _LOOKS, _LONGEST_LOOK_SECONDS))
        loop = asyncio.get_running_loop()
        self._next_look = loop.call_later(delay, self._look, timeout, loop.time() + delay)

    def _look(self, timeout: asyncio.Timeout, due: float) -> None:
        now = asyncio.get_running_loop().time()
        if self.last_chance and self.left <= 0:
            self.last_chance()
        if now - due > _STALL_SECONDS:
            self._stalled += now - due
            # A reply may have come during the stall, and needs a moment to be read.
            self._look_again(timeout, max(self.left, _STALL_SECONDS))
        elif self.left > 0:
            self._look_again(timeout, self.left)
        else:
            timeout.reschedule(now)
