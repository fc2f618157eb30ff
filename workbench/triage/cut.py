"""Cutting a trace before a step, so that an agent can be put in the same position again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, takewhile

from workbench.errors import WorkbenchError
from workbench.records.trace import Message, ToolCall, Trace
from workbench.triage.steps import Step, is_side_call, steps_of

_RESULT_ROLES = ("tool", "function")


@dataclass(frozen=True)
class Cut:
    history: list[Message]
    """As a model's API takes them: each call has an id of its own, and its result straight after it."""
    input: str
    input_step: int
    steps_skipped: int
    """The agent's steps between the input and the chosen step, which it will have to take again."""
    drops_user_turns: bool


def cut_before(trace: Trace, step: Step) -> Cut:
    """At the last user turn at or before the step, since only a user's turn can be an input."""
    steps = steps_of(trace)
    # The steps of an end state come after all those of the conversation.
    is_of_the_state = step.kind in ("fixture", "change", "note")
    upto = steps if is_of_the_state else [each for each in steps if each.message <= step.message]
    turns = [each for each in upto if _is_a_turn(each)]
    if not turns:
        raise WorkbenchError(
            "The user has said nothing by this step, so there is no input. Choose a later one."
        )
    turn = turns[-1]
    chosen = len(steps) + 1 if is_of_the_state else step.number
    return Cut(
        history=_as_history(trace.messages[: turn.message]),
        input=turn.text,
        input_step=turn.number,
        steps_skipped=max(0, chosen - turn.number - 1),
        drops_user_turns=any(_is_a_turn(each) for each in steps[turn.number :]),
    )


def _is_a_turn(step: Step) -> bool:
    return step.is_said_by("user") and bool(step.text.strip())


def _as_history(messages: Sequence[Message]) -> list[Message]:
    """Without what the next agent brings itself, such as its system prompt and its reasoning."""
    history = []
    ids = _Ids()
    for index, message in enumerate(messages):
        if message.role == "user" and message.content.strip():
            history.append(Message("user", message.content))
        elif message.role == "assistant" and not is_side_call(message):
            following = takewhile(lambda each: not _ends_the_results(each), messages[index + 1 :])
            results = [each for each in following if each.role in _RESULT_ROLES]
            history += _reply_with_results(message, results, ids)
    return history


def _ends_the_results(message: Message) -> bool:
    return message.role in ("user", "assistant") and not is_side_call(message)


class _Ids:
    """Logs leave ids out, and number the calls of each reply anew."""

    def __init__(self) -> None:
        self._used: set[str] = set()
        self._made_up = (f"call_{number}" for number in count(1))

    def unique(self, wanted: str) -> str:
        while not wanted or wanted in self._used:
            wanted = next(self._made_up)
        self._used.add(wanted)
        return wanted


def _reply_with_results(reply: Message, results: list[Message], ids: _Ids) -> Iterator[Message]:
    """A call without a result is left out, and so is a result without a call."""
    calls = []
    answers = []
    for call in reply.tool_calls:
        if result := _take_result(call, results):
            calls.append(replace(call, id=ids.unique(call.id), arguments=call.arguments or "{}"))
            answers.append(Message("tool", result.content, tool_call_id=calls[-1].id))
    if calls or reply.content.strip():
        yield Message("assistant", reply.content, calls)
    yield from answers


def _take_result(call: ToolCall, results: list[Message]) -> Message | None:
    """By its id. Where a log has none, by its tool's name or else by its place."""
    for index, result in enumerate(results):
        if call.id and result.tool_call_id:
            fits = call.id == result.tool_call_id
        else:
            fits = result.name in (None, call.name)
        if fits:
            return results.pop(index)
    return None
