"""The provider seam."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from workbench.errors import WorkbenchError
from workbench.records.config import ModelSettings
from workbench.records.trace import Message
from workbench.records.trial import Call
from workbench.usercode.deadline import Deadline

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class ModelRequest:
    model: str
    settings: ModelSettings
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: Json | None = None


@dataclass
class Completion:
    message: Message
    call: Call
    served_model: str | None = None
    paused: bool = False
    """The model wants its reply sent back so that it can go on."""


class Provider(Protocol):
    async def complete(self, request: ModelRequest, deadline: Deadline) -> Completion:
        """Raises ProviderError."""


class ProviderError(Exception):
    """A fault around the agent: the trial is errored, and `resume` redoes it."""


class Transient(ProviderError):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class AccessLost(ProviderError):
    """A bad key or spent quota. Every later call would fail too, so the run stops."""


def has_key(variable: str | None) -> bool:
    return variable is None or bool(os.environ.get(variable, "").strip())


def read_key(variable: str | None, place: str) -> str | None:
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key or not (key.isascii() and key.isprintable()):
        problem = "holds characters that no key has" if key else "is not set"
        raise WorkbenchError(
            f"workbench.toml, {place}: the environment variable {variable} {problem}. Export the key."
        )
    return key


def whole_number(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None


def amount(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None


def read_usage(usage: Any) -> Call:
    """Token counts as either OpenAI API names them; its totals already hold cached and reasoning tokens."""
    if not isinstance(usage, dict):
        return Call()

    def detail(name: str, *groups: str) -> int:
        found = (group.get(name) for key in groups if isinstance(group := usage.get(key), dict))
        return whole_number(next(found, usage.get(name))) or 0

    taken = whole_number(usage.get("prompt_tokens", usage.get("input_tokens")))
    given = whole_number(usage.get("completion_tokens", usage.get("output_tokens")))
    total = whole_number(usage.get("total_tokens"))
    reasoning = detail("reasoning_tokens", "completion_tokens_details", "output_tokens_details")
    if taken is not None and given is not None and total is not None and total > taken + given:
        # Gemini leaves thinking out of the completion count, and only the total shows it.
        reasoning, given = max(reasoning, total - taken - given), total - taken
    return Call(
        input_tokens=taken,
        output_tokens=given,
        cached_tokens=detail("cached_tokens", "prompt_tokens_details", "input_tokens_details"),
        reasoning_tokens=reasoning,
    )
