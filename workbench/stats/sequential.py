"""The rule for stopping a run that is already a clear regression."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

from workbench.stats.calibrated import calibrated
from workbench.stats.estimate import Clusters

FIRST_LOOK = 10
LARGEST_SHARE = 0.2


def can_stop_early(sizes: Sequence[int]) -> bool:
    return len(sizes) > FIRST_LOOK and max(sizes) <= LARGEST_SHARE * sum(sizes)


def is_clear_regression(finished: Clusters, share_done: float) -> bool:
    """The boundary is strict early on, so that looking many times adds few false verdicts."""
    if len(finished) < FIRST_LOOK or share_done >= 1:
        return False
    # A normal score. It eases from the one-sided 0.1% level at the start to the 2.5% level at the end.
    boundary = -(1.96 * sqrt(share_done) + 3.09 * sqrt(1 - share_done))
    return calibrated(finished).p_superiority < NormalDist().cdf(boundary)
