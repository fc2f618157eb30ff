"""Calling a `file.py:function`."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError, redact
from workbench.usercode.deadline import Deadline
from workbench.usercode.process import HostLost, HostProcess

Keywords = dict[str, Any]
_IMPORT_SECONDS = 300


class FunctionFailed(Exception):
    """The function raised, or took its process down."""


class _BlameUnclear(Exception):
    """The shared process died or froze with several calls in it."""


@dataclass(frozen=True)
class OutputLog:
    """Where a function's prints and tracebacks go, without the keys."""

    path: Path
    secrets: Sequence[str]

    def write(self, line: bytes) -> None:
        with suppress(OSError), self.path.open("ab") as file:
            file.write(redact(line.decode(errors="replace"), self.secrets).encode())


class UserFunction:
    """Calls share one process, so a heavy import is paid once and module state is kept.

    When that process dies or freezes with several calls in it, each is repeated in a process of its
    own, so that only the guilty one fails.
    """

    def __init__(self, entry: str, folder: Path, log: OutputLog, python: str | None = None) -> None:
        self._entry = entry
        self._file = entry_file(entry, folder)
        self._folder = folder
        self._log = log
        self._python = python or sys.executable
        self._shared: HostProcess | None = None
        self._hosts: set[HostProcess] = set()
        self._starting = asyncio.Lock()

    async def start(self) -> HostProcess:
        """Raises WorkbenchError if the function cannot be imported."""
        async with self._starting:
            if self._shared is None or not self._shared.usable:
                self._shared = await self._new_host()
            return self._shared

    async def call(
        self,
        deadline: Deadline,
        *arguments: Any,
        keywords: Keywords | None = None,
        offered: Keywords | None = None,
    ) -> Any:
        """Offered keywords go only to a function that names them. Raises FunctionFailed or TimeoutError."""
        request = {"arguments": arguments, "keywords": keywords or {}, "offered": offered or {}}
        used = deadline.used
        try:
            host = await self.start()
            deadline.excuse(deadline.used - used)
            reply = await self._ask(host, deadline, request)
        except _BlameUnclear:
            host = await self._new_host()
            host.usable, deadline.had_to_repeat = False, True
            deadline.excuse(deadline.used - used)
            reply = await self._ask(host, deadline, request)
        if "error" in reply:
            raise FunctionFailed(redact(reply["error"], self._log.secrets))
        return reply["value"]

    async def close(self) -> None:
        await asyncio.gather(*(host.close() for host in self._hosts))
        self._hosts.clear()

    async def _ask(self, host: HostProcess, deadline: Deadline, request: Keywords) -> dict[str, Any]:
        is_shared = host is self._shared
        host.users += 1
        try:
            async with deadline.enforced():
                return await host.ask(**request)
        except HostLost as lost:
            if is_shared and host.users_at_death != 1:
                raise _BlameUnclear from None
            raise FunctionFailed(str(lost)) from None
        except TimeoutError:
            had_company = host.users > 1 or not host.usable
            host.usable = False  # A thread cannot be killed, so the process ends with its last call.
            if is_shared and had_company and not await host.answers():
                raise _BlameUnclear from None
            raise
        finally:
            host.users -= 1
            if not host.usable and not host.users:
                await host.close()
                self._hosts.discard(host)

    async def _new_host(self) -> HostProcess:
        if not self._file.is_file():
            raise WorkbenchError(f'"{self._entry}" names {self._file}, which does not exist. Mend the path.')
        name = self._entry.rpartition(":")[2]
        host = await HostProcess.start(self._python, self._file, name, self._folder, self._log.write)
        self._hosts.add(host)
        try:
            problem = (await asyncio.wait_for(host.loaded, _IMPORT_SECONDS)).get("error")
        except (HostLost, TimeoutError) as error:
            problem = str(error) or f"importing it took over {_IMPORT_SECONDS} s"
        if problem:
            problem = redact(problem, self._log.secrets)
            raise WorkbenchError(
                f"{self._file} cannot be loaded: {problem}. Its output is in {self._log.path}."
            )
        return host


class UserFunctions:
    """The functions in use, closed together."""

    def __init__(self, log: Path, secrets: Sequence[str]) -> None:
        self._log = OutputLog(log, secrets)
        self._functions: dict[tuple[str, Path], UserFunction] = {}

    def get(self, entry: str, folder: Path, python: str | None = None) -> UserFunction:
        if (entry, folder) not in self._functions:
            self._functions[entry, folder] = UserFunction(entry, folder, self._log, python)
        return self._functions[entry, folder]

    async def aclose(self) -> None:
        await asyncio.gather(*(function.close() for function in self._functions.values()))


def entry_file(entry: str, folder: Path) -> Path:
    return folder / entry.rpartition(":")[0]
