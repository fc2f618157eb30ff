"""One host process, and the calls in flight in it."""

import asyncio
import json
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

_LINE_BYTES = 1 << 30


class HostLost(Exception):
    """The process died."""


def kill_group(process: asyncio.subprocess.Process) -> None:
    """End a process that leads its own session, with all that it started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


class HostProcess:
    def __init__(self, process: asyncio.subprocess.Process, log: Callable[[bytes], None]) -> None:
        self._process = process
        self._logger = asyncio.create_task(self._pass_output(log))
        self._ids = count(1)
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self.loaded = self._expect(0)
        self.usable = True
        self.users = 0
        self.users_at_death = 0
        self._listener = asyncio.create_task(self._listen())

    @classmethod
    async def start(
        cls, python: str, file: Path, function: str, folder: Path, log: Callable[[bytes], None]
    ) -> "HostProcess":
        process = await asyncio.create_subprocess_exec(
            *(python, "-B", "-u", str(Path(__file__).with_name("host.py")), str(file), function),
            cwd=folder,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
            limit=_LINE_BYTES,
        )
        return cls(process, log)

    async def ask(self, **request: Any) -> dict[str, Any]:
        assert self._process.stdin
        if self._listener.done():
            raise HostLost("its process had ended")
        number = next(self._ids)
        self._process.stdin.write(json.dumps({"id": number, **request}, default=str).encode() + b"\n")
        return await self._expect(number)

    async def answers(self) -> bool:
        """Whether it still serves calls; one that blocks its event loop stops them all."""
        try:
            await asyncio.wait_for(self.ask(ping=True), 0.5)
        except (TimeoutError, HostLost):
            return False
        return True

    async def close(self) -> None:
        kill_group(self._process)
        await asyncio.wait([self._listener, self._logger], timeout=0.5)

    async def _pass_output(self, log: Callable[[bytes], None]) -> None:
        assert self._process.stderr
        while line := await self._process.stderr.readline():
            log(line)

    def _expect(self, number: int) -> asyncio.Future[dict[str, Any]]:
        self._waiting[number] = asyncio.get_running_loop().create_future()
        return self._waiting[number]

    async def _listen(self) -> None:
        assert self._process.stdout and self._process.stdin
        while (line := await self._process.stdout.readline()).endswith(b"\n"):
            reply = json.loads(line)
            if not (waiter := self._waiting.pop(reply["id"])).done():
                waiter.set_result(reply)
        self.usable, self.users_at_death = False, self.users
        self._process.stdin.close()
        kill_group(self._process)
        code = await self._process.wait()
        for waiter in self._waiting.values():
            if not waiter.done():
                waiter.set_exception(HostLost(f"its process ended with code {code}"))
