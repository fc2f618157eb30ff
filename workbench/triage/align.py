"""Two traces as rows of steps that correspond."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal

from workbench.records.trace import PERSONA, Trace

_MOST_ALIGNED_STEPS = 400


@dataclass(frozen=True)
class Step:
    kind: Literal["message", "reasoning", "call", "result"]
    title: str
    text: str
    identity: str
    """Equal for two steps that do the same."""


@dataclass(frozen=True)
class StepPair:
    baseline: Step | None
    candidate: Step | None
    first_differing_call: bool = False

    @property
    def differs(self) -> bool:
        return not (self.baseline and self.candidate and self.baseline.identity == self.candidate.identity)


def steps_of(trace: Trace) -> list[Step]:
    steps = []
    names = {call.id: call.name for call in trace.tool_calls}
    for message in trace.messages:
        if message.reasoning:
            steps.append(Step("reasoning", "reasoning", message.reasoning, message.reasoning))
        if message.role == "tool":
            name = names.get(message.tool_call_id or "") or message.name or "tool"
            steps.append(Step("result", name, message.content, message.content))
        elif message.content or not message.tool_calls:
            title = "context" if message.name == PERSONA else message.role
            steps.append(Step("message", title, message.content, message.content))
        steps += [Step("call", call.name, call.arguments, call.canonical()) for call in message.tool_calls]
    return steps


def align(baseline: Trace | None, candidate: Trace | None) -> list[StepPair]:
    before, after = (steps_of(trace) if trace else [] for trace in (baseline, candidate))
    rows = _match(before, after, exact=True)
    differing = (
        at
        for at, row in enumerate(rows)
        if StepPair(*row).differs and any(s and s.kind == "call" for s in row)
    )
    first = next(differing, None) if baseline and candidate else None
    return [StepPair(*row, at == first) for at, row in enumerate(rows)]


def _match(before: list[Step], after: list[Step], exact: bool) -> list[tuple[Step | None, Step | None]]:
    """Equal steps first; between those, steps of the same kind and name, from the end."""
    if max(len(before), len(after)) > _MOST_ALIGNED_STEPS:  # Matching is quadratic.
        return list(zip_longest(before, after))
    if not exact:
        before, after = before[::-1], after[::-1]
    old, new = ([(s.kind, s.title, s.identity if exact else "") for s in steps] for steps in (before, after))
    rows: list[tuple[Step | None, Step | None]] = []
    for change, start, end, other_start, other_end in SequenceMatcher(
        None, old, new, autojunk=False
    ).get_opcodes():
        left, right = before[start:end], after[other_start:other_end]
        if change == "equal":
            rows += zip(left, right, strict=True)
        elif exact:
            rows += _match(left, right, exact=False)
        else:
            rows += [*((None, step) for step in right), *((step, None) for step in left)]
    return rows if exact else rows[::-1]
