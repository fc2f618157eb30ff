"""Finding an agent's JSON reply in what it wrote, and reading the messages in it."""

import json
import re
from contextlib import suppress
from typing import Any

from workbench.providers.base import Json
from workbench.providers.http_reply import json_or_text
from workbench.records.chat import content_text, from_chat
from workbench.records.trace import Message, as_text

_DECODER = json.JSONDecoder()
_REPLY_KEY = re.compile(r"""["'](?:messages|choices)["']\s*:\s*\[""")
_AGENTS_ROLE = re.compile(r"""["']role["']\s*:\s*["'](?:assistant|tool)["']""")
_FENCE_OR_OBJECT = re.compile(
    r"""(?P<fence>^[ \t]*```.*?^[ \t]*```)|\{\s*(?P<quote>["'])""", re.MULTILINE | re.DOTALL
)
_LINE_END = re.compile(r"[ \t\r]*(?:\n|\Z)")
_TOOL_STEP = re.compile(r"(?<![a-z])tool(?:s|call|use)?(?![a-z])|function_?call", re.IGNORECASE)
_OTHER_CALL_KEYS = ("toolCalls", "toolInvocations", "tool_call", "functionCall")
_REPLY_FIELDS = {"messages", "usage", "calls", "cost", "tool_seconds", "finish_reason"}
_LANGCHAIN_ROLES = {"ai": "assistant", "human": "user", "system": "system", "tool": "tool"}
# Each failed parse costs a pass over the text.
_MOST_FAILED_PARSES = 200
TOOL_CALL_REMEDY = 'Give tool calls in OpenAI\'s shape, as "tool_calls"'
_LOG_REMEDY = "Send logs to standard error"
_NOT_JSON = f"its reply is not valid JSON. {_LOG_REMEDY}"


class UnreadableReply(Exception):
    """Grading it as it stands would leave out something that the agent did."""


def find_reply(text: str) -> Json | None:
    """The JSON reply, alone or among log lines. None where the text is itself the answer."""
    if whole := as_reply(json_or_text(text)):
        return whole
    if not _REPLY_KEY.search(text):
        return None
    objects, has_broken_reply = _objects_on_their_own(text)
    replies: list[Json] = []
    for found in objects:
        reply = as_reply(found)
        if reply and _ends_with_the_agent(reply["messages"]) and reply not in replies:
            replies.append(reply)
        if len(replies) > 1:
            raise UnreadableReply(f"it wrote more than one JSON reply. {_LOG_REMEDY}")
    if replies:
        return replies[0]
    if has_broken_reply:
        raise UnreadableReply(_NOT_JSON)
    return None


def as_reply(value: Any) -> Json | None:
    """An object with "messages", or a chat completion turned into one."""
    match value:
        case {"messages": _}:
            return dict(value)
        case {"choices": [{"message": {"role": "assistant"} as message} as choice, *_]}:
            finish = choice.get("finish_reason")
            return {
                "messages": [message],
                "finish_reason": finish,
                "usage": value.get("usage"),
                "model": value.get("model"),
            }
    return None


def only_resembles_a_reply(value: Any) -> bool:
    """For an object of the user's own class, which may have a field "messages" for its own ends."""
    match value:
        case {"messages": []}:
            return not _REPLY_FIELDS.issuperset(value)
        case {"messages": list(messages)}:
            return not any(isinstance(each, dict) and ("role" in each or "type" in each) for each in messages)
        case {"messages": _}:
            return True
    return False


def _ends_with_the_agent(messages: Any) -> bool:
    """A logged request has messages too, but the user speaks last in it."""
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        return False
    return not messages or messages[-1].get("role") not in ("user", "system")


