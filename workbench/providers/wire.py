"""What a wire format is. The relay reads the requests that a model agent writes, and both read replies."""

from dataclasses import dataclass
from typing import Protocol

from workbench.providers.base import Completion, Json, ModelRequest
from workbench.records.config import ProviderConfig
from workbench.records.trace import Message


@dataclass
class Asked:
    """A request that some other program wrote."""

    messages: list[Message]
    tools: dict[str, str]
    """Each one's description, by its name."""
    continues: str | None = None
    """The id of the reply whose conversation the host is to put before these messages."""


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

    def read_request(self, sent: Json) -> Asked: ...

    def read_turn(self, reply: Message) -> list[Message]:
        """A reply with the calls to built-in tools too, then the result of each that the host ran itself."""

    def error_body(self, message: str) -> Json: ...
