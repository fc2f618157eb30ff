"""OpenAI Responses, which current OpenAI models need for tools."""

from workbench.providers.base import Completion, Json, ModelRequest, Transient, bearer_header, read_completion
from workbench.records.config import ProviderConfig
from workbench.records.trace import Message, ToolCall, as_text

_TERMINAL = ("response.completed", "response.incomplete", "response.failed")


def address(base_url: str, key: str | None) -> tuple[str, dict[str, str]]:
    return f"{base_url}/responses", bearer_header(key)


def body(request: ModelRequest, config: ProviderConfig) -> Json:
    sent: Json = {"input": [item for message in request.messages for item in _items(message)], "store": False}
    if request.settings.max_tokens:
        sent["max_output_tokens"] = request.settings.max_tokens
    if request.tools:
        sent["tools"] = [{"type": "function", "strict": False, **vars(tool)} for tool in request.tools]
    if request.schema and config.structured_output:
        sent["text"] = {
            "format": {"type": "json_schema", "name": "reply", "strict": True, "schema": request.schema}
        }
    return sent


def _items(message: Message) -> list[Json]:
    if message.opaque:
        return list(message.opaque)
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}]
    return [{"role": message.role, "content": message.content}]


def is_token(event: Json) -> bool:
    kind = as_text(event.get("type"))
    if kind == "response.output_item.added":
        return bool(event["item"]["type"] == "reasoning")
    return kind.endswith(".delta")


def assemble(events: list[Json]) -> Json | None:
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    for event in events:
        if event.get("type") in _TERMINAL:
            reply: Json = {"status": event["type"].removeprefix("response.")} | event["response"]
            return reply | {"output": items or reply.get("output", [])}
    return None


def read(reply: Json) -> Completion:
    if reply.get("status") == "failed":
        raise Transient("the response failed")
    message = Message("assistant", opaque=reply["output"])
    texts = []
    for item in reply["output"]:
        if item["type"] == "function_call":
            message.tool_calls.append(ToolCall(item["call_id"], item["name"], as_text(item.get("arguments"))))
        elif item["type"] == "reasoning":
            message.reasoning += "\n".join(part.get("text", "") for part in item.get("summary") or ())
        elif item["type"] == "message":
            texts.append("".join(part.get("text") or part.get("refusal") or "" for part in item["content"]))
            message.refused |= any(part.get("type") == "refusal" for part in item["content"])
    message.content = "\n\n".join(text for text in texts if text)
    if reply.get("status") == "incomplete":
        details = reply.get("incomplete_details") or {}
        if details.get("reason") == "content_filter":
            message.refused = True
        else:
            message.cut_off = True
    return read_completion(reply, message)


def read_unfinished(events: list[Json]) -> Message:
    items: dict[str, Json] = {}
    text = ""
    for event in events:
        if event.get("type") == "response.output_text.delta":
            text += event["delta"]
        elif event.get("item", {}).get("type") == "function_call":
            items[event["item"]["call_id"]] = event["item"]
    message = read({"output": list(items.values())}).message
    message.content = text
    return message
