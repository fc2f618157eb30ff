"""Scores corrected for the judge's bias by a sample of labels."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class JudgedTrial:
    verdict: bool
    label: bool | None = None
    probability: float = 1.0


def corrected_scores(trials: Sequence[JudgedTrial]) -> tuple[list[float], float] | None:
    """One arm's corrected score for each trial, and the variance to add for the labels being few.

    None when some verdict that the judge gave has no label.
    """
    scores = [0.0] * len(trials)
    added_variance = 0.0
    for verdict in (True, False):
        members = [index for index, trial in enumerate(trials) if trial.verdict == verdict]
        if not members:
            continue
        weights = {i: 1 / trials[i].probability for i in members if trials[i].label is not None}
        if not weights:
            return None
        total = sum(weights.values())
        rate = sum(weight for index, weight in weights.items() if trials[index].label) / total
        for index in members:
            weight = weights.get(index, 0.0) * len(members) / total
            scores[index] = 100 * (rate + weight * (bool(trials[index].label) - rate))
        added_variance += (100 * len(members) / len(trials) / len(weights)) ** 2
    return scores, added_variance
