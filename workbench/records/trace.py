"""A trace: the full transcript of one trial."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

PERSONA = "persona"
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")
_OTHER_CALL_KEYS = {"id", "call_id", "tool_call_id", "index", "type", "name", "function", "extra_content"}


@dataclass(slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them, which need not be valid JSON."""

    def parsed(self) -> dict[str, Any] | None:
        try:
            value = json.loads(self.arguments or "{}")
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None

    def canonical(self) -> str:
        """The call with key order and spacing taken out, for telling whether two calls differ."""
        arguments = self.parsed()
        return self.name + (self.arguments if arguments is None else json.dumps(arguments, sort_keys=True))


@dataclass(slots=True)
class Message:
    role: str
    content: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    tool_call_id: str | None = None
    name: str | None = None
    reasoning: str = ""
    refused: bool = False
    """The provider itself marked the reply as a refusal."""
    cut_off: bool = False
    """It ended at the token limit."""
    opaque: Any = None
    """The provider's own form of a reply, sent back unchanged in a tool loop and never stored."""

    @classmethod
    def from_chat(cls, raw: Any) -> "Message":
        """Read a message in OpenAI's chat shape. Raises ValueError for any other shape."""
        if not isinstance(raw, Mapping) or not isinstance(raw.get("role"), str):
            raise ValueError('each message must be an object with a "role"')
        return cls(
            role=raw["role"],
            content=content_text(raw.get("content")) or as_text(raw.get("refusal")),
            tool_calls=[_tool_call(call) for call in _calls_in(raw)],
            tool_call_id=as_text(raw.get("tool_call_id")) or None,
            name=as_text(raw.get("name")) or None,
            reasoning=as_text(raw.get("reasoning") or raw.get("reasoning_content")),
            refused=bool(raw.get("refusal")),
        )

    def to_chat(self) -> dict[str, Any]:
        chat: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            chat["content"] = self.content or None
            chat["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in self.tool_calls
            ]
        if self.tool_call_id:
            chat["tool_call_id"] = self.tool_call_id
        return chat


@dataclass(slots=True)
class Trace:
    scenario: str
    trial: int
    messages: list[Message]
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def answer(self) -> str:
        """The agent's last text since the user last spoke."""
        for message in reversed(self.messages):
            if message.role == "assistant" and message.content.strip():
                return message.content
            if message.role == "user":
                break
        return ""

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for message in self.messages for call in message.tool_calls]

    @property
    def replies(self) -> list[Message]:
        return [message for message in self.messages if message.role == "assistant"]

    def for_judging(self) -> "Trace":
        """Without the system prompt: whoever judges must not be able to tell the arms apart."""
        shown = [message for message in self.messages if message.role != "system" or message.name == PERSONA]
        return Trace(self.scenario, self.trial, shown)

    @property
    def system_prompt(self) -> str:
        return system_text(message for message in self.messages if message.name != PERSONA)


def system_text(messages: Iterable[Message]) -> str:
    return "\n\n".join(message.content for message in messages if message.role == "system")


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def content_text(content: Any) -> str:
    """Flatten a list of typed parts; a part that is not text leaves a marker."""
    if isinstance(content, list) and all(isinstance(part, Mapping) and "type" in part for part in content):
        return "\n".join(
            as_text(part["text"]) if "text" in part else f"[{as_text(part['type'])}]" for part in content
        )
    return as_text(content)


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
    name = function if isinstance(function, str) else details.get("name")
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
    fields = {**call, **function} if isinstance(function, Mapping) else call
    given = [as_text(fields[key]) for key in _ARGUMENT_KEYS if key in fields]
    if not given:
        return None
    return next(filter(None, given), "")
