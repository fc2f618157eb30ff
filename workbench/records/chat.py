"""Messages in OpenAI's chat shape, which agents, checks, models and exported tables all speak."""

from collections.abc import Mapping
from typing import Any

from workbench.records.trace import Message, ToolCall, as_text

_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")
_OTHER_CALL_KEYS = {"id", "call_id", "tool_call_id", "index", "type", "name", "function", "extra_content"}


def to_chat(message: Message) -> dict[str, Any]:
    """Only the fields that a model's API accepts."""
    chat: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.tool_calls:
        chat["content"] = message.content or None
        chat["tool_calls"] = [_call_to_chat(call) for call in message.tool_calls]
    if message.tool_call_id:
        chat["tool_call_id"] = message.tool_call_id
    return chat


def from_chat(raw: Any) -> Message:
    """Raises ValueError for any other shape."""
    if not isinstance(raw, Mapping) or not isinstance(raw.get("role"), str):
        raise ValueError('each message must be an object with a "role"')
    return Message(
        role=raw["role"],
        content=content_text(raw.get("content")) or as_text(raw.get("refusal")),
        tool_calls=[_tool_call(call) for call in _calls_in(raw)],
        tool_call_id=as_text(raw.get("tool_call_id")) or None,
        name=as_text(raw.get("name")) or None,
        reasoning=as_text(raw.get("reasoning") or raw.get("reasoning_content")),
        refused=bool(raw.get("refusal")),
    )


def to_lossless_chat(message: Message) -> dict[str, Any]:
    """The chat shape with all else that a stored message holds. `from_lossless_chat` undoes it."""
    chat = to_chat(message)
    others = {
        "name": message.name,
        "reasoning": message.reasoning,
        "refused": message.refused,
        "cut_off": message.cut_off,
        "from_history": message.from_history,
    }
    for key, value in others.items():
        if value:
            chat[key] = value
    return chat


def from_lossless_chat(raw: Any) -> Message:
    message = from_chat(raw)
    if raw.get("refused") is True:
        message.refused = True
    if raw.get("cut_off") is True:
        message.cut_off = True
    if raw.get("from_history") is True:
        message.from_history = True
    return message


def _call_to_chat(call: ToolCall) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def content_text(content: Any) -> str:
    """Flatten a list of typed parts; a part that is not text leaves a marker."""
    if isinstance(content, list) and all(isinstance(part, Mapping) and "type" in part for part in content):
        return "\n".join(_part_text(part) for part in content)
    return as_text(content)


def _part_text(part: Mapping[str, Any]) -> str:
    if "text" in part:
        return as_text(part["text"])
    return f"[{as_text(part['type'])}]"


def _calls_in(message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    calls: list[Mapping[str, Any]] = []
    # LangChain keeps apart the calls whose arguments are not JSON. The model made them all the same.
    for key in ("tool_calls", "invalid_tool_calls"):
        listed = message.get(key) or []
        if not isinstance(listed, list) or not all(isinstance(call, Mapping) for call in listed):
            raise ValueError(f'"{key}" must be a list of objects')
        calls += listed
    # The older form of a call. Some hosts send it with empty fields where there is none.
    function = message.get("function_call")
    if not calls and isinstance(function, Mapping) and function.get("name"):
        calls.append({"function": function})
    return calls


def _tool_call(raw: Mapping[str, Any]) -> ToolCall:
    function = raw.get("function")
    details = function if isinstance(function, Mapping) else raw
    name = details.get("name")
    if isinstance(function, str):
        name = function
    if not isinstance(name, str):
        raise ValueError("a tool call has no name")
    arguments = arguments_in(raw)
    if arguments is None:
        # Whatever else the call holds may be its arguments, which must never be read as empty.
        for key, value in {**raw, **details}.items():
            if value is not None and key not in _OTHER_CALL_KEYS:
                raise ValueError(f'a tool call has "{key}" and no "arguments"')
    return ToolCall(as_text(raw.get("id")), name, arguments or "")


def arguments_in(call: Mapping[str, Any]) -> str | None:
    """A tool call's arguments, under any of their usual names. None if it has no such key."""
    function = call.get("function")
    fields = call
    if isinstance(function, Mapping):
        fields = {**call, **function}
    given = [as_text(fields[key]) for key in _ARGUMENT_KEYS if key in fields]
    if not given:
        return None
    return next((text for text in given if text), "")
