"""Calling a `file.py:function`."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.blanking.keys import Keys
from workbench.errors import WorkbenchError
from workbench.usercode.deadline import Deadline
from workbench.usercode.process import HostCall, HostLost, HostProcess, Load, Reply

Keywords = dict[str, Any]
_IMPORT_SECONDS = 300
_SLIGHT_SECONDS = 0.01


class FunctionFailed(Exception):
    """The function raised, or took its process down."""


class Outage(FunctionFailed):
    """The function raised because a service that it calls is down, overloaded or refuses its key."""


class NotJson(FunctionFailed):
    """The function returned something that has no JSON form."""


class BlameUnclear(Exception):
    """The call died or ran out of time, and other calls in the same process may be why."""

    def __init__(self, what_happened: str, *, needs_processor: bool = False) -> None:
        super().__init__(
            f"{what_happened}, and other trials in the same process may be why. Resume with --concurrency 1"
        )
        self.needs_processor = needs_processor


@dataclass(frozen=True)
class OutputLog:
    """Where a function's prints and tracebacks go, without the keys."""

    path: Path
    keys: Keys

    def write(self, line: bytes) -> None:
        with suppress(OSError), self.path.open("ab") as file:
            file.write(self.keys.blank_report(line.decode(errors="replace")).encode())


@dataclass(frozen=True)
class Returned:
    """A function's result as JSON, and the classes that it had, each as `module.Name`."""

    value: Any
    kind: str
    converted: list[str]
    """Those of the objects in it that were not JSON already."""


class UserFunction:
    """One of the user's functions, which is called in another process.

    Calls share one process, so a heavy import is paid once and module state is kept. When that process
    dies with several calls in it, or they hold each other up until time runs out, each is repeated in a
    process of its own, so that only the guilty one fails.
    """

    def __init__(
        self,
        entry: str,
        folder: Path,
        log: OutputLog,
        python: str | None = None,
        own_variables: Mapping[str, str] | None = None,
    ) -> None:
        self._own_variables = own_variables
        self._entry = entry
        self._file = entry_file(entry, folder)
        self._folder = folder
        self._log = log
        self._python = python or sys.executable
        self._shared: HostProcess | None = None
        self._hosts: set[HostProcess] = set()
        self._starting = asyncio.Lock()
        self._processor = asyncio.Lock()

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
        repeatable: bool = True,
    ) -> Any:
        """Offered keywords go only to a function that names them. Raises FunctionFailed or TimeoutError.

        Raises BlameUnclear where no repeat can settle the blame: the call is not repeatable, or it was an
        earlier call under the same deadline that was held up.
        """
        returned = await self.call_typed(
            deadline, *arguments, keywords=keywords, offered=offered, repeatable=repeatable
        )
        return returned.value

    async def call_typed(
        self,
        deadline: Deadline,
        *arguments: Any,
        keywords: Keywords | None = None,
        offered: Keywords | None = None,
        repeatable: bool = True,
    ) -> Returned:
        """As `call`, for a caller that must know what the result was before it became JSON."""
        request = {"arguments": arguments, "keywords": keywords or {}, "offered": offered or {}}
        used = deadline.used
        doubt = deadline.doubt
        try:
            host = await self.start()
            deadline.excuse(deadline.used - used)
            reply = await self._ask(host, deadline, request)
        except BlameUnclear as unclear:
            if not repeatable:
                raise
            async with AsyncExitStack() as held:
                # Calls that fought for the processor would do so again from processes of their own.
                if unclear.needs_processor:
                    await held.enter_async_context(self._processor)
                host = await self._new_host()
                host.usable = False
                deadline.had_to_repeat = True
                deadline.doubt = doubt
                deadline.excuse(deadline.used - used)
                reply = await self._ask(host, deadline, request)
        if "error" not in reply:
            return Returned(reply["value"], reply["kind"], reply["converted"])
        if "kind" in reply:
            raise NotJson(reply["error"])
        if reply["outage"]:
            raise Outage(reply["error"])
        raise FunctionFailed(reply["error"])

    @property
    def is_running(self) -> bool:
        return self._shared is not None and self._shared.usable

    async def is_at_rest(self) -> bool:
        """Whether its process could serve another caller, with nothing left over from the last."""
        return self._shared is not None and self._shared.usable and await self._shared.is_at_rest()

    async def close(self) -> None:
        await asyncio.gather(*(host.close() for host in self._hosts))
        self._hosts.clear()

    async def _ask(self, host: HostProcess, deadline: Deadline, request: Keywords) -> Reply:
        host.users += 1
        try:
            return await _await_reply(host, host.begin(request), deadline)
        finally:
            host.users -= 1
            if not host.usable and not host.users:
                await host.close()
                self._hosts.discard(host)

    async def _new_host(self) -> HostProcess:
        if not self._file.is_file():
            raise WorkbenchError(f'"{self._entry}" names {self._file}, which does not exist. Mend the path.')
        name = entry_function(self._entry)
        host = await HostProcess.start(
            self._python, self._file, name, self._folder, self._log.write, self._own_variables
        )
        self._hosts.add(host)
        problem = await _loading_problem(host)
        if problem:
            raise WorkbenchError(
                f"{self._file} cannot be loaded: {problem}. Its output is in {self._log.path}."
            )
        return host


