"""Two traces as rows of steps that correspond."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from workbench.records.trace import Trace
from workbench.triage.likeness import pair_by_likeness
from workbench.triage.steps import Step, steps_of

_MOST_ALIGNED_STEPS = 400


@dataclass(frozen=True)
class StepPair:
    """One row of two aligned traces. A side is None where its trace has no such step."""

    baseline: Step | None
    candidate: Step | None

    @property
    def steps(self) -> list[Step]:
        return [step for step in (self.baseline, self.candidate) if step]

    @property
    def differs(self) -> bool:
        if self.baseline is None or self.candidate is None:
            return True
        return self.baseline.identity != self.candidate.identity


def align(baseline: Trace | None, candidate: Trace | None) -> list[StepPair]:
    before = steps_of(baseline) if baseline else []
    after = steps_of(candidate) if candidate else []
    if is_reworded(before, after) and max(len(before), len(after)) <= _MOST_ALIGNED_STEPS:
        return [StepPair(old, new) for old, new in pair_by_likeness(before, after)]
    pairs = []
    for old_turn, new_turn in zip_longest(_turns(before), _turns(after)):
        pairs += _pair_steps(old_turn or [], new_turn or [])
    return pairs


def is_reworded(before: list[Step], after: list[Step]) -> bool:
    """Whether the user said other things. A script that one trial cut short is still the same script."""
    old_turns = [step.text for step in before if step.is_said_by("user")]
    new_turns = [step.text for step in after if step.is_said_by("user")]
    return any(old != new for old, new in zip(old_turns, new_turns, strict=False))


def _turns(steps: list[Step]) -> list[list[Step]]:
    """What comes before the user speaks, and then each of the user's turns with all that answers it."""
    turns: list[list[Step]] = [[]]
    for step in steps:
        if step.is_said_by("user"):
            turns.append([])
        turns[-1].append(step)
    return turns


def _pair_steps(before: list[Step], after: list[Step]) -> list[StepPair]:
    """Equal steps are paired first, and then the similar ones between them."""
    if max(len(before), len(after)) > _MOST_ALIGNED_STEPS:  # Matching is quadratic.
        return _in_order(before, after)
    pairs = []
    for stretch in _stretches(before, after, exact=True):
        if stretch.matches:
            pairs += _in_order(stretch.before, stretch.after)
        else:
            pairs += _pair_similar(stretch.before, stretch.after)
    return pairs


def _pair_similar(before: list[Step], after: list[Step]) -> list[StepPair]:
    """Steps of the same kind and name. It works from the end, so that the two last answers meet."""
    backwards = []
    for stretch in _stretches(before[::-1], after[::-1], exact=False):
        if stretch.matches:
            backwards += _in_order(stretch.before, stretch.after)
        else:
            backwards += [StepPair(baseline=None, candidate=step) for step in stretch.after]
            backwards += [StepPair(baseline=step, candidate=None) for step in stretch.before]
    return backwards[::-1]


def _in_order(before: list[Step], after: list[Step]) -> list[StepPair]:
    return [StepPair(baseline, candidate) for baseline, candidate in zip_longest(before, after)]


class _Stretch(NamedTuple):
    before: list[Step]
    after: list[Step]
    matches: bool


def _stretches(before: list[Step], after: list[Step], *, exact: bool) -> Iterator[_Stretch]:
    """Both lists, cut into stretches that match step for step and stretches that do not."""

    def key(step: Step) -> Hashable:
        if exact:
            return step.kind, step.title, step.identity
        return step.kind, step.title

    old_keys = [key(step) for step in before]
    new_keys = [key(step) for step in after]
    matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=False)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        yield _Stretch(before[old_start:old_end], after[new_start:new_end], matches=change == "equal")
