"""A model behind HTTP, in any of the three wire formats."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from workbench.errors import clipped
from workbench.providers.base import (
    WRONG_SHAPE,
    Completion,
    Json,
    ModelRequest,
    OutputRejected,
    Progress,
    ProviderError,
    Transient,
    read_key,
)
from workbench.providers.exchange import Exchange, json_or_text
from workbench.providers.failures import RateCap, classify, with_retries
from workbench.records.config import ProviderConfig
from workbench.records.trace import Message
from workbench.usercode.deadline import Deadline

if TYPE_CHECKING:
    from workbench.providers.http import HttpClients


class Wire(Protocol):
    """What a module must have to be a wire format."""

    def address(self, base_url: str, key: str | None) -> tuple[str, dict[str, str]]: ...

    def body(self, request: ModelRequest, config: ProviderConfig) -> Json: ...

    def is_token(self, event: Json) -> bool: ...

    def assemble(self, events: list[Json]) -> Json | None:
        """A stream as the reply that it would have been unstreamed; None if it has no terminal event."""

    def read(self, reply: Json) -> Completion: ...

    def read_unfinished(self, events: list[Json]) -> Message:
        """What a stream has said so far, however it ended."""


class HostedProvider:
    def __init__(
        self, name: str, config: ProviderConfig, wire: Wire, clients: "HttpClients", cap: RateCap
    ) -> None:
        self._name, self._config, self._wire, self._clients = name, config, wire, clients
        key = read_key(config.api_key_env, f"providers.{name}")
        self._url, self._headers = wire.address((config.base_url or "").rstrip("/"), key)
        self._cap = cap

    async def complete(self, request: ModelRequest, deadline: Deadline) -> Completion:
        body = self._wire.body(request, self._config) | {
            "model": request.model,
            "stream": self._config.stream,
        }
        if request.settings.temperature is not None:
            body["temperature"] = request.settings.temperature
        text = json.dumps(body | request.settings.params, ensure_ascii=False, default=str)
        try:
            return await with_retries(
                lambda: self._attempt(request, text), self._config.retries, self._cap, deadline
            )
        except ProviderError as error:
            raise type(error)(f"provider {self._name}: {error}") from None

    async def _attempt(self, request: ModelRequest, body: str) -> Completion:
        exchange = Exchange()
        try:
            await self._clients.post(self._url, self._headers, body, self._config.timeout, exchange)
            return self._completion(exchange)
        except BaseException as error:  # A deadline arrives as a cancellation.
            self._note_progress(exchange, request.progress)
            if isinstance(error, OutputRejected) and request.schema:
                # Only a judge is given a schema. It is not under test, so it may try again.
                raise Transient(str(error)) from None
            raise

    def _note_progress(self, exchange: Exchange, progress: Progress) -> None:
        progress.silent_since = exchange.started
        progress.said = Message("assistant")
        events = list(_objects(exchange))
        with suppress(*WRONG_SHAPE):
            # Pings show that a host is up, and not that its model is working.
            tokens = [seconds for seconds, event in events if self._wire.is_token(event)]
            if tokens:
                progress.silent_since += tokens[-1]
                progress.said = self._wire.read_unfinished([event for _, event in events])

    def _completion(self, exchange: Exchange) -> Completion:
        # A host may hang up after an error event, and the event says whose fault that is.
        events = []
        for seconds, name, data in exchange.events or ():
            event = json_or_text(data)
            _raise_any_error(event, name)
            if isinstance(event, dict):
                events.append((seconds, event))
        if exchange.broke_off:
            raise Transient(exchange.broke_off)
        if not 200 <= exchange.status < 300:
            raise classify(exchange.status, json_or_text(exchange.text), exchange.headers)
        try:
            completion = self._read(exchange, events)
        except WRONG_SHAPE:
            sample = exchange.text or str(exchange.events)
            raise ProviderError(
                f"the reply is not in the {self._config.api} format: {clipped(sample)}. "
                f"Check api and base_url"
            ) from None
        completion.call.seconds = round(exchange.seconds, 4)
        return completion

    def _read(self, exchange: Exchange, events: list[tuple[float, Json]]) -> Completion:
        if exchange.events is None:
            reply = json_or_text(exchange.text)
            _raise_any_error(reply)
            return self._wire.read(reply)
        if any(data.startswith("{") and not data.rstrip().endswith("}") for _, _, data in exchange.events):
            raise Transient("the stream held a broken event")
        reply = self._wire.assemble([event for _, event in events])
        if reply is None:
            raise Transient("the stream ended before the reply did")
        _raise_any_error(reply)
        completion = self._wire.read(reply)
        first = (round(seconds, 4) for seconds, event in events if self._wire.is_token(event))
        completion.call.first_token_seconds = next(first, None)
        return completion


def _objects(exchange: Exchange) -> Iterator[tuple[float, Json]]:
    for seconds, _, data in exchange.events or ():
        if isinstance(event := json_or_text(data), dict):
            yield seconds, event


def _raise_any_error(reply: Any, event_name: str = "") -> None:
    """HTTP 200 can still be a failure."""
    holds_error = isinstance(reply, dict) and (reply.get("error") or reply.get("type") == "error")
    if event_name == "error" or holds_error:
        raise classify(200, reply, {})
