"""The HTTP client of model agents, judges and HTTP agents."""

import ssl
import time
from collections.abc import Mapping
from functools import cached_property

import anyio
import httpx
from httpx_sse import EventSource

from workbench.files.text import encode
from workbench.providers.base import Transient
from workbench.providers.http_reply import HttpReply, StreamEvent

CONNECT_SECONDS = 10


class HttpClients:
    """One client for each request in flight: a shared pool spends its time scanning its connections."""

    def __init__(self) -> None:
        first = httpx.AsyncClient(verify=self._unused)
        self._all = [first]
        self._idle_plain = [first]
        self._idle_secure: list[httpx.AsyncClient] = []
        anyio.current_time()  # Both load modules on first use, which would count as the first calls' latency.

    @cached_property
    def _trusted(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    @cached_property
    def _unused(self) -> ssl.SSLContext:
        """For plain HTTP, where loading the certificates would be time wasted."""
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    async def post(
        self, url: str, headers: Mapping[str, str], body: str, silence: float | None, received: HttpReply
    ) -> None:
        """Fills in `received`. Raises Transient if the host cannot be reached."""
        secure = url.startswith("https")
        idle = self._idle_secure if secure else self._idle_plain
        client = idle.pop() if idle else self._new_client(secure=secure)
        received.started = time.monotonic()

        async def watch(step: str, _: object) -> None:
            if step.endswith("send_request_headers.started"):
                received.connected = True

        try:
            async with client.stream(
                "POST",
                url,
                headers={"content-type": "application/json", **headers},
                content=encode(body),
                timeout=httpx.Timeout(silence, connect=CONNECT_SECONDS),
                extensions={"trace": watch},
            ) as response:
                await _read_into(received, response)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            place = url.partition("?")[0]
            raise Transient(f"cannot connect to {place} ({str(error) or 'timed out'})") from None
        except httpx.TimeoutException:
            received.broke_off = f"no reply for {silence:g} s"
        except httpx.HTTPError as error:
            received.broke_off = f"the connection broke off ({str(error) or type(error).__name__})"
        finally:
            idle.append(client)
        received.seconds = time.monotonic() - received.started

    def _new_client(self, *, secure: bool) -> httpx.AsyncClient:
        client = httpx.AsyncClient(verify=self._trusted if secure else self._unused)
        self._all.append(client)
        return client

    async def aclose(self) -> None:
        for client in self._all:
            await client.aclose()


async def _read_into(received: HttpReply, response: httpx.Response) -> None:
    received.status = response.status_code
    received.headers = response.headers
    if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
        received.events = []
        async for event in EventSource(response).aiter_sse():
            received.events.append(StreamEvent(time.monotonic() - received.started, event.event, event.data))
    else:
        await response.aread()
        received.text = response.text