def _objects_on_their_own(text: str) -> tuple[list[Any], bool]:
    """Those that start or end a line, and whether one that resembles a reply could not be parsed.

    An object inside a sentence or a code fence is part of an answer.
    """
    objects = []
    has_broken_reply = False
    failed_parses = 0
    at = 0
    while match := _FENCE_OR_OBJECT.search(text, at):
        at = match.end()
        if match["fence"]:
            continue
        starts_line = _starts_line(text, match.start())
        if match["quote"] == '"':
            try:
                found, at = _DECODER.raw_decode(text, match.start())
            except (ValueError, RecursionError):
                failed_parses += 1
            else:
                if starts_line or _LINE_END.match(text, at):
                    objects.append(found)
                continue
        if failed_parses > _MOST_FAILED_PARSES:
            raise UnreadableReply(_NOT_JSON)
        if starts_line and not has_broken_reply:
            has_broken_reply = _resembles_a_reply(text, match.start())
    return objects, has_broken_reply


def _starts_line(text: str, at: int) -> bool:
    while at and text[at - 1] in " \t\ufeff":
        at -= 1
    return at == 0 or text[at - 1] in "\r\n"


def _resembles_a_reply(text: str, start: int) -> bool:
    end = text.find("\n{", start)
    if end < 0:
        end = len(text)
    return bool(_REPLY_KEY.search(text, start, end) and _AGENTS_ROLE.search(text, start, end))


def read_messages(reply: Json) -> list[Message]:
    try:
        messages = [from_chat(raw) for raw in reply["messages"]]
    except ValueError as error:
        raise UnreadableReply(f"its messages are not in OpenAI's chat shape: {error}") from None
    for raw, message in zip(reply["messages"], messages, strict=True):
        if message.role == "tool" or message.tool_calls:
            continue
        if shape := _unread_calls(raw):
            raise UnreadableReply(f"its messages have {shape}. {TOOL_CALL_REMEDY}")
    if not any(message.tool_calls for message in messages):
        for key in ("tool_calls", *_OTHER_CALL_KEYS):
            if isinstance(reply.get(key), list) and reply[key]:
                raise UnreadableReply(f'its reply has "{key}" outside "messages". Put them in a message')
    return messages


def read_recorded_turn(reply: Json) -> list[Message]:
    """What came since the user spoke. Tool calls may be in any shape, since the wire has them too."""
    messages: list[Message] = []
    has_answer = False
    for raw in reversed(reply["messages"]):
        role = None
        if isinstance(raw, dict):
            role = raw.get("role") or _LANGCHAIN_ROLES.get(as_text(raw.get("type")))
        if role is None and not has_answer:
            raise UnreadableReply('its messages are not in OpenAI\'s chat shape: each must have a "role"')
        if role == "user":
            break
        if role not in ("assistant", "tool"):
            continue
        text = content_text(raw.get("content")) or as_text(raw.get("refusal"))
        message = Message(role, text, refused=bool(raw.get("refusal")))
        with suppress(ValueError):
            message = from_chat({**raw, "role": role})
        messages.insert(0, message)
        if role == "assistant" and text.strip():
            has_answer = True
    return messages


def tool_step_in(event_name: str, event: Json) -> str:
    """What a stream's event calls itself, if that shows it to be about a tool."""
    labels = [event_name, event.get("type"), event.get("event")]
    labels += [value.get("type") for value in event.values() if isinstance(value, dict)]
    labels += [key for key in ("tool", *_OTHER_CALL_KEYS) if event.get(key)]
    for label in labels:
        if isinstance(label, str) and _TOOL_STEP.search(label):
            return label
    return ""


def _unread_calls(raw: Json) -> str:
    """The name of a place in the message that holds tool calls which were not read."""
    for key in _OTHER_CALL_KEYS:
        if raw.get(key):
            return f'"{key}"'
    for key in ("content", "parts"):
        parts = raw.get(key)
        if not isinstance(parts, list):
            continue
        for part in parts:
            if not isinstance(part, dict):
                continue
            # Gemini and Bedrock give a part no type, and name its kind by its key.
            kind = as_text(part.get("type")) or " ".join(str(name) for name in part)
            if _TOOL_STEP.search(kind) and "result" not in kind.lower():
                return f"{kind} blocks"
    return ""
