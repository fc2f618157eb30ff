"""The one module that speaks HTTP."""

import ssl
import time
from collections.abc import Mapping
from functools import cached_property

import anyio
import httpx
from httpx_sse import EventSource

from workbench.files.text import encode
from workbench.providers.base import Transient
from workbench.providers.exchange import Exchange

_CONNECT_SECONDS = 10


class HttpClients:
    """One client for each request in flight: a shared pool spends its time scanning its connections."""

    def __init__(self) -> None:
        self._idle: dict[bool, list[httpx.AsyncClient]] = {True: [], False: []}
        self._all = [httpx.AsyncClient(verify=self._unused)]
        self._idle[False] += self._all
        anyio.current_time()  # Both load modules on first use, which would count as the first calls' latency.

    @cached_property
    def _trusted(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    @cached_property
    def _unused(self) -> ssl.SSLContext:
        """For plain HTTP, where loading the certificates would be time wasted."""
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    async def post(
        self, url: str, headers: Mapping[str, str], body: str, silence: float | None, exchange: Exchange
    ) -> None:
        secure = url.startswith("https")
        if not self._idle[secure]:
            self._all.append(httpx.AsyncClient(verify=self._trusted if secure else self._unused))
            self._idle[secure].append(self._all[-1])
        client = self._idle[secure].pop()
        started = exchange.started = time.monotonic()

        async def watch(step: str, _: object) -> None:
            if step.endswith("send_request_headers.started"):
                exchange.connected = True

        try:
            async with client.stream(
                "POST",
                url,
                headers={"content-type": "application/json", **headers},
                content=encode(body),
                timeout=httpx.Timeout(silence, connect=_CONNECT_SECONDS),
                extensions={"trace": watch},
            ) as response:
                exchange.status, exchange.headers = response.status_code, response.headers
                if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
                    exchange.events = []
                    async for event in EventSource(response).aiter_sse():
                        exchange.events.append((time.monotonic() - started, event.event, event.data))
                else:
                    await response.aread()
                    exchange.text = response.text
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            raise Transient(
                f"cannot connect to {url.partition('?')[0]} ({str(error) or 'timed out'})"
            ) from None
        except httpx.TimeoutException:
            exchange.broke_off = f"no reply for {silence:g} s"
        except httpx.HTTPError as error:
            exchange.broke_off = f"the connection broke off ({str(error) or type(error).__name__})"
        finally:
            self._idle[secure].append(client)
        exchange.seconds = time.monotonic() - started

    async def aclose(self) -> None:
        for client in self._all:
            await client.aclose()
