"""How an agent was set up, and what a scenario expects of it. These explain a verdict, and decide none."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.records.trace import as_text

_SECRET_NAME = re.compile(r"(?i)key|secret|passw|credential|auth|bearer|cookie|token|header|signature|env")
_COUNT_NAME = re.compile(r"(?i)tokens$")
_NOT_STORED = "(not stored)"


@dataclass(slots=True)
class AgentSetup:
    settings: dict[str, str] = field(default_factory=dict)
    prompt: str | None = None
    """The one that it was configured with. An agent that brings its own shows it only in its traces."""
    tools: dict[str, str] = field(default_factory=dict)
    """By name, the description of each tool that its model was seen to be offered."""


@dataclass(slots=True)
class ExpectedAction:
    """A tool call that a right trial makes."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    """Those that must have these values. The call may have others."""


def flat_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Each under a dotted name. A manifest goes into git, so whatever may hold a secret is left out."""
    flat = {}
    for name, value in settings.items():
        if value is None:
            continue
        is_a_count = isinstance(value, int) and _COUNT_NAME.search(name)
        if _SECRET_NAME.search(name) and not is_a_count:
            flat[prefix + name] = _NOT_STORED
        elif isinstance(value, Mapping):
            flat |= flat_settings(value, f"{prefix}{name}.")
        elif isinstance(value, list | tuple):
            flat[prefix + name] = f"a list of {len(value)} {_NOT_STORED}"
        elif "://" in as_text(value):
            flat[prefix + name] = f"an address {_NOT_STORED}"
        else:
            flat[prefix + name] = as_text(value)
    return flat


def tool_description(description: Any, parameters: Any) -> str:
    """With its parameters, whose own descriptions the model reads too."""
    if not parameters:
        return as_text(description)
    return f"{as_text(description)}\nParameters: {as_text(parameters)}".lstrip("\n")
