"""A model behind HTTP, in any of the three wire formats."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from workbench.errors import clipped
from workbench.providers.base import (
    WRONG_SHAPE,
    CallProgress,
    Completion,
    Json,
    ModelRequest,
    OutputRejected,
    ProviderError,
    Transient,
    read_key,
)
from workbench.providers.failures import RateCap, classify, with_retries
from workbench.providers.http_reply import HttpReply, StreamEvent, json_or_text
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


class _JsonEvent(NamedTuple):
    seconds: float
    content: Json


class HostedProvider:
    """Sends a request in its host's wire format, retries what is worth retrying, and reads the reply."""

    def __init__(
        self, name: str, config: ProviderConfig, wire: Wire, clients: "HttpClients", cap: RateCap
    ) -> None:
        self._name = name
        self._config = config
        self._wire = wire
        self._clients = clients
        key = read_key(config.api_key_env, f"providers.{name}")
        self._url, self._headers = wire.address((config.base_url or "").rstrip("/"), key)
        self._cap = cap

    async def complete(self, request: ModelRequest, deadline: Deadline) -> Completion:
        body = self._wire.body(request, self._config)
        body["model"] = request.model
        body["stream"] = self._config.stream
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
        received = HttpReply()
        try:
            await self._clients.post(self._url, self._headers, body, self._config.timeout, received)
            return self._completion(received)
        except BaseException as error:  # A deadline arrives as a cancellation.
            self._note_progress(received, request.progress)
            if isinstance(error, OutputRejected) and request.schema:
                # Only a judge is given a schema. It is not under test, so it may try again.
                raise Transient(str(error)) from None
            raise

    def _note_progress(self, received: HttpReply, progress: CallProgress) -> None:
        progress.silent_since = received.started
        progress.said = Message("assistant")
        events = _json_events(received)
        with suppress(*WRONG_SHAPE):
            # Pings show that a host is up, and not that its model is working.
            tokens = [event for event in events if self._wire.is_token(event.content)]
            if tokens:
                progress.silent_since += tokens[-1].seconds
                progress.said = self._wire.read_unfinished([event.content for event in events])

    def _completion(self, received: HttpReply) -> Completion:
        # A host may hang up after an error event, and the event says whose fault that is.
        events = _json_events(received, raises_errors=True)
        if received.broke_off:
            raise Transient(received.broke_off)
        if not 200 <= received.status < 300:
            raise classify(received.status, json_or_text(received.text), received.headers)
        try:
            if received.events is None:
                completion = self._read(json_or_text(received.text))
            else:
                _check_whole(received.events)
                completion = self._read_stream(events)
        except WRONG_SHAPE:
            raise ProviderError(
                f"the reply is not in the {self._config.api} format: {clipped(_as_it_came(received))}. "
                "Check api and base_url"
            ) from None
        completion.call.seconds = round(received.seconds, 4)
        return completion

    def _read(self, reply: Any) -> Completion:
        _raise_any_error(reply)
        return self._wire.read(reply)

    def _read_stream(self, events: list[_JsonEvent]) -> Completion:
        reply = self._wire.assemble([event.content for event in events])
        if reply is None:
            raise Transient("the stream ended before the reply did")
        completion = self._read(reply)
        for event in events:
            if self._wire.is_token(event.content):
                completion.call.first_token_seconds = round(event.seconds, 4)
                break
        return completion


def _json_events(received: HttpReply, *, raises_errors: bool = False) -> list[_JsonEvent]:
    events = []
    for event in received.events or ():
        content = json_or_text(event.data)
        if raises_errors:
            _raise_any_error(content, event.name)
        if isinstance(content, dict):
            events.append(_JsonEvent(event.seconds, content))
    return events


def _check_whole(events: list[StreamEvent]) -> None:
    for event in events:
        if event.data.startswith("{") and not event.data.rstrip().endswith("}"):
            raise Transient("the stream held a broken event")


def _as_it_came(received: HttpReply) -> str:
    if received.events is None:
        return received.text or "None"
    return str([tuple(event) for event in received.events])


def _raise_any_error(reply: Any, event_name: str = "") -> None:
    """HTTP 200 can still be a failure."""
    holds_error = isinstance(reply, dict) and (reply.get("error") or reply.get("type") == "error")
    if event_name == "error" or holds_error:
        raise classify(200, reply, {})
