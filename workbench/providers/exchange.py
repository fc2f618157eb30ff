"""One HTTP request's reply. It is filled in as it arrives, so a caller that gives up keeps what came."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Exchange:
    started: float = field(default_factory=time.monotonic)
    connected: bool = False
    status: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    events: list[tuple[float, str, str]] | None = None
    """For a stream: the seconds since the request was sent, the event's name and its data."""
    seconds: float = 0.0
    broke_off: str = ""
    """Why the reply did not arrive whole."""


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
