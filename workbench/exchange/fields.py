"""Small readers that several formats share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.exchange.imported import blank_summary
from workbench.providers.base import amount
from workbench.records.chat import from_chat
from workbench.records.trace import Message, as_text
from workbench.records.trial import Call, Trial, known_sum


@contextmanager
def reading(path: Path, record: str) -> Iterator[str]:
    """Gives the place of a record such as "sample 3", and names it in any error that reading it raises."""
    try:
        yield f"{path}, {record}"
    except Exception as error:
        error.add_note(record)
        raise


def optional_text(value: Any) -> str | None:
    return as_text(value) or None


def chat_messages(raw: Any) -> list[Message]:
    if not isinstance(raw, list):
        raise ValueError("the messages are not a list")
    return [from_chat(message) for message in raw]


def question_and_answer(question: Any, answer: Any) -> list[Message]:
    """The trace of a trial whose file keeps no messages."""
    messages = [Message("user", as_text(question))]
    if answer is not None:
        messages.append(Message("assistant", as_text(answer)))
    return messages


def summary_of(
    *, calls: Sequence[Call] = (), seconds: Any = None, cost: Any = None, tool_seconds: float | None = None
) -> Trial:
    """An imported trial's `summary`. The calls, if the file has them, give its tokens and round trips."""
    summary = blank_summary()
    summary.seconds = amount(seconds)
    summary.cost = amount(cost)
    summary.tool_seconds = tool_seconds
    if calls:
        summary.calls = tuple(calls)
        summary.round_trips = len(calls)
        summary.input_tokens = known_sum(call.input_tokens for call in calls)
        summary.output_tokens = known_sum(call.output_tokens for call in calls)
    return summary


class IdCheck:
    """The ids 1 and "1" would silently become one scenario."""

    def __init__(self) -> None:
        self._types: dict[str, type] = {}
        self._first_places: dict[str, str] = {}

    def text(self, raw: Any, place: str) -> str:
        name = as_text(raw)
        if name not in self._types:
            self._types[name] = type(raw)
            self._first_places[name] = place
        elif self._types[name] is not type(raw):
            raise WorkbenchError(
                f"{place}: the id {raw!r} is a duplicate of one of another type "
                f"in {self._first_places[name]}. Rename one."
            )
        return name
