"""Messages as applications log them, brought into the chat shape that the workbench reads."""

import unicodedata
from collections.abc import Iterator
from typing import Any

ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_OTHER_NAMES = {
    "human": "user",
    "customer": "user",
    "ai": "assistant",
    "agent": "assistant",
    "bot": "assistant",
}


def as_chat(messages: list[Any]) -> list[Any]:
    """What is no message is passed on, for the reader of messages to refuse."""
    chat: list[Any] = []
    for message in messages:
        if isinstance(message, dict) and isinstance(message.get("role"), str):
            chat += _without_blocks({**message, "role": _role(message["role"])})
        else:
            chat.append(message)
    return chat


def _role(written: str) -> str:
    role = unicodedata.normalize("NFKC", written).strip().casefold()
    return _OTHER_NAMES.get(role, role)


def _without_blocks(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Anthropic's API keeps calls, results and reasoning inside a message's content."""
    blocks = message.get("content")
    if not isinstance(blocks, list) or not all(isinstance(block, dict) for block in blocks):
        yield message
        return
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for result in results:
        yield {"role": "tool", "tool_call_id": result.get("tool_use_id"), "content": result.get("content")}
    if calls := [block for block in blocks if block.get("type") == "tool_use"]:
        message["tool_calls"] = calls
    if thoughts := [str(block.get("thinking", "")) for block in blocks if block.get("type") == "thinking"]:
        message["reasoning"] = "\n".join(thoughts)
    said = [block for block in blocks if block.get("type") not in ("tool_result", "tool_use", "thinking")]
    if said or calls or not results:
        yield {**message, "content": said}
