"""A model behind HTTP, in any of the three wire formats."""

import json
from typing import TYPE_CHECKING

from workbench.providers.base import (
    Completion,
    ModelRequest,
    OutputRejected,
    ProviderError,
    Transient,
    read_key,
)
from workbench.providers.failures import RateCap, with_retries
from workbench.providers.http_reply import HttpReply
from workbench.providers.reading import WrongFormat, note_progress, read_reply
from workbench.providers.wire import Wire
from workbench.records.config import ProviderConfig
from workbench.usercode.deadline import Deadline

if TYPE_CHECKING:
    from workbench.providers.http import HttpClients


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
        base_url, mark, query = (config.base_url or "").partition("?")
        url, self._headers = wire.address(base_url.rstrip("/"), key)
        self._url = url + mark + query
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
            note_progress(self._wire, received, request.progress)
            if isinstance(error, OutputRejected) and request.schema:
                # Only a judge is given a schema. It is not under test, so it may try again.
                raise Transient(str(error)) from None
            raise

    def _completion(self, received: HttpReply) -> Completion:
        try:
            return read_reply(self._wire, received)
        except WrongFormat as sent:
            raise ProviderError(
                f"the reply is not in the {self._config.api} format: {sent}. Check api and base_url"
            ) from None