async def _loading_problem(host: HostProcess) -> str | None:
    try:
        loaded = await asyncio.wait_for(host.loaded, _IMPORT_SECONDS)
    except TimeoutError:
        return f"importing it took over {_IMPORT_SECONDS} s"
    if isinstance(loaded, HostLost):
        return str(loaded)
    return loaded.get("error")


async def _await_reply(host: HostProcess, call: HostCall, deadline: Deadline) -> Reply:
    """Waits past the deadline by as long as other calls can have held this one up.

    A call that has no reply even then is too slow by itself. One that replies in that time may be either.
    """
    earlier_doubt = deadline.doubt
    await _wait_until_done(host, call, deadline, earlier_doubt)
    reply = call.reply.result()
    if isinstance(reply, HostLost):
        if call.had_company and host.calls_at_death != 1:
            raise BlameUnclear(str(reply))
        raise FunctionFailed(str(reply))
    load = Load(**reply["load"])
    if call.had_company:
        deadline.doubt = earlier_doubt + load.seconds
    if deadline.is_overdue and deadline.doubt:
        if deadline.left < 0:
            raise TimeoutError
        raise _out_of_time(deadline, load)
    return reply


async def _wait_until_done(
    host: HostProcess, call: HostCall, deadline: Deadline, earlier_doubt: float
) -> None:
    """Each time that the deadline passes, the host is asked how long the call was held up."""
    while not call.reply.done():
        try:
            async with deadline.enforced():
                await asyncio.shield(call.reply)
        except TimeoutError:
            host.usable = False  # A thread cannot be killed, so the process ends with its last call.
            if not call.had_company:
                raise
            load = await host.load_of(call)
            if call.reply.done():
                return
            if load is None:
                raise BlameUnclear("its process froze") from None
            if load.seconds > deadline.seconds / 2:
                raise _out_of_time(deadline, load) from None
            deadline.doubt = earlier_doubt + load.seconds
            if deadline.left < _SLIGHT_SECONDS:
                raise


def _out_of_time(deadline: Deadline, load: Load) -> BlameUnclear:
    needs_processor = load.processor > deadline.seconds / 2
    return BlameUnclear(f"it took over {deadline.seconds:g} s", needs_processor=needs_processor)


class UserFunctions:
    """The functions in use, closed together."""

    def __init__(self, log: Path, keys: Keys) -> None:
        self._log = OutputLog(log, keys)
        self._functions: dict[tuple[str, Path], UserFunction] = {}
        self._closers: list[Callable[[], Awaitable[None]]] = []

    def get(self, entry: str, folder: Path, python: str | None = None) -> UserFunction:
        if (entry, folder) not in self._functions:
            function = UserFunction(entry, folder, self._log, python)
            self._functions[entry, folder] = function
            self._closers.append(function.close)
        return self._functions[entry, folder]

    def unshared(
        self, entry: str, folder: Path, python: str | None, variables: Mapping[str, str]
    ) -> UserFunction:
        """In a process of its own, which has these variables and takes one call at a time. Close it."""
        return UserFunction(entry, folder, self._log, python, variables)

    def close_too(self, close: Callable[[], Awaitable[None]]) -> None:
        """For another process that is needed for as long as the functions are."""
        self._closers.append(close)

    async def aclose(self) -> None:
        await asyncio.gather(*(close() for close in self._closers))


def entry_file(entry: str, folder: Path) -> Path:
    """The file of a `file.py:function`."""
    return folder / entry.rpartition(":")[0]


def entry_function(entry: str) -> str:
    return entry.rpartition(":")[2]
