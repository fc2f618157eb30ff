"""The providers in use, so that agents and judges share connections and rate caps."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.providers import anthropic, openai_chat, openai_responses
from workbench.providers.base import Provider
from workbench.providers.failures import RateCap
from workbench.providers.hosted import HostedProvider
from workbench.providers.python import PythonProvider
from workbench.providers.wire import Wire
from workbench.records.config import ProviderConfig
from workbench.usercode.function import UserFunctions

if TYPE_CHECKING:
    from workbench.providers.http import HttpClients

WIRES: dict[str, Wire] = {
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
    "anthropic": anthropic,
}


class Providers:
    """Opens each provider on first use, and keeps it open."""

    def __init__(self, functions: UserFunctions) -> None:
        self._functions = functions
        self._open: dict[tuple[str, ProviderConfig, Path | None], Provider] = {}
        self._caps: dict[tuple[str, float | None], RateCap] = {}

    @cached_property
    def clients(self) -> "HttpClients":
        from workbench.providers.http import HttpClients  # httpx is slow to import, and many runs need none

        return HttpClients()

    async def get(self, name: str, config: ProviderConfig, root: Path) -> Provider:
        key = (name, config, root if config.api == "python" else None)
        if key not in self._open:
            # The cap belongs to the name. Callers that race here share it, as do the arms of a paired run.
            rate = config.requests_per_minute
            cap = self._caps.setdefault((name, rate), RateCap(rate))
            if config.api == "python":
                function = self._functions.get(config.entry or "", root)
                await function.start()
                self._open[key] = PythonProvider(name, config, function, cap)
            else:
                self._open[key] = HostedProvider(
                    name, config, wire=WIRES[config.api], clients=self.clients, cap=cap
                )
        return self._open[key]

    async def aclose(self) -> None:
        if "clients" in self.__dict__:
            await self.clients.aclose()
