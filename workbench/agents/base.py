"""The agent seam, and the request and reply that python, command and http agents share."""

import json
from dataclasses import dataclass, field
from typing import Any, Protocol

from workbench.providers.base import amount, read_usage
from workbench.records.trace import Message
from workbench.records.trial import Call, known_sum
from workbench.usercode.deadline import Deadline


class AgentFault(Exception):
    """The agent's own fault, which fails the trial."""


@dataclass
class Conversation:
    """Filled in as it goes, so that a trial that dies keeps what it had. It never holds the criteria."""

    scenario: str
    trial: int
    fixtures: dict[str, str | None]
    seeds: dict[str, int]
    deadline: Deadline
    messages: list[Message] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    tool_seconds: float | None = 0.0
    reported_cost: float | None = 0.0
    served_model: str | None = None
    retries: int = 0

    def request(self) -> dict[str, Any]:
        return {
            "scenario": self.scenario,
            "trial": self.trial,
            "messages": [message.to_chat() for message in self.messages],
            "fixtures": self.fixtures,
        } | ({"seeds": self.seeds} if self.seeds else {})

    def take_text(self, text: str) -> None:
        """Text is the answer itself, unless it is a JSON object with "messages"."""
        try:
            value = json.loads(text) if text.lstrip().startswith("{") else None
        except (ValueError, RecursionError):
            value = None
        self.take_reply(value if isinstance(value, dict) and "messages" in value else text.strip())

    def take_reply(self, value: Any) -> None:
        reply = (
            {"messages": [{"role": "assistant", "content": value}]}
            if isinstance(value, str | None)
            else value
        )
        if not isinstance(reply, dict) or not isinstance(reply.get("messages"), list):
            raise AgentFault(
                f'it must answer with text or {{"messages": […]}}, and gave a {type(value).__name__}'
            )
        try:
            messages = [Message.from_chat(raw) for raw in reply["messages"]]
        except ValueError as error:
            raise AgentFault(f"its messages are not in OpenAI's chat shape: {error}") from None
        if any("[tool_use]" in message.content.split("\n") for message in messages):
            raise AgentFault(
                'its messages have tool_use blocks. Give tool calls in OpenAI\'s shape, as "tool_calls"'
            )
        said = [(message.role, message.content) for message in self.messages if message.role != "system"]
        spoken = [at for at, message in enumerate(messages) if message.role != "system"][: len(said)]
        if [(messages[at].role, messages[at].content) for at in spoken] == said:
            # Frameworks often return the whole history, with or without a system prompt of their own.
            known = {message.content for message in self.messages}
            own = [m for m in messages[: spoken[-1]] if m.role == "system" and m.content not in known]
            self.messages[:0] = own
            messages = messages[spoken[-1] + 1 :]
        self.messages += messages
        timed = reply.get("calls")
        self.calls += map(_call, timed) if isinstance(timed, list) and timed else [_call(reply.get("usage"))]
        self.tool_seconds = known_sum([self.tool_seconds, amount(reply.get("tool_seconds"))])
        self.reported_cost = known_sum([self.reported_cost, amount(reply.get("cost"))])


class Agent(Protocol):
    async def respond(self, conversation: Conversation) -> None:
        """Add the answer to the user's last turn. Raises AgentFault, TimeoutError or ProviderError."""


def _call(raw: Any) -> Call:
    call = read_usage(raw)
    if isinstance(raw, dict):
        call.seconds, call.first_token_seconds = (
            amount(raw.get("seconds")),
            amount(raw.get("first_token_seconds")),
        )
    return call
