"""One HTTP request's reply. It is filled in as it arrives, so a caller that gives up keeps what came."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class StreamEvent(NamedTuple):
    seconds: float
    """Since the request was sent."""
    name: str
    data: str


@dataclass
class HttpReply:
    """All that has come back for one request so far."""

    started: float = field(default_factory=time.monotonic)
    connected: bool = False
    status: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    events: list[StreamEvent] | None = None
    """None unless the reply is a stream."""
    seconds: float = 0.0
    broke_off: str = ""
    """Why the reply did not arrive whole."""


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
