"""The providers in use, so that agents and judges share connections and rate caps."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.providers import anthropic, openai_chat, openai_responses
from workbench.providers.base import Provider
from workbench.providers.hosted import HostedProvider, Wire
from workbench.providers.python import PythonProvider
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
    def __init__(self, functions: UserFunctions, secrets: Sequence[str]) -> None:
        self._functions, self._secrets = functions, secrets
        self._open: dict[tuple[str, ProviderConfig, Path | None], Provider] = {}

    @cached_property
    def clients(self) -> "HttpClients":
        from workbench.providers.http import HttpClients  # httpx is slow to import, and many runs need none

        return HttpClients(self._secrets)

    async def get(self, name: str, config: ProviderConfig, root: Path) -> Provider:
        key = (name, config, root if config.api == "python" else None)
        if key not in self._open:
            if config.api == "python":
                function = self._functions.get(config.entry or "", root)
                await function.start()
                self._open[key] = PythonProvider(name, config, function)
            else:
                self._open[key] = HostedProvider(name, config, WIRES[config.api], self.clients)
        return self._open[key]

    async def aclose(self) -> None:
        if "clients" in self.__dict__:
            await self.clients.aclose()
