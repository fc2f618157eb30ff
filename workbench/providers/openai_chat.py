"""OpenAI Chat Completions, and the servers that imitate it."""

from typing import Any

from workbench.providers.base import (
    Completion,
    Json,
    ModelRequest,
    Stopped,
    Transient,
    bearer_header,
    openai_error,
    read_completion,
)
from workbench.providers.failures import classify
from workbench.providers.stops import record_finish
from workbench.providers.wire import Asked
from workbench.records.chat import arguments_in, content_text, from_chat, to_chat
from workbench.records.config import ProviderConfig
from workbench.records.setup import tool_description
from workbench.records.trace import Message, as_text

_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")
_ENDING = ("finish_reason", "native_finish_reason", "error")


def address(base_url: str, key: str | None) -> tuple[str, dict[str, str]]:
    return f"{base_url}/chat/completions", bearer_header(key)


def body(request: ModelRequest, config: ProviderConfig) -> Json:
    sent: Json = {"messages": [message.opaque or to_chat(message) for message in request.messages]}
    if config.stream:
        sent["stream_options"] = {"include_usage": True}
    if request.settings.max_tokens:
        sent[config.max_tokens_field] = request.settings.max_tokens
    if request.tools:
        sent["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    if request.schema and config.structured_output:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        sent["response_format"] = {"type": "json_schema", "json_schema": schema}
    return sent


def is_token(event: Json) -> bool:
    for choice in event.get("choices") or ():
        delta = choice.get("delta") or {}
        if delta.get("tool_calls") or any(delta.get(key) for key in _TEXTS):
            return True
    return False


def assemble(events: list[Json]) -> Json | None:
    reply: Json = {}
    ending: Json = {}
    events = _of_one_choice(events)
    for event in events:
        reply.update({key: event[key] for key in ("id", "model", "usage") if event.get(key)})
        if usage := (event.get("x_groq") or {}).get("usage"):
            reply.setdefault("usage", usage)
        choice = _first_choice(event)
        ending.update({key: choice[key] for key in _ENDING if choice.get(key)})
    if "finish_reason" not in ending and not _ends_with_its_usage(events):
        return None
    return reply | {"choices": [{"message": _joined(events), **ending}]}


def _ends_with_its_usage(events: list[Json]) -> bool:
    """Snowflake gives no finish reason. The event that holds only the usage comes after a whole reply."""
    if not any(is_token(event) for event in events):
        return False
    return bool(events[-1].get("usage")) and not events[-1].get("choices")


def read_unfinished(events: list[Json]) -> Message:
    return _message(_joined(_of_one_choice(events)))


def _of_one_choice(events: list[Json]) -> list[Json]:
    """With `n` above 1, the replies take turns in one stream. The first is read, as when unstreamed."""
    choices = [choice for event in events for choice in event.get("choices") or ()]
    # Some hosts number their chunks in `index`. Only the end of two replies shows that there were two.
    if len({choice.get("index") for choice in choices if choice.get("finish_reason")}) < 2:
        return events
    return [
        event | {"choices": [choice for choice in event.get("choices") or () if not choice.get("index")]}
        for event in events
    ]


def _first_choice(event: Json) -> Json:
    """Empty for an event that has none, such as the one that gives the usage."""
    first: list[Json] = (event.get("choices") or [])[:1]
    return first[0] if first else {}


def _joined(events: list[Json]) -> Json:
    """The one message that a stream's deltas add up to."""
    message: Json = {"role": "assistant"}
    texts: dict[str, list[str]] = {key: [] for key in _TEXTS}
    calls: list[Json] = []
    by_index: dict[int | None, Json] = {}
    for event in events:
        delta = _with_thinking_apart(_first_choice(event).get("delta") or {})
        for key in _TEXTS:
            if delta.get(key):
                texts[key].append(delta[key])
        if delta.get("reasoning_details"):
            message.setdefault("reasoning_details", []).extend(delta["reasoning_details"])
        for fragment in _call_fragments(delta):
            _add_fragment(fragment, calls, by_index)
    message.update({key: "".join(parts) for key, parts in texts.items() if parts})
    if calls:
        message["tool_calls"] = calls
    return message


def _call_fragments(delta: Json) -> list[Json]:
    """Older servers send one `function_call` in place of `tool_calls`."""
    has_function_call = any((delta.get("function_call") or {}).values())
    if has_function_call and not delta.get("tool_calls"):
        return [{"function": delta["function_call"]}]
    return [_as_function_call(fragment) for fragment in delta.get("tool_calls") or ()]


def _add_fragment(fragment: Json, calls: list[Json], by_index: dict[int | None, Json]) -> None:
    index = fragment.get("index")
    function = fragment.get("function") or {}
    name = function.get("name") or fragment.get("name")
    call = by_index.get(index)
    # Gemini leaves the index out, and an agent that relays several steps uses each index again.
    if call is None or _differ(call.get("id"), fragment.get("id")) or _differ(call["name"], name):
        call = {"name": ""}
        by_index[index] = call
        calls.append(call)
    earlier_arguments = call.get("arguments", "")
    call.update({key: value for key, value in (fragment | function).items() if value and key != "function"})
    arguments = arguments_in(fragment)
    if arguments is not None:
        call["arguments"] = earlier_arguments + arguments


def _differ(known: Any, new: Any) -> bool:
    return bool(known and new and known != new)


def read(reply: Json) -> Completion:
    choice = reply["choices"][0]
    raw: Json = {"role": "assistant"} | (choice.get("message") or {})
    message = _message(raw)
    _read_ending(choice, message)
    if "message" not in choice and not (message.refused or message.cut_off):
        raise ValueError("the choice has no message")
    message.opaque = _to_send_back(message, raw)
    return read_completion(reply, message)


def _message(raw: Json) -> Message:
    if isinstance(raw.get("tool_calls"), list):
        raw = raw | {"tool_calls": [_as_function_call(call) for call in raw["tool_calls"]]}
    message = from_chat(_with_thinking_apart(raw))
    for number, call in enumerate(message.tool_calls):
        call.id = call.id or f"call_{number}"
    return message


def _with_thinking_apart(raw: Json) -> Json:
    """Mistral puts its reasoning among the typed parts of the content."""
    parts = raw.get("content")
    if not isinstance(parts, list) or not all(isinstance(part, dict) and "type" in part for part in parts):
        return raw
    thoughts = [content_text(part.get("thinking")) for part in parts if part["type"] == "thinking"]
    plain = raw | {"content": content_text([part for part in parts if part["type"] != "thinking"])}
    if thoughts:
        plain["reasoning"] = "".join(thoughts)
    return plain


def _as_function_call(call: Json) -> Json:
    """A custom tool takes free text, under a key of its own. Some hosts send that key empty in any call."""
    if any((call.get("custom") or {}).values()):
        return {"id": call.get("id"), "index": call.get("index"), "function": call["custom"]}
    return call


def _read_ending(choice: Json, message: Message) -> None:
    # OpenRouter reports a reason that OpenAI has no word for as "error", and keeps the host's own beside it.
    record_finish(message, choice.get("native_finish_reason"))
    record_finish(message, choice.get("finish_reason"))
    if choice.get("finish_reason") == "error" and not message.refused:
        error = classify(200, choice.get("error"), {})
        if isinstance(error, Stopped):
            raise error
        raise Transient(f"the reply ended in an error: {as_text(choice.get('error'))}")


def _to_send_back(message: Message, raw: Json) -> Json:
    """The reply as the next request repeats it, with the reasoning that hosts want back beside tool calls."""
    sent = to_chat(message)
    if message.tool_calls:
        sent.update({key: raw[key] for key in ("reasoning_details", "reasoning_content") if raw.get(key)})
    for sent_call, raw_call in zip(sent.get("tool_calls", ()), raw.get("tool_calls") or (), strict=False):
        if "extra_content" in raw_call:
            sent_call["extra_content"] = raw_call["extra_content"]
    return sent


def read_request(sent: Json) -> Asked:
    messages: list[Message] = []
    latest_ids: dict[str | None, str] = {}
    for raw in sent["messages"]:
        message = _message(raw)
        if message.role == "developer":
            message.role = "system"
        elif message.role == "function":
            # The older form of a result names its function, and no call.
            message.role = "tool"
            message.tool_call_id = latest_ids.get(message.name)
        if message.role != "tool":
            message.name = None  # A trace marks messages by their names, which an agent must not set.
        for call in message.tool_calls:
            latest_ids[call.name] = call.id
        messages.append(message)
    tools = {}
    for tool in [*(sent.get("tools") or ()), *(sent.get("functions") or ())]:
        details = tool.get("function") or tool.get("custom") or tool
        name = as_text(details.get("name") or tool.get("type"))
        tools[name] = tool_description(details.get("description"), details.get("parameters"))
    return Asked(messages, tools)


def read_turn(reply: Message) -> list[Message]:
    return [reply]


def error_body(message: str) -> Json:
    return openai_error(message)
