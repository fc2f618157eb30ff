"""A running MCP server, and whose fault it is when a call gets no result."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from workbench.providers.base import Json, ProviderError, ToolSpec
from workbench.trial.mcp.connection import Connection, ServerLost
from workbench.trial.mcp.transports import Http, Transport
from workbench.usercode.deadline import Deadline

_PING_SECONDS = 2


class ServerFault(ProviderError):
    def __init__(self, server: str, why: str) -> None:
        super().__init__(f"the MCP server {server}: {why}")
        self.server = server
        self.why = why


@dataclass(eq=False)
class _Call:
    connection: Connection
    had_company: bool = False
    queueing: asyncio.Task[float] | None = None
    """A ping sent with it, whose wait shows how long the server was busy with other trials' calls."""

    def held_up(self, seconds: float) -> float:
        if self.queueing is None:
            return 0.0
        if self.queueing.done():
            return min(seconds, self.queueing.result())
        return seconds


class Server:
    """A shared one is started again when it dies or hangs. A trial's own is not: its state may be gone."""

    def __init__(self, name: str, transport: Callable[[], Transport], *, is_shared: bool) -> None:
        self.name = name
        self.tools: list[ToolSpec] = []
        self._transport = transport
        self._is_shared = is_shared
        self._current: Connection | None = None
        self._open: set[Connection] = set()
        self._calls: list[_Call] = []
        self._starting = asyncio.Lock()

    async def start(self) -> Connection:
        """Does nothing to one that is running. Raises ServerFault."""
        async with self._starting:
            if self._current and not (self._is_shared and self._current.is_lost):
                return self._current
            self._current = None
            await self._close_unused()
            connection = Connection(self._transport())
            try:
                await connection.wait_until_ready()
            except BaseException as error:
                await connection.close(gently=False)
                if isinstance(error, ServerLost):
                    raise ServerFault(self.name, str(error)) from None
                raise
            self._open.add(connection)
            self._current = connection
            self.tools = connection.tools
            return connection

    async def call(self, tool: str, arguments: Json, deadline: Deadline) -> str:
        """Raises ServerFault, or TimeoutError where the time was the agent's own."""
        if not _can_be_sent(arguments):
            return "Error: the arguments are not a valid JSON object."
        used = deadline.used
        try:
            connection = await self.start()
        finally:
            deadline.excuse(deadline.used - used)
        call = self._begin(connection)
        try:
            return await self._result(call, tool, arguments, deadline)
        except ServerLost as error:
            raise ServerFault(self.name, str(error)) from None
        finally:
            self._calls.remove(call)
            if call.queueing:
                call.queueing.cancel()
            used = deadline.used
            await self._close_unused()
            deadline.excuse(deadline.used - used)

    async def close(self) -> None:
        connections = list(self._open)
        self._open.clear()
        await asyncio.gather(*(each.close(gently=each is self._current) for each in connections))

    def _begin(self, connection: Connection) -> _Call:
        call = _Call(connection)
        for other in self._calls:
            if other.connection is connection:
                other.had_company = True
                call.had_company = True
        if call.had_company:
            call.queueing = asyncio.create_task(connection.seconds_to_answer())
        self._calls.append(call)
        return call

    async def _result(self, call: _Call, tool: str, arguments: Json, deadline: Deadline) -> str:
        began = time.monotonic()
        try:
            async with deadline.enforced():
                result = await call.connection.call(tool, arguments)
        except TimeoutError:
            if self._current is call.connection:
                self._current = None  # The tool may still be running, so the process ends with its last call.
            used = deadline.used
            excuse = await _why_not_the_agents(call, call.held_up(time.monotonic() - began), deadline)
            deadline.excuse(deadline.used - used)
            if excuse:
                raise ServerLost(excuse) from None
            raise
        deadline.doubt += call.held_up(time.monotonic() - began)
        if deadline.doubt and deadline.is_overdue:
            raise ServerLost(_held_up(deadline))
        return result

    async def _close_unused(self) -> None:
        in_use = {self._current, *(call.connection for call in self._calls)}
        unused = [connection for connection in self._open if connection not in in_use]
        self._open.difference_update(unused)
        await asyncio.gather(*(connection.close(gently=False) for connection in unused))


async def _why_not_the_agents(call: _Call, held_up: float, deadline: Deadline) -> str | None:
    """None if the tool is slow by itself. That fails the trial, as it does with a Python tool."""
    connection = call.connection
    if connection.transport.dropped_a_message:
        return "it wrote a message that cannot be read, and no result came. Send its logs to standard error"
    if held_up > deadline.seconds / 10:
        return _held_up(deadline)
    is_remote = isinstance(connection.transport, Http)
    if not call.had_company and not is_remote:
        return None
    try:
        await asyncio.wait_for(connection.seconds_to_answer(), _PING_SECONDS)
    except TimeoutError:
        if call.had_company:
            return _held_up(deadline)
        return f"it had stopped answering when the trial's {deadline.seconds:g} s ran out"
    if connection.is_lost:
        return connection.transport.lost.result()
    return None


def _held_up(deadline: Deadline) -> str:
    return (
        f"the trial's {deadline.seconds:g} s ran out, and other trials' calls to the same server may be why. "
        "Resume with --concurrency 1"
    )


def _can_be_sent(arguments: Json) -> bool:
    """Python reads NaN and half a surrogate pair from a model's JSON, and no server does."""
    try:
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return False
    return True
