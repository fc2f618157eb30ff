"""Passing a request to its provider, and the reply back as it comes."""

import asyncio
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress

import aiohttp
import httpx
from aiohttp import web
from yarl import URL

from workbench.errors import WorkbenchError
from workbench.providers import anthropic, openai_chat
from workbench.providers.failures import RETRY_HEADERS
from workbench.providers.http import CONNECT_SECONDS
from workbench.relay.bodies import readable_codings
from workbench.relay.passage import Passage
from workbench.relay.routes import api_at

LONGEST_HEADER = 2**16
# Many servers close an idle connection after 5 s, and a request that crosses with that is lost.
_IDLE_SECONDS = 4
_ERROR_BODY_SECONDS = 5
# These are about one connection, and each side of the relay has its own.
_NOT_PASSED = {
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
}
_UPSTREAM_FAULTS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError)


class Forwarder:
    """Holds the connections to the providers."""

    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
            # How long to wait for a model is the agent's own choice.
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            max_line_size=LONGEST_HEADER,
            max_field_size=LONGEST_HEADER,
        )
        self._trusted: ssl.SSLContext | None = None

    def load_certificates(self) -> None:
        """Those that a model agent trusts. It takes a while, which must not count as a call's latency."""
        if self._trusted:
            return
        try:
            self._trusted = httpx.create_ssl_context()
        except OSError as error:
            raise WorkbenchError(
                f"The relay cannot load its certificates ({error.strerror}). Check SSL_CERT_FILE."
            ) from None

    async def forward(self, request: web.BaseRequest, url: URL, passage: Passage) -> web.StreamResponse:
        if request.headers.get("expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            request.writer.output_size = 0  # Or aiohttp takes the reply for begun.
        body = await _body_of(request, passage)
        if passage.held_seconds:
            await asyncio.sleep(passage.sent - time.monotonic())
        passage.sent = time.monotonic()
        try:
            reply = await self._session.request(
                request.method,
                url,
                headers=_request_headers(request, passage),
                data=body,
                allow_redirects=False,
                proxy=passage.route.proxy,
                ssl=self._trusted or True,
            )
        except _UPSTREAM_FAULTS as error:
            passage.break_off(_why_unanswered(error, passage.route.place))
            return refusal(request, 502, passage.broke_off)
        try:
            return await _pass_back(request, reply, passage)
        finally:
            reply.close()  # A connection whose reply came whole is already back in the pool.

    async def aclose(self) -> None:
        await self._session.close()


def refusal(request: web.BaseRequest, status: int, why: str) -> web.Response:
    """The relay's own answer, in the shape that the client's SDK reads."""
    message = f"workbench relay: {why}"
    if "anthropic-version" in request.headers or api_at(request.path) == "anthropic":
        return web.json_response(anthropic.error_body(message), status=status)
    return web.json_response(openai_chat.error_body(message), status=status)


async def _body_of(request: web.BaseRequest, passage: Passage) -> bytes | aiohttp.StreamReader | None:
    """No model starts before it has the whole request. Anything else, such as an upload, flows through."""
    if not request.body_exists:
        return None
    if not passage.is_recorded:
        return request.content
    body = await request.content.read()
    passage.request.encoding = request.headers.get("content-encoding", "")
    passage.request.add(body)
    return body


def _request_headers(request: web.BaseRequest, passage: Passage) -> list[tuple[str, str]]:
    headers = []
    for name, value in _passed(request.headers):
        if passage.is_recorded and name.lower() == "accept-encoding":
            value = readable_codings(value)
        headers.append((name, value))
    return headers


def _passed(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    left_out = _NOT_PASSED | {name.strip() for name in headers.get("connection", "").lower().split(",")}
    return [(name, value) for name, value in headers.items() if name.lower() not in left_out]


async def _pass_back(
    request: web.BaseRequest, reply: aiohttp.ClientResponse, passage: Passage
) -> web.StreamResponse:
    passage.status = reply.status
    passage.advice = {name: reply.headers[name] for name in RETRY_HEADERS if name in reply.headers}
    passage.reply.encoding = reply.headers.get("content-encoding", "")
    passage.reply.content_type = reply.headers.get("content-type", "")
    response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=_passed(reply.headers))
    error_body = await _error_body(reply, passage)
    with suppress(ConnectionError):  # The agent hung up.
        await response.prepare(request)
        if error_body:
            await response.write(error_body)
        while chunk := await _next_chunk(reply, passage):
            await response.write(chunk)
        if not passage.broke_off:
            await response.write_eof()
        elif request.transport:
            request.transport.close()  # Ending the reply properly would hide that it broke.
    return response


async def _error_body(reply: aiohttp.ClientResponse, passage: Passage) -> bytes:
    """It says whose fault the error is, so it is read before the agent can hang up at the status."""
    if reply.status < 400:
        return b""
    chunks = []
    with suppress(TimeoutError):
        async with asyncio.timeout(_ERROR_BODY_SECONDS):
            while chunk := await _next_chunk(reply, passage):
                chunks.append(chunk)
    return b"".join(chunks)


async def _next_chunk(reply: aiohttp.ClientResponse, passage: Passage) -> bytes:
    try:
        chunk = await reply.content.readany()
    except _UPSTREAM_FAULTS as error:
        passage.break_off(f"the connection broke off ({type(error).__name__})")
        return b""
    if chunk and (passage.is_recorded or passage.status >= 400):
        passage.reply.add(chunk)
    passage.is_answered = reply.content.at_eof()
    return chunk


def _why_unanswered(error: Exception, place: str) -> str:
    """Not in aiohttp's words, which may quote a query, a header or a proxy's password."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"cannot connect to {place} ({error.certificate_error})"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return f"cannot connect to {place} (the proxy does not answer)"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"cannot connect to {place} ({error.os_error.strerror or type(error.os_error).__name__})"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"cannot connect to {place} (the proxy answered HTTP {error.status})"
    if isinstance(error, TimeoutError):
        return f"cannot connect to {place} (timed out)"
    return f"the connection to {place} broke off ({type(error).__name__})"
