"""One session with one server, through the official package, version 1 or 2."""

import asyncio
import importlib
import logging
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

from mcp import ClientSession
from mcp.types import CONNECTION_CLOSED, INVALID_REQUEST, PARSE_ERROR, ErrorData, PaginatedRequestParams
from pydantic import BaseModel

from workbench.errors import clipped
from workbench.providers.base import Json, ToolSpec
from workbench.trial.mcp.content import result_text
from workbench.trial.mcp.transports import Http, Transport

Result = TypeVar("Result")
START_SECONDS = 120
_CLOSE_SECONDS = 2
# The package makes these up for a request that got no proper answer over HTTP.
_NO_ANSWER = (CONNECTION_CLOSED, INVALID_REQUEST, PARSE_ERROR)

# The package logs tracebacks for faults that are reported here in one line.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())
importlib.import_module("jsonschema")  # Or the package loads it in the first call, on the agent's time.


class ServerLost(Exception):
    """Says why, with the server's last words."""


class Connection:
    """A task of its own holds the session, since anyio's scopes must end in the task that began them."""

    def __init__(self, transport: Transport) -> None:
        self.tools: list[ToolSpec] = []
        self.transport = transport
        self._ready = asyncio.Event()
        self._session: ClientSession
        self._holder = asyncio.create_task(self._hold())

    @property
    def is_lost(self) -> bool:
        return self.transport.lost.done()

    async def wait_until_ready(self) -> None:
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._unless_lost(self._ready.wait())
        except TimeoutError:
            raise self._lose(f"it had not listed its tools after {START_SECONDS} s") from None

    async def call(self, name: str, arguments: Json) -> str:
        try:
            result = await self._unless_lost(self._session.call_tool(name, arguments))
        except ServerLost:
            raise
        except Exception as error:
            refusal = _refusal_in(error)
            if refusal is None or (isinstance(self.transport, Http) and refusal.code in _NO_ANSWER):
                raise self._lose(_describe(error)) from None
            return f"Error: {refusal.message}"
        return result_text(_on_the_wire(result))

    async def seconds_to_answer(self) -> float:
        """How long a request that needs no work takes. It is endless if the server is lost."""
        began = time.monotonic()
        try:
            await self._unless_lost(self._session.send_ping())
        except Exception as error:
            if _refusal_in(error) is None:
                return float("inf")
        return time.monotonic() - began

    async def close(self, *, gently: bool) -> None:
        gently = gently and self._ready.is_set() and not self.is_lost
        self.transport.lose("it was stopped")
        try:
            while not self._holder.done():
                self._holder.cancel()
                await asyncio.wait([self._holder], timeout=_CLOSE_SECONDS)
        finally:
            await self.transport.stop(gently=gently)

    async def _hold(self) -> None:
        try:
            async with self.transport.streams() as streams, ClientSession(*streams) as session:
                await session.initialize()
                self.tools = await _list_tools(session)
                self._session = session
                self._ready.set()
                await asyncio.wait([self.transport.lost])
        except Exception as error:
            self.transport.lose(_describe(error))
        finally:
            self.transport.lose("the connection closed")

    async def _unless_lost(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Not every version of the package ends a request when its server has gone."""
        task = asyncio.create_task(work)
        either: list[asyncio.Future[Any]] = [task, self.transport.lost]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        if task.done() and not task.cancelled() and (task.exception() is None or not self.is_lost):
            return task.result()
        raise self._lose("the connection closed")

    def _lose(self, why: str) -> ServerLost:
        """An earlier reason stands."""
        self.transport.lose(why)
        why = self.transport.lost.result()
        if last_words := self.transport.last_words():
            return ServerLost(f"{why}; its last words: {last_words}")
        return ServerLost(why)


async def _list_tools(session: ClientSession) -> list[ToolSpec]:
    tools = []
    cursors = set()
    params = None
    while True:
        page = _on_the_wire(await session.list_tools(params=params))
        for tool in page["tools"]:
            # Some model APIs reject a schema without properties.
            parameters = {"type": "object", "properties": {}, **tool["inputSchema"]}
            tools.append(ToolSpec(tool["name"], tool.get("description", ""), parameters))
        cursor = page.get("nextCursor")
        if not cursor:
            return tools
        if cursor in cursors:
            raise ServerLost("its list of tools has no last page")
        cursors.add(cursor)
        params = PaginatedRequestParams(cursor=cursor)


def _on_the_wire(result: BaseModel) -> Json:
    """The two versions name their attributes differently."""
    return result.model_dump(by_alias=True, mode="json", exclude_none=True)


def _refusal_in(error: Exception) -> ErrorData | None:
    """The server's own answer, as to bad arguments. The two versions name its exception differently."""
    refusal = getattr(error, "error", None)
    if isinstance(refusal, ErrorData):
        return refusal
    return None


def _describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return clipped(" ".join(str(error).split()), 300) or type(error).__name__
