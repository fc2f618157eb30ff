"""Scores corrected for the judge's bias by a sample of labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class JudgedTrial:
    verdict: bool
    label: bool | None = None
    probability: float = 1.0
    """The chance that it had of being chosen for a label."""


class CorrectedScores(NamedTuple):
    scores: list[float]
    """One for each trial. Only their mean is meaningful: one alone may lie outside 0 to 100."""
    added_variance: float
    """What an interval must add for the labels being few."""


def corrected_scores(trials: Sequence[JudgedTrial]) -> CorrectedScores | None:
    """For one arm. None when some verdict that the judge gave has no label."""
    scores = [0.0] * len(trials)
    added_variance = 0.0
    for verdict in (True, False):
        members = [index for index, trial in enumerate(trials) if trial.verdict == verdict]
        if not members:
            continue
        labelled = [index for index in members if trials[index].label is not None]
        weights = {index: 1 / trials[index].probability for index in labelled}
        if not weights:
            return None
        total = sum(weights.values())
        rate = sum(weight for index, weight in weights.items() if trials[index].label) / total
        for index in members:
            weight = weights.get(index, 0.0) * len(members) / total
            scores[index] = 100 * (rate + weight * (bool(trials[index].label) - rate))
        added_variance += (100 * len(members) / len(trials) / len(weights)) ** 2
    return CorrectedScores(scores, added_variance)
