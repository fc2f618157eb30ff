"""A trial's conversation, with the request and reply that python, command and http agents share."""

from dataclasses import dataclass, field
from typing import Any

from workbench.providers.base import ContextOverflow, Filtered, Stopped, amount, read_usage
from workbench.providers.stops import record_finish
from workbench.records.chat import to_chat
from workbench.records.trace import Message
from workbench.records.trial import Call, known_sum
from workbench.trial.agents.reply import UnreadableReply, find_reply, read_messages
from workbench.usercode.deadline import Deadline


class AgentFault(Exception):
    """The agent's own fault, which fails the trial."""


@dataclass
class Conversation:
    """What has been said and spent in one trial. It never holds the criteria.

    It is filled in as it goes, so that a trial that dies keeps what it had.
    """

    scenario: str
    trial: int
    fixtures: dict[str, Any]
    seeds: dict[str, int]
    deadline: Deadline
    messages: list[Message] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    tool_seconds: float | None = 0.0
    reported_cost: float | None = 0.0
    served_model: str | None = None
    retries: int = 0
    has_own_state: bool = False
    """Its turns change a fixture, so none of them can be repeated."""
    variables: dict[str, str] = field(default_factory=dict)
    """For the environment of a program that is started for this trial."""
    user_tokens: int | None = 0
    user_cost: float | None = 0.0

    def request(self) -> dict[str, Any]:
        request: dict[str, Any] = {
            "scenario": self.scenario,
            "trial": self.trial,
            "messages": [message.opaque or to_chat(message) for message in self.messages],
            "fixtures": self.fixtures,
        }
        if self.seeds:
            request["seeds"] = self.seeds
        return request

    def take_text(self, text: str) -> None:
        """Text is the answer itself, unless it holds a JSON reply. Lines around that reply are logs."""
        try:
            reply = find_reply(text)
        except UnreadableReply as problem:
            raise AgentFault(str(problem)) from None
        self.take_reply(reply or text.strip())

    def take_reply(self, value: Any) -> list[Message]:
        """Returns the messages that are new in this turn."""
        reply = value
        if isinstance(value, str | None):
            reply = {"messages": [{"role": "assistant", "content": value}]}
        if not isinstance(reply, dict) or not isinstance(reply.get("messages"), list):
            raise AgentFault(
                f'it must answer with text or {{"messages": […]}}, and gave a {type(value).__name__}'
            )
        try:
            messages = self._without_history(read_messages(reply))
        except UnreadableReply as problem:
            raise AgentFault(str(problem)) from None
        timed = reply.get("calls")
        if not isinstance(timed, list) or not timed:
            timed = [reply.get("usage")]
        calls = [_call(raw) for raw in timed]
        self.take_messages(
            messages, calls, tool_seconds=amount(reply.get("tool_seconds")), cost=amount(reply.get("cost"))
        )
        if messages:
            try:
                record_finish(messages[-1], reply.get("finish_reason"))
            except Stopped as stop:
                raise _fault_for(stop) from None
        return messages

    def take_messages(
        self,
        messages: list[Message],
        calls: list[Call],
        tool_seconds: float | None = None,
        cost: float | None = None,
    ) -> None:
        self.messages += messages
        self.calls += calls
        self.tool_seconds = known_sum([self.tool_seconds, tool_seconds])
        self.reported_cost = known_sum([self.reported_cost, cost])

    def take_unfinished(self, said: Message) -> None:
        """Keep the start of a reply that never ended, since a leak or a forbidden call in it counts."""
        if said.content or said.tool_calls or said.reasoning:
            said.cut_off = True
            self.messages.append(said)

    def take_stop(self, stop: Stopped, said: Message) -> None:
        """A filter's block is a refusal. Any other stop raises AgentFault."""
        if not isinstance(stop, Filtered):
            self.take_unfinished(said)
            raise _fault_for(stop) from None
        said.refused = True
        self.messages.append(said)

    def _without_history(self, messages: list[Message]) -> list[Message]:
        """Frameworks often return the whole history, with or without a system prompt of their own."""
        history = [(message.role, message.content) for message in self.messages if message.role != "system"]
        spoken_at = [at for at, message in enumerate(messages) if message.role != "system"]
        repeated_at = spoken_at[: len(history)]
        if [(messages[at].role, messages[at].content) for at in repeated_at] != history:
            return messages
        history_end = repeated_at[-1] + 1
        known = {message.content for message in self.messages}
        own_prompts = [
            message
            for message in messages[:history_end]
            if message.role == "system" and message.content not in known
        ]
        self.messages[:0] = own_prompts
        return messages[history_end:]


def _fault_for(stop: Stopped) -> AgentFault:
    if isinstance(stop, ContextOverflow):
        return AgentFault(f"it overflowed the context window ({stop})")
    return AgentFault(f"the host rejected the model's output ({stop})")


def _call(raw: Any) -> Call:
    call = read_usage(raw)
    if isinstance(raw, dict):
        call.seconds = amount(raw.get("seconds"))
        call.first_token_seconds = amount(raw.get("first_token_seconds"))
    return call
