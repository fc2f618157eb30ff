"""How much of a delta's variance comes from trials of one scenario that disagree."""

from collections.abc import Sequence
from math import fsum

from workbench.stats.estimate import Clusters, Scores


def trial_noises(clusters: Clusters) -> tuple[float | None, float | None]:
    """The baseline's and the candidate's. It is unknown for an arm that has only single trials."""
    pairs = [pair for cluster in clusters for pair in cluster]
    baseline = _of_one_arm([before for before, _ in pairs])
    candidate = _of_one_arm([after for _, after in pairs])
    return baseline, candidate


def _of_one_arm(scenarios: Sequence[Scores]) -> float | None:
    """Scenarios with a single trial borrow the others' mean spread."""
    spreads = []
    shares = []
    for scores in scenarios:
        if len(scores) > 1:
            spread = _variance(scores)
            spreads.append(spread)
            shares.append(spread / len(scores))
    if not spreads:
        return None
    usual = fsum(spreads) / len(spreads)
    shares += [usual for scores in scenarios if len(scores) == 1]
    return fsum(shares) / len(scenarios) ** 2


def _variance(scores: Scores) -> float:
    mean = fsum(scores) / len(scores)
    return fsum([(score - mean) ** 2 for score in scores]) / (len(scores) - 1)
