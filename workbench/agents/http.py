"""An agent behind a URL, answering plainly or in server-sent events."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from workbench.agents.base import AgentFault, Conversation
from workbench.errors import clipped
from workbench.providers import openai_chat
from workbench.providers.base import Transient
from workbench.providers.failures import RateCap, classify, with_retries
from workbench.records.trace import Message, as_text

if TYPE_CHECKING:
    from workbench.providers.http import Exchange, HttpClients

_RETRIES = 3
_CRASHED = 500


class HttpAgent:
    def __init__(self, url: str, key: str | None, clients: "HttpClients") -> None:
        self._url, self._clients = url, clients
        # A reused connection that the server has just closed would look like the agent dying.
        self._headers = {"connection": "close"} | ({"authorization": f"Bearer {key}"} if key else {})

    async def respond(self, conversation: Conversation) -> None:
        body = json.dumps(conversation.request())
        was_sent = False

        async def send() -> "Exchange":
            nonlocal was_sent
            if was_sent:
                conversation.retries += 1
            was_sent = True
            return await self._post(body)

        async with conversation.deadline.enforced():
            exchange = await with_retries(send, _RETRIES, RateCap(), conversation.deadline)
        if exchange.events is not None:
            _take_stream(conversation, exchange)
        elif exchange.broke_off:
            raise AgentFault(exchange.broke_off)
        else:
            conversation.take_text(exchange.text)

    async def _post(self, body: str) -> "Exchange":
        exchange = await self._clients.post(self._url, self._headers, body, None)
        if exchange.status == _CRASHED:
            raise AgentFault(f"it answered HTTP 500: {clipped(exchange.text)}")
        if exchange.status >= 300:
            raise classify(exchange.status, exchange.text, exchange.headers)
        return exchange


def _take_stream(conversation: Conversation, exchange: "Exchange") -> None:
    text, chunks, ended, fault = "", [], False, exchange.broke_off
    for _, name, data in exchange.events or ():
        event = _object_in(data)
        if name == "error" or event.get("error"):
            fault = f"its stream sent an error: {clipped(data)}"
        elif "messages" in event and not fault:
            conversation.take_reply(event)
            return
        elif data == "[DONE]" or name == "done":
            ended = True
        elif "choices" in event:
            chunks.append(event)
        elif name != "ping":
            text += as_text(event.get("delta", event.get("text", event.get("content")))) if event else data
    if chunks:
        try:
            reply = openai_chat.assemble([*chunks, {"choices": [{"finish_reason": "stop"}]}])
            text += openai_chat.read(reply or {}).message.content
            ended |= openai_chat.assemble(chunks) is not None
        except (KeyError, TypeError, AttributeError, ValueError, Transient):
            fault = "its stream's chunks are not in OpenAI's chat shape"
    if fault or not ended:
        conversation.messages.append(Message("assistant", text, cut_off=True))
        raise AgentFault(f"its stream died: {fault or 'it closed without [DONE] or a final messages event'}")
    conversation.take_reply(text)


def _object_in(data: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(data), dict):
            return event
    return {}
