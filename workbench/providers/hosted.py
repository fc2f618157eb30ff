"""A model behind HTTP, in any of the three wire formats."""

import json
from typing import TYPE_CHECKING, Any, Protocol

from workbench.errors import clipped
from workbench.providers.base import Completion, Json, ModelRequest, ProviderError, Transient, read_key
from workbench.providers.failures import RateCap, classify, with_retries
from workbench.records.config import ProviderConfig
from workbench.usercode.deadline import Deadline

if TYPE_CHECKING:
    from workbench.providers.http import Exchange, HttpClients


class Wire(Protocol):
    """What a module must have to be a wire format."""

    def address(self, base_url: str, key: str | None) -> tuple[str, dict[str, str]]: ...

    def body(self, request: ModelRequest, config: ProviderConfig) -> Json: ...

    def is_token(self, event: Json) -> bool: ...

    def assemble(self, events: list[Json]) -> Json | None:
        """A stream as the reply that it would have been unstreamed; None if it has no terminal event."""

    def read(self, reply: Json) -> Completion: ...


class HostedProvider:
    def __init__(self, name: str, config: ProviderConfig, wire: Wire, clients: "HttpClients") -> None:
        self._name, self._config, self._wire, self._clients = name, config, wire, clients
        key = read_key(config.api_key_env, f"providers.{name}")
        self._url, self._headers = wire.address((config.base_url or "").rstrip("/"), key)
        self._cap = RateCap(config.requests_per_minute)

    async def complete(self, request: ModelRequest, deadline: Deadline) -> Completion:
        body = self._wire.body(request, self._config) | {
            "model": request.model,
            "stream": self._config.stream,
        }
        if request.settings.temperature is not None:
            body["temperature"] = request.settings.temperature
        text = json.dumps(body | request.settings.params, ensure_ascii=False, default=str)
        try:
            return await with_retries(lambda: self._attempt(text), self._config.retries, self._cap, deadline)
        except ProviderError as error:
            raise type(error)(f"provider {self._name}: {error}") from None

    async def _attempt(self, body: str) -> Completion:
        exchange = await self._clients.post(self._url, self._headers, body, self._config.timeout)
        if exchange.broke_off:
            raise Transient(exchange.broke_off)
        if not 200 <= exchange.status < 300:
            raise classify(exchange.status, _parse(exchange.text), exchange.headers)
        try:
            completion = self._read(exchange)
        except (KeyError, IndexError, TypeError, AttributeError, ValueError):
            sample = exchange.text or str(exchange.events)
            raise ProviderError(
                f"the reply is not in the {self._config.api} format: {clipped(sample)}. "
                f"Check api and base_url"
            ) from None
        completion.call.seconds = round(exchange.seconds, 4)
        return completion

    def _read(self, exchange: "Exchange") -> Completion:
        if exchange.events is None:
            return self._wire.read(_checked(_parse(exchange.text)))
        parsed = ((seconds, name, _parse(data)) for seconds, name, data in exchange.events)
        events = [
            (seconds, _checked(e, name))
            for seconds, name, e in parsed
            if isinstance(e, dict) or name == "error"
        ]
        if any(data.startswith("{") and not data.rstrip().endswith("}") for _, _, data in exchange.events):
            raise Transient("the stream held a broken event")
        reply = self._wire.assemble([event for _, event in events])
        if reply is None:
            raise Transient("the stream ended before the reply did")
        completion = self._wire.read(_checked(reply))
        first = (round(seconds, 4) for seconds, event in events if self._wire.is_token(event))
        completion.call.first_token_seconds = next(first, None)
        return completion


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _checked(reply: Any, event_name: str = "") -> Json:
    """HTTP 200 can still be a failure."""
    if event_name == "error" or reply.get("error") or reply.get("type") == "error":
        raise classify(200, reply, {})
    return dict(reply)
