"""Asking a model for one JSON object, and finding it among the fences, prose and thinking around it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_OBJECT_START = re.compile(r'\{\s*"')


class UnreadableReply(Exception):
    pass


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """Strict structured output wants every property required, and no other allowed."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def without_thinking(reply: str) -> str:
    with suppress(ValueError, RecursionError):
        _DECODER.decode(reply)
        return reply  # Bare JSON, whose reason may well quote a think tag.
    text = re.sub(r"(?is)<(think(?:ing)?)>.*?</\1>", "", reply)
    # Some chat templates open the block themselves, so only its end shows.
    text = re.sub(r"(?is)^.*</think(?:ing)?>", "", text)
    if re.search(r"(?i)<think(?:ing)?>", text):
        raise UnreadableReply("its <think> block never closes")
    return text


def json_objects(text: str, *, nested: bool = False) -> Iterator[dict[str, Any]]:
    at = 0
    while start := _OBJECT_START.search(text, at):
        at = start.start() + 1
        with suppress(ValueError, RecursionError):
            found, end = _DECODER.raw_decode(text, start.start())
            if not nested:
                at = end
            yield found
