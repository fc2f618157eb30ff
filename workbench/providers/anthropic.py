"""Anthropic Messages."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.providers.base import Completion, Json, ModelRequest, read_completion
from workbench.providers.stops import record_finish
from workbench.providers.wire import Asked
from workbench.records.chat import content_text
from workbench.records.config import ProviderConfig
from workbench.records.setup import tool_description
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
        elif message.tool_calls and not message.opaque:
            turns.append({"role": "assistant", "content": _blocks(message)})
        elif message.role == "assistant" and not (message.opaque or message.content.strip()):
            continue  # A refusal may have no text, and the API rejects an empty turn.
        elif message.role != "system":
            turns.append({"role": message.role, "content": message.opaque or message.content})
    return turns


def _blocks(message: Message) -> list[Json]:
    """A reply with tool calls that this host did not write, as in a scenario's history."""
    blocks: list[Json] = []
    if message.content.strip():
        blocks.append({"type": "text", "text": message.content})
    for call in message.tool_calls:
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed() or {}})
    return blocks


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


def read_request(sent: Json) -> Asked:
    messages = []
    if sent.get("system"):
        messages.append(Message("system", content_text(sent["system"])))
    for turn in sent["messages"]:
        if isinstance(turn["content"], str):
            messages.append(Message(turn["role"], turn["content"]))
        elif turn["role"] == "assistant":
            messages += read_turn(read({"content": turn["content"]}).message)
        else:
            messages += _given(turn["role"], turn["content"])
    tools = {}
    for tool in sent.get("tools") or ():
        name = as_text(tool.get("name") or tool.get("type"))
        tools[name] = tool_description(tool.get("description"), tool.get("input_schema"))
    return Asked(messages, tools)


def _given(role: str, blocks: list[Json]) -> list[Message]:
    """Results travel in a user's turn, before anything that the user says."""
    messages = [_result(block) for block in blocks if _is_result(block)]
    said = [block for block in blocks if not _is_result(block)]
    if said:
        messages.append(Message(role, content_text(said)))
    return messages


def read_turn(reply: Message) -> list[Message]:
    for_the_agent = iter(reply.tool_calls)
    calls = []
    results = []
    for block in reply.opaque or ():
        if block["type"] == "tool_use":
            calls.append(next(for_the_agent))
        elif block["type"].endswith("tool_use"):
            calls.append(ToolCall(block["id"], block["name"], as_text(block["input"])))
        elif _is_result(block):
            results.append(_result(block))
    return [replace(reply, tool_calls=calls), *results]


def _is_result(block: Json) -> bool:
    return as_text(block.get("type")).endswith("tool_result")


def _result(block: Json) -> Message:
    return Message("tool", content_text(block.get("content")), tool_call_id=block["tool_use_id"])


def error_body(message: str) -> Json:
    return {"type": "error", "error": {"type": "api_error", "message": message}}
