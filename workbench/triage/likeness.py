"""Pairing the steps of two conversations in which the user did not say the same things.

A simulated user words its turns anew in each trial, and takes more of them or fewer. Equal text is then a
poor guide: the "Yes." of one conversation may answer another question than the "Yes." of the other.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from workbench.triage.steps import Step

_WORD = re.compile(r"\w+")
_COMPARED_CHARACTERS = 1000
# What the agent did says more about where a conversation stands than what either side said.
_WEIGHTS = {"call": 4.0, "result": 2.0, "message": 1.0, "reasoning": 0.5}
_LANDMARK_BONUS = 3.0


class _Features(NamedTuple):
    sort: tuple[str, str, bool]
    """Only steps of one sort are paired."""
    words: frozenset[str]
    weight: float
    is_landmark: bool
    """The user's opening turn, or the agent's last reply."""


def pair_by_likeness(before: Sequence[Step], after: Sequence[Step]) -> list[tuple[Step | None, Step | None]]:
    """Of all the pairings that keep both orders, the one whose pairs are most alike in sum."""
    best = _best_sums(_features(before), _features(after))
    pairs: list[tuple[Step | None, Step | None]] = []
    old = 0
    new = 0
    while old < len(before) or new < len(after):
        if old < len(before) and best[old][new] == best[old + 1][new]:
            pairs.append((before[old], None))
            old += 1
        elif new < len(after) and best[old][new] == best[old][new + 1]:
            pairs.append((None, after[new]))
            new += 1
        else:
            pairs.append((before[old], after[new]))
            old += 1
            new += 1
    return pairs


def _best_sums(before: list[_Features], after: list[_Features]) -> list[list[float]]:
    """At [old][new], the most that the steps from those two places on can add up to."""
    best = [[0.0] * (len(after) + 1) for _ in range(len(before) + 1)]
    for old in reversed(range(len(before))):
        for new in reversed(range(len(after))):
            most = max(best[old + 1][new], best[old][new + 1])
            if before[old].sort == after[new].sort:
                most = max(most, best[old + 1][new + 1] + _likeness(before[old], after[new]))
            best[old][new] = most
    return best


def _likeness(old: _Features, new: _Features) -> float:
    shared = len(old.words & new.words)
    in_either = len(old.words) + len(new.words) - shared
    likeness = old.weight * (1 + 2 * shared / max(1, in_either))
    if old.is_landmark and new.is_landmark:
        likeness += _LANDMARK_BONUS
    return likeness


def _features(steps: Sequence[Step]) -> list[_Features]:
    own = [(place, step) for place, step in enumerate(steps) if not step.is_earlier]
    turns = [place for place, step in own if step.is_said_by("user")]
    replies = [place for place, step in own if step.is_said_by("assistant")]
    landmarks = turns[:1] + replies[-1:]
    return [
        _Features(
            sort=(step.kind, step.title, step.is_earlier),
            words=frozenset(_WORD.findall(step.text[:_COMPARED_CHARACTERS].casefold())),
            weight=_WEIGHTS[step.kind],
            is_landmark=place in landmarks,
        )
        for place, step in enumerate(steps)
    ]
