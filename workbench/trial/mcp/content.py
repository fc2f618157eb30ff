"""A tool's result as the text that the model gets."""

from typing import Any

from workbench.providers.base import Json
from workbench.providers.http_reply import json_or_text
from workbench.records.trace import as_text


def result_text(result: Json) -> str:
    """The result is as it came over the wire, which is the same under every version of the package."""
    parts = [_block_text(block) for block in result.get("content") or ()]
    structured = result.get("structuredContent")
    if structured is not None and not _is_repeated(structured, result.get("content") or []):
        parts.append(as_text(structured))
    text = "\n".join(parts)
    if result.get("isError") and not text.startswith("Error"):
        return f"Error: {text or 'the tool failed'}"
    return text


def _is_repeated(structured: Any, blocks: list[Json]) -> bool:
    """Most servers send a value twice, and the Python package wraps one that is no object in "result"."""
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    values = [json_or_text(text) for text in texts]
    readings = [*texts, *values]
    if texts:
        readings += [texts, values]
    return any(structured in (reading, {"result": reading}) for reading in readings)


def _block_text(block: Json) -> str:
    inner = block.get("resource") or block
    if isinstance(inner.get("text"), str):
        return str(inner["text"])
    details = [str(inner[key]) for key in ("name", "uri", "mimeType", "description") if inner.get(key)]
    return f"[{block['type']}, not shown: {', '.join(details)}]"
