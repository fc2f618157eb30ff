"""OpenAI Chat Completions, and the servers that imitate it."""

from workbench.providers.base import Completion, Json, ModelRequest, Transient, read_usage
from workbench.records.config import ProviderConfig
from workbench.records.trace import Message, as_text

_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")


def address(base_url: str, key: str | None) -> tuple[str, dict[str, str]]:
    return f"{base_url}/chat/completions", {"authorization": f"Bearer {key}"} if key else {}


def body(request: ModelRequest, config: ProviderConfig) -> Json:
    sent: Json = {"messages": [message.opaque or message.to_chat() for message in request.messages]}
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
    deltas = (choice.get("delta") or {} for choice in event.get("choices") or ())
    return any(delta.get(key) for delta in deltas for key in (*_TEXTS, "tool_calls"))


def assemble(events: list[Json]) -> Json | None:
    reply: Json = {}
    message: Json = {"role": "assistant"}
    calls: list[Json] = []
    by_index: dict[int | None, Json] = {}
    finish = None
    for event in events:
        reply.update({key: event[key] for key in ("model", "usage") if event.get(key)})
        for choice in (event.get("choices") or [])[:1]:
            finish = choice.get("finish_reason") or finish
            delta = choice.get("delta") or {}
            message.update({key: message.get(key, "") + delta[key] for key in _TEXTS if delta.get(key)})
            if delta.get("reasoning_details"):
                message.setdefault("reasoning_details", []).extend(delta["reasoning_details"])
            for fragment in delta.get("tool_calls") or ():
                _add_fragment(fragment, calls, by_index)
    if calls:
        message["tool_calls"] = calls
    return reply | {"choices": [{"message": message, "finish_reason": finish}]} if finish else None


def _add_fragment(fragment: Json, calls: list[Json], by_index: dict[int | None, Json]) -> None:
    index = fragment.get("index")
    call = by_index.get(index)
    # Gemini leaves the index out, so a new id also starts a new call.
    if call is None or (fragment.get("id") and call.get("id") not in (None, fragment["id"])):
        call = by_index[index] = {"type": "function", "function": {"name": "", "arguments": ""}}
        calls.append(call)
    call.update({key: value for key, value in fragment.items() if value and key not in ("index", "function")})
    function = fragment.get("function") or {}
    call["function"]["name"] = function.get("name") or call["function"]["name"]
    call["function"]["arguments"] += as_text(function.get("arguments"))


def read(reply: Json) -> Completion:
    choice = reply["choices"][0]
    finish = choice.get("finish_reason")
    if finish == "error":
        raise Transient(f"the reply ended in an error: {as_text(choice.get('error'))}")
    raw = {"role": "assistant"} | choice["message"]
    message = Message.from_chat(raw)
    message.cut_off = finish == "length"
    message.refused |= finish == "content_filter"
    for number, call in enumerate(message.tool_calls):
        call.id = call.id or f"call_{number}"
    message.opaque = message.to_chat()
    if message.tool_calls:
        message.opaque.update(
            {key: raw[key] for key in ("reasoning_details", "reasoning_content") if raw.get(key)}
        )
    for sent, received in zip(message.opaque.get("tool_calls", ()), raw.get("tool_calls") or (), strict=True):
        if "extra_content" in received:
            sent["extra_content"] = received["extra_content"]
    return Completion(message, read_usage(reply.get("usage")), as_text(reply.get("model")) or None)
