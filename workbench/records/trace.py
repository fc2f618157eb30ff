"""A trace: the full transcript of one trial."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

PERSONA = "persona"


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
        calls = raw.get("tool_calls") or []
        if not isinstance(calls, list) or not all(isinstance(call, Mapping) for call in calls):
            raise ValueError('"tool_calls" must be a list of objects')
        return cls(
            role=raw["role"],
            content=content_text(raw.get("content")) or as_text(raw.get("refusal")),
            tool_calls=[_tool_call(call) for call in calls],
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


def _tool_call(raw: Mapping[str, Any]) -> ToolCall:
    function = raw.get("function")
    details = function if isinstance(function, Mapping) else raw
    name = function if isinstance(function, str) else details.get("name")
    if not isinstance(name, str):
        raise ValueError("a tool call has no name")
    return ToolCall(as_text(raw.get("id")), name, as_text(details.get("arguments")))
