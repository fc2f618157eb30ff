"""Reading a copy of the bytes that passed: compressed or not, an event stream or not."""

import sys
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import httpx
from httpx_sse import EventSource

from workbench.providers.http_reply import StreamEvent

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_STREAM = "text/event-stream"
_READABLE = ("identity", "gzip", "deflate", "zstd")


@dataclass
class Body:
    """Keeping a chunk costs next to nothing, so that passing it on never waits for reading it."""

    encoding: str = ""
    content_type: str = ""
    chunks: list[tuple[float, bytes]] = field(default_factory=list)
    """Each with the time at which it came."""

    def add(self, chunk: bytes) -> None:
        self.chunks.append((time.monotonic(), chunk))

    def decoded(self) -> "Body":
        """Raises ValueError, or the decompressor's own error."""
        chunks = self.chunks
        for coding in reversed(self.encoding.lower().replace(",", " ").split()):
            if coding != "identity" and chunks:
                decompressor = _decompressor(coding, chunks[0][1])
                chunks = [(came, decompressor.decompress(chunk)) for came, chunk in chunks]
        return Body("", self.content_type, chunks)

    @property
    def text(self) -> str:
        return b"".join(chunk for _, chunk in self.chunks).decode("utf-8-sig", "replace")

    @property
    def is_stream(self) -> bool:
        """Clients read a stream because they asked for one, so some hosts do not label theirs."""
        opening = self.text.lstrip()
        if opening.startswith(("{", "[")):
            return False
        return _STREAM in self.content_type.lower() or opening.startswith(("data:", "event:", ":"))

    def events(self, since: float) -> list[StreamEvent]:
        latest = since

        def replay() -> Iterator[bytes]:
            nonlocal latest
            for came, chunk in self.chunks:
                latest = came
                yield chunk

        source = EventSource(httpx.Response(200, headers={"content-type": _STREAM}, content=replay()))
        return [StreamEvent(latest - since, event.event, event.data) for event in source.iter_sse()]


def readable_codings(accepted: str) -> str:
    """An accept-encoding header, less any compression that would leave the reply unreadable."""
    offers = accepted.split(",")
    kept = [offer for offer in offers if offer.partition(";")[0].strip().lower() in _READABLE]
    return ",".join(kept).strip() or "identity"


def _decompressor(coding: str, opening: bytes) -> Any:
    if coding in ("gzip", "x-gzip"):
        return _Frames(lambda: zlib.decompressobj(zlib.MAX_WBITS | 16))
    if coding == "zstd":
        return _Frames(zstd.ZstdDecompressor)
    if coding != "deflate":
        raise ValueError(f"it is compressed with {coding}")
    has_zlib_header = opening[:1] != b"" and opening[0] & 0x0F == zlib.DEFLATED
    if has_zlib_header:
        return zlib.decompressobj()
    return zlib.decompressobj(-zlib.MAX_WBITS)


class _Frames:
    """A host may compress each event by itself, and a decompressor stops at the end of the first."""

    def __init__(self, start: Callable[[], Any]) -> None:
        self._start = start
        self._current = start()

    def decompress(self, chunk: bytes) -> bytes:
        plain = b""
        while chunk:
            plain += self._current.decompress(chunk)
            chunk = b""
            if self._current.eof:
                chunk = self._current.unused_data
                self._current = self._start()
        return plain
