"""Small readers that several formats share."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from workbench.errors import WorkbenchError
from workbench.providers.base import amount
from workbench.records.chat import (
    from_chat,
)
from workbench.records.trace import Message, as_text
from workbench.records.trial import Call, Trial, known_sum

Read = TypeVar("Read")


def each_record(
    path: Path, noun: str, records: Iterable[Any], read: Callable[[Any, str], Read]
) -> Iterator[Read]:
    """Give each record its place, also in the error for one of the wrong shape."""
    for number, record in enumerate(records, 1):
        try:
            yield read(record, f"{path}, {noun} {number}")
        except Exception as error:
            error.add_note(f"{noun} {number}")
            raise


def optional_text(value: Any) -> str | None:
    return as_text(value) or None


def chat_messages(raw: Any) -> list[Message]:
    if not isinstance(raw, list):
        raise ValueError("the messages are not a list")
    return [from_chat(message) for message in raw]


def exchange(question: Any, answer: Any) -> list[Message]:
    return [
        Message("user", as_text(question)),
        *([Message("assistant", as_text(answer))] if answer is not None else []),
    ]


def trial_of(
    calls: list[Call], seconds: Any = None, cost: Any = None, tool_seconds: float | None = None
) -> Trial:
    trial = Trial("", 0, seconds=amount(seconds), cost=amount(cost), tool_seconds=tool_seconds)
    if calls:
        trial.calls, trial.round_trips = tuple(calls), len(calls)
        trial.input_tokens = known_sum(call.input_tokens for call in calls)
        trial.output_tokens = known_sum(call.output_tokens for call in calls)
    return trial


class IdCheck:
    """The ids 1 and "1" would silently become one scenario."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[type, str]] = {}

    def text(self, raw: Any, place: str) -> str:
        name = as_text(raw)
        kind, first = self._seen.setdefault(name, (type(raw), place))
        if kind is not type(raw):
            raise WorkbenchError(
                f"{place}: the id {raw!r} is a duplicate of one of another type in {first}. Rename one."
            )
        return name
