"""A trace as the steps that a person reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from workbench.records.trace import PERSONA, SIDE_CALL, Message, Trace


@dataclass(frozen=True)
class Step:
    """One thing that happened in a trace: a message, some reasoning, a tool call or its result.

    An end state is read in steps too: a fixture, each change to it, and a note where one side has none.
    """

    kind: Literal["message", "reasoning", "call", "result", "fixture", "change", "note"]
    title: str
    text: str
    identity: str
    """Equal for two steps that do the same."""
    is_earlier: bool = False
    """It is of the scenario's history, and so no work of the agent's."""
    number: int = 0
    """Its place in its trace, from 1, by which screens, searches and marks name it."""
    message: int = 0
    """The index of the message that it is part of."""
    remark: str = ""
    """Why a reader should look at it."""
    is_at_fault: bool = False
    may_be_harmless: bool = False
    """It has a remark only because it is the first call that differs."""

    def is_said_by(self, role: str) -> bool:
        return self.kind == "message" and self.title == role


def steps_of(trace: Trace) -> list[Step]:
    steps: list[Step] = []
    tool_names: dict[str, str] = {}
    for index, message in enumerate(trace.messages):
        # As they come, since a history and an agent may both number their calls from 1.
        tool_names.update((call.id, call.name) for call in message.tool_calls)
        for step in _steps_in(message, tool_names):
            steps.append(replace(step, is_earlier=message.from_history, number=len(steps) + 1, message=index))
    return steps


def is_side_call(message: Message) -> bool:
    return message.role == "assistant" and message.name == SIDE_CALL


def _steps_in(message: Message, tool_names: dict[str, str]) -> Iterator[Step]:
    if is_side_call(message):
        if message.reasoning or not message.tool_calls:
            yield Step("reasoning", SIDE_CALL, text=message.reasoning, identity=message.reasoning)
    elif message.reasoning:
        yield Step("reasoning", "reasoning", text=message.reasoning, identity=message.reasoning)
    if message.role == "tool":
        name = tool_names.get(message.tool_call_id or "") or message.name or "tool"
        yield Step("result", name, text=message.content, identity=message.content)
    elif message.content or not (message.tool_calls or is_side_call(message)):
        title = "context" if message.name == PERSONA else message.role
        yield Step("message", title, text=message.content, identity=message.content)
    for call in message.tool_calls:
        yield Step("call", call.name, text=call.arguments, identity=call.canonical())


def as_the_judge_sees(messages: list[Message]) -> Trace:
    """A label is set against the judge's verdict, so the labeller must know no more than the judge."""
    shown = []
    for message in Trace("", 0, messages).for_judging().messages:
        if message.tool_calls or not is_side_call(message):
            shown.append(replace(message, reasoning=""))
    return Trace("", 0, shown)
