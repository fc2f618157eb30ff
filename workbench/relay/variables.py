"""The environment variables that lead an agent's clients to the relay."""

import os
from collections.abc import Mapping

from workbench.records.config import ProviderConfig

HOST = "127.0.0.1"
# The first is the official SDK's. LangChain and LiteLLM prefer the others, so a user's own would win.
_OPENAI = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
_ANTHROPIC = ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE")
_NAMES = {"openai-chat": _OPENAI, "openai-responses": _OPENAI, "anthropic": _ANTHROPIC}


def variables_for(providers: Mapping[str, ProviderConfig], base_urls: Mapping[str, str]) -> dict[str, str]:
    variables = {
        "NO_PROXY": _with_the_relay(os.environ.get("NO_PROXY") or os.environ.get("no_proxy")),
        "no_proxy": _with_the_relay(os.environ.get("no_proxy") or os.environ.get("NO_PROXY")),
    }
    for provider, config in providers.items():
        for name in _NAMES[config.api]:
            variables.setdefault(name, base_urls[provider])
    return variables


def _with_the_relay(exempt: str | None) -> str:
    if not exempt:
        return HOST
    # Some clients take * for every host only when it stands alone.
    if exempt == "*" or HOST in exempt.split(","):
        return exempt
    return f"{exempt},{HOST}"
