"""One host process, and the calls in flight in it."""

import asyncio
import json
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from workbench.system.processes import kill_group, start_group

Reply = dict[str, Any]
_HOST_SCRIPT = Path(__file__).with_name("host.py")
_LOADING_ID = 0
"""The id of the host's first line, which says whether it could load the function."""
_LINE_BYTES = 1 << 30
_ANSWER_SECONDS = 1
_REST_SECONDS = 5


class HostLost(Exception):
    """The process died."""


@dataclass(frozen=True)
class Load:
    """The most seconds for which other calls can have held one up, as the host measures them."""

    loop: float
    """By keeping the event loop busy."""
    processor: float
    """By computing on other threads."""

    @property
    def seconds(self) -> float:
        return max(self.loop, self.processor)


@dataclass
class HostCall:
    """One call, from when it is sent until the process answers it or dies."""

    number: int
    reply: asyncio.Future[Reply | HostLost]
    had_company: bool = False
    """Another call ran in the process at the same time."""


class HostProcess:
    """A running `host.py`. It sends each call, and matches each reply to its call by number."""

    def __init__(self, process: asyncio.subprocess.Process, log: Callable[[bytes], None]) -> None:
        self._process = process
        self._logger = asyncio.create_task(self._pass_output(log))
        self._ids = count(1)
        self._waiting: dict[int, asyncio.Future[Reply | HostLost]] = {}
        self._running: dict[int, HostCall] = {}
        self.loaded = self._expect(_LOADING_ID)
        self.usable = True
        """Whether it may be given further calls."""
        self.users = 0
        """How many callers are waiting on it."""
        self.calls_at_death = 0
        self._listener = asyncio.create_task(self._listen())

    @classmethod
    async def start(
        cls,
        python: str,
        file: Path,
        function: str,
        folder: Path,
        log: Callable[[bytes], None],
        own_variables: Mapping[str, str] | None = None,
    ) -> "HostProcess":
        """With `own_variables`, the process serves one caller, and so one call at a time."""
        command = [python, "-B", "-u", str(_HOST_SCRIPT), str(file), function]
        if own_variables is not None:
            command.append("one-at-a-time")
        process = await start_group(
            *command,
            cwd=folder,
            env={**os.environ, **(own_variables or {})},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            limit=_LINE_BYTES,
        )
        return cls(process, log)

    def begin(self, request: dict[str, Any]) -> HostCall:
        number = next(self._ids)
        call = HostCall(number, self._send(number, request | {"sent_at": time.time()}))
        if self._running:
            call.had_company = True
            # Any later one had company already.
            next(iter(self._running.values())).had_company = True
        self._running[number] = call
        return call

    async def load_of(self, call: HostCall) -> Load | None:
        """None if the process is frozen or dead, or the call is not running in it."""
        asked = self._send(next(self._ids), {"load_of": call.number})
        await asyncio.wait([asked], timeout=_ANSWER_SECONDS)
        if not asked.done():
            return None
        answer = asked.result()
        if isinstance(answer, HostLost) or answer["load"] is None:
            return None
        return Load(**answer["load"])

    async def is_at_rest(self) -> bool:
        """Whether it lives, and its calls have left none of the user's code running in the background."""
        asked = self._send(next(self._ids), {"at_rest": True})
        await asyncio.wait([asked], timeout=_REST_SECONDS)
        if not asked.done():
            return False
        answer = asked.result()
        return not isinstance(answer, HostLost) and answer["value"] is True

    async def close(self) -> None:
        kill_group(self._process)
        await asyncio.wait([self._listener, self._logger], timeout=0.5)

    async def _pass_output(self, log: Callable[[bytes], None]) -> None:
        assert self._process.stderr
        while line := await self._process.stderr.readline():
            log(line)

    def _send(self, number: int, request: dict[str, Any]) -> asyncio.Future[Reply | HostLost]:
        assert self._process.stdin
        reply = self._expect(number)
        if self._listener.done():
            reply.set_result(HostLost("its process had ended"))
        else:
            self._process.stdin.write(json.dumps({"id": number, **request}, default=str).encode() + b"\n")
        return reply

    def _expect(self, number: int) -> asyncio.Future[Reply | HostLost]:
        self._waiting[number] = asyncio.get_running_loop().create_future()
        return self._waiting[number]

    async def _listen(self) -> None:
        assert self._process.stdout and self._process.stdin
        while (line := await self._process.stdout.readline()).endswith(b"\n"):
            reply = json.loads(line)
            self._running.pop(reply["id"], None)
            waiter = self._waiting.pop(reply["id"])
            if not waiter.done():
                waiter.set_result(reply)
        self.usable = False
        self.calls_at_death = len(self._running)
        self._process.stdin.close()
        kill_group(self._process)
        code = await self._process.wait()
        for waiter in self._waiting.values():
            if not waiter.done():
                waiter.set_result(HostLost(f"its process ended with code {code}"))
