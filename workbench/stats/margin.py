"""Ruling a loss out, which takes more evidence than failing to find one."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.stats.calibrated import cluster_interval, effective_clusters, verdict_factor
from workbench.stats.estimate import Clusters, Estimate, Scope, deltas_of, rounded
from workbench.stats.student import t_cdf
from workbench.stats.suite_scope import suite_interval


def bounds(clusters: Clusters, estimate: Estimate) -> Estimate:
    """The interval that a claim of "no more than" rests on, in the scope of `estimate`."""
    if estimate.scope == "suite":
        return estimate
    return _with_a_rare_break(clusters)


@dataclass(frozen=True)
class MarginTest:
    """Whether a candidate is shown to be no more than `points` worse."""

    points: float
    bounds: Estimate

    @property
    def passes(self) -> bool:
        return rounded(self.bounds.low + self.points) > 0

    @property
    def p_value(self) -> float:
        """Doubled, so that it is below 5% just when the test passes."""
        assert self.bounds.freedom is not None
        room = (self.bounds.delta + self.points) / self.bounds.standard_error
        return min(1.0, 2 * t_cdf(-room, self.bounds.freedom))


def narrowest_margin(sizes: Sequence[int], trials: int, scope: Scope, candidates: int = 1) -> float:
    """The loss that is left open even when every trial of both arms agrees."""
    unmoved = ((100.0,) * trials, (100.0,) * trials)
    clusters = [[unmoved] * size for size in sizes]
    estimate = suite_interval(clusters) if scope == "suite" else _with_a_rare_break(clusters)
    assert estimate and estimate.freedom
    return verdict_factor(estimate.freedom, candidates) * estimate.standard_error


def _with_a_rare_break(clusters: Clusters) -> Estimate:
    """Clusters that break wholly may be too rare for the suite to have met one."""
    effective = effective_clusters([len(cluster) for cluster in clusters])
    return cluster_interval(deltas_of(clusters), added_variance=(200 / effective) ** 2)
