"""What the relay saw. Every time here is from `time.monotonic`."""

import time
from dataclasses import dataclass, field

from workbench.providers.base import ProviderError
from workbench.records.trace import Message
from workbench.records.trial import Call


@dataclass
class RecordedCall:
    """One request to a model, and what came of it."""

    provider: str
    asked: list[Message] = field(default_factory=list)
    """The request's whole conversation, with one message for each tool result."""
    asked_model: str | None = None
    tools: dict[str, str] = field(default_factory=dict)
    """The description of each tool on offer, by its name."""
    continues: str | None = None
    """The `response_id` of the call whose conversation the host puts before `asked`."""
    response_id: str | None = None
    reply: Message | None = None
    """What arrived, also of a stream that broke off or is still running."""
    call: Call = field(default_factory=Call)
    served_model: str | None = None
    failure: ProviderError | None = None
    unreadable: str = ""
    """Why the record lacks some of a call that may have succeeded."""
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    silent_since: float = field(default_factory=time.monotonic)
    """When the request was sent on, or the model last wrote something."""
    host_results: list[Message] = field(default_factory=list)
    """The results of those calls in `reply` that the host ran itself, such as a web search."""
    abandoned: bool = False
    """The agent hung up, or its channel was closed, before the reply was whole."""
    held_seconds: float = 0.0
    """How long `requests_per_minute` holds it back after `started`. That is not the agent's time."""


@dataclass(frozen=True)
class Outage:
    """A provider's failure at an endpoint that is not recorded, such as embeddings."""

    provider: str
    path: str
    failure: ProviderError
    ended: float
