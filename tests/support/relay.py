"""A relay in front of a host whose every byte a test decides."""

import asyncio
import functools
import inspect
import json
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import aiohttp

from workbench.records.config import ProviderConfig
from workbench.relay.server import start_relay

PATHS = {"openai-chat": "/chat/completions", "openai-responses": "/responses", "anthropic": "/v1/messages"}
ASK = {"model": "m", "messages": [{"role": "user", "content": "hi"}], "input": "hi"}
STREAM = {"content-type": "text/event-stream"}
HANG_UP = object()


def on_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(asyncio.wait_for(test(*arguments, **fixtures), 30))

    assert inspect.iscoroutinefunction(test)
    return run


async def until(condition):
    while not condition():
        await asyncio.sleep(0.002)


def sse(*events):
    return b"".join(f"data: {_text(event)}\n\n".encode() for event in events)


def _text(event):
    if isinstance(event, str):
        return event
    return json.dumps(event, ensure_ascii=False)


@dataclass
class Seen:
    line: str
    headers: list
    body: bytes


class Host:
    """`answer` sets the reply. Its parts are bytes, an asyncio.Event to wait for, or HANG_UP."""

    def __init__(self):
        self.seen = []
        self.connections = 0
        self._handlers = set()
        self.answer(b"{}")

    def answer(self, *parts, status=200, headers=None):
        """With no status, not even the head is sent."""
        self._reply = (status, headers or {"content-type": "application/json"}, parts)

    @asynccontextmanager
    async def running(self, certificate=None):
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=256, ssl=certificate)
        self.origin = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield self
        finally:
            server.close()
            for handler in self._handlers:
                handler.cancel()

    async def _serve(self, reader, writer):
        self._handlers.add(asyncio.current_task())
        self.connections += 1
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                self.seen.append(await _request_from(reader))
                await self._send(reader, writer)
        self.connections -= 1
        writer.close()

    async def _send(self, reader, writer):
        status, headers, parts = self._reply
        if status:
            lines = [f"HTTP/1.1 {status} X", *(f"{name}: {value}" for name, value in headers.items())]
            writer.write("\r\n".join([*lines, "transfer-encoding: chunked", "", ""]).encode())
        for part in parts:
            if part is HANG_UP:
                raise ConnectionError
            if isinstance(part, asyncio.Event):
                await _unless_hung_up(part, reader)
            elif part:
                writer.write(b"%x\r\n%b\r\n" % (len(part), part))
                await writer.drain()
        writer.write(b"0\r\n\r\n")


async def _unless_hung_up(event, reader):
    await until(lambda: event.is_set() or reader.at_eof() or reader.exception())
    if not event.is_set():
        raise ConnectionError


async def _request_from(reader):
    line, *fields = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    headers = [(name.lower(), value) for name, _, value in (field.partition(": ") for field in fields)]
    body = await reader.readexactly(int(dict(headers).get("content-length", 0)))
    if "transfer-encoding" in dict(headers):
        while size := int(await reader.readline(), 16):
            body += (await reader.readexactly(size + 2))[:-2]
        await reader.readline()
    return Seen(line, headers, body)


class Rig:
    """A host, a relay with one channel to it, and a client that alters nothing."""

    def __init__(self, host, relay, client):
        self.host = host
        self.relay = relay
        self.client = client

    def open(self, base="/v1", api="openai-chat", **settings):
        config = ProviderConfig(**{"api": api, "base_url": self.host.origin + base, **settings})
        self.channel = self.relay.open_channel({"p": config})
        self.url = self.channel.base_urls["p"]
        return self.channel

    def post(self, path="/chat/completions", sent=ASK, **options):
        if not isinstance(sent, bytes):
            sent = json.dumps(sent).encode()

        async def body():
            yield sent

        return self.client.post(self.url + path, data=body(), allow_redirects=False, **options)

    async def call(self, path="/chat/completions", sent=ASK, **options):
        """The record. What the client got is left in `status`, `headers` and `body`."""
        async with self.post(path, sent, **options) as response:
            self.status = response.status
            self.headers = response.headers
            self.body = await response.read()
        (recorded,) = self.channel.take_calls()
        return recorded

    async def raw(self, target, *fields, method="GET", body=b""):
        """The whole response to a request that no client has tidied. SECRET stands for the channel's path."""
        _, _, address, secret = self.url.split("/")
        reader, writer = await asyncio.open_connection(*address.split(":"))
        lines = [f"{method} {target.replace('SECRET', secret)} HTTP/1.1", "host: h", "connection: close"]
        writer.write("\r\n".join([*lines, *fields, "", ""]).encode("latin-1") + body)
        response = await reader.read()
        writer.close()
        return response


@asynccontextmanager
async def rigged(**settings):
    relay = await start_relay()
    client = aiohttp.ClientSession(
        auto_decompress=False, connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
    )
    try:
        async with Host().running() as host, client:
            rig = Rig(host, relay, client)
            rig.open(**settings)
            yield rig
    finally:
        await relay.aclose()
