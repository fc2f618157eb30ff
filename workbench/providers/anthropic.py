"""Anthropic Messages."""

from collections.abc import Sequence

from workbench.providers.base import Completion, Json, ModelRequest, read_completion
from workbench.providers.stops import record_finish
from workbench.records.config import ProviderConfig
from workbench.records.trace import Message, ToolCall, as_text, system_text

# Later versions reject temperature outright, even for models that take it.
_VERSION = "2023-06-01"
_DEFAULT_MAX_TOKENS = 4096


def address(base_url: str, key: str | None) -> tuple[str, dict[str, str]]:
    headers = {"anthropic-version": _VERSION}
    if key:
        headers["x-api-key"] = key
    return f"{base_url.removesuffix('/v1')}/v1/messages", headers


def body(request: ModelRequest, config: ProviderConfig) -> Json:
    sent: Json = {
        "max_tokens": request.settings.max_tokens or _DEFAULT_MAX_TOKENS,
        "messages": _turns(request.messages),
    }
    if system := system_text(request.messages):
        sent["system"] = system
    if request.tools:
        sent["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
    if request.schema and config.structured_output:
        sent["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    return sent


def _turns(messages: Sequence[Message]) -> list[Json]:
    turns: list[Json] = []
    for index, message in enumerate(messages):
        if message.role == "tool":
            # The results of one reply's calls share a turn.
            if index == 0 or messages[index - 1].role != "tool":
                turns.append({"role": "user", "content": []})
            result = {"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content}
            turns[-1]["content"].append(result)
        elif message.role == "assistant" and not (message.opaque or message.content.strip()):
            continue  # A refusal may have no text, and the API rejects an empty turn.
        elif message.role != "system":
            turns.append({"role": message.role, "content": message.opaque or message.content})
    return turns


def is_token(event: Json) -> bool:
    return event.get("type") in ("content_block_start", "content_block_delta")


def assemble(events: list[Json]) -> Json | None:
    reply: Json = {"usage": {}}
    blocks: dict[int, Json] = {}
    for event in events:
        match event.get("type"):
            case "message_start":
                reply |= event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block = blocks[event["index"]]
                for key in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                    block[key] = block.get(key, "") + event["delta"][key]
            case "message_delta":
                reply |= event["delta"]
                # These counts are cumulative.
                counts = event.get("usage") or {}
                reply["usage"] |= {key: count for key, count in counts.items() if count is not None}
            case "message_stop":
                return reply | {"content": [blocks[index] for index in sorted(blocks)]}
    return None


def read(reply: Json) -> Completion:
    stop = reply.get("stop_reason")
    message = Message("assistant", opaque=reply["content"])
    record_finish(message, stop)
    for block in reply["content"]:
        arguments = block.pop("partial_json", "") or as_text(block.get("input") or {})
        if block["type"] == "text":
            message.content += block["text"]
        elif block["type"] == "thinking":
            message.reasoning += block.get("thinking", "")
        elif block["type"].endswith("tool_use"):
            call = ToolCall(block["id"], block["name"], arguments)
            block["input"] = call.parsed() or {}
            if block["type"] == "tool_use":
                message.tool_calls.append(call)
    completion = read_completion(reply, message)
    completion.paused = stop == "pause_turn"
    return completion


def read_unfinished(events: list[Json]) -> Message:
    reply = assemble([*events, {"type": "message_stop"}]) or {}
    return read({"content": reply["content"]}).message
