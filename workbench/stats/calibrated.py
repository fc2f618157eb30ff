"""The cluster-robust t interval: CR2 variance with Bell-McCaffrey degrees of freedom.

docs/statistics.md has the formulas. A cluster's weight is its share of the scenarios.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum, sqrt

from workbench.stats.estimate import PASS_FAIL, Clusters, Estimate, Pair, Scope, pair_delta, rounded
from workbench.stats.student import t_cdf, t_quantile

_LOPSIDED = 2
"""One arm has at least this many times the other's trials."""


@dataclass(frozen=True)
class Digest:
    """All that the interval needs of one cluster, so that a live view need not read its trials again."""

    deltas: list[float]
    is_pass_fail: bool
    lowest: float
    highest: float
    baseline_trials: int
    candidate_trials: int


def digest(cluster: Sequence[Pair]) -> Digest:
    scores: set[float] = set()
    baseline_trials = 0
    candidate_trials = 0
    for baseline, candidate in cluster:
        scores.update(baseline, candidate)
        baseline_trials += len(baseline)
        candidate_trials += len(candidate)
    return Digest(
        deltas=[pair_delta(pair) for pair in cluster],
        is_pass_fail=scores <= PASS_FAIL,
        lowest=min(scores),
        highest=max(scores),
        baseline_trials=baseline_trials,
        candidate_trials=candidate_trials,
    )


def calibrated(clusters: Clusters) -> Estimate:
    return from_digests([digest(cluster) for cluster in clusters])


def from_digests(clusters: Sequence[Digest], allow_for_lopsided: bool = True) -> Estimate:
    """One trial's worth of variance is added where nearly every trial of an arm can pass by luck."""
    baseline_trials = sum(cluster.baseline_trials for cluster in clusters)
    candidate_trials = sum(cluster.candidate_trials for cluster in clusters)
    fewer = min(baseline_trials, candidate_trials)
    more = max(baseline_trials, candidate_trials)
    if all(cluster.is_pass_fail for cluster in clusters):
        span = 100.0
    elif allow_for_lopsided and more >= _LOPSIDED * fewer:
        span = max(cluster.highest for cluster in clusters) - min(cluster.lowest for cluster in clusters)
    else:
        span = 0.0
    return cluster_interval([cluster.deltas for cluster in clusters], added_variance=(span / fewer) ** 2)


def cluster_interval(clusters: Sequence[Sequence[float]], added_variance: float = 0.0) -> Estimate:
    """The interval of the mean of values that come in two or more clusters."""
    sizes = [len(cluster) for cluster in clusters]
    total = sum(sizes)
    mean = fsum(value for cluster in clusters for value in cluster) / total
    contributions = []
    for cluster in clusters:
        weight = len(cluster) / total
        cluster_mean = fsum(cluster) / len(cluster)
        contributions.append((weight * (cluster_mean - mean)) ** 2 / (1 - weight))
    error = sqrt(fsum(contributions) + added_variance)
    delta = rounded(mean)
    freedom = degrees_of_freedom(sizes)
    if rounded(error) == 0:
        return _sign_test(delta, len(sizes))
    return t_interval(delta, error, freedom)


def t_interval(delta: float, error: float, freedom: float, scope: Scope = "similar") -> Estimate:
    half_width = verdict_factor(freedom) * error
    return Estimate(
        method="calibrated",
        delta=delta,
        low=delta - half_width,
        high=delta + half_width,
        p_superiority=t_cdf(delta / error, freedom),
        mde=mde_factor(freedom) * error,
        standard_error=error,
        freedom=freedom,
        scope=scope,
    )


def degrees_of_freedom(sizes: Sequence[int]) -> float:
    """One less than the number of clusters if they are of one size, and fewer as a few come to dominate."""
    total = sum(sizes)
    weights = [size / total for size in sizes]
    leverages = [weight**2 / (1 - weight) for weight in weights]
    squared_weights = fsum(weight**2 for weight in weights)
    squared_leverages = fsum(leverage**2 for leverage in leverages)
    return rounded(1 / (squared_weights + fsum(leverages) ** 2 - squared_leverages))


def effective_clusters(sizes: Sequence[int]) -> float:
    """How many clusters of one size would be as good as these."""
    if len(sizes) <= 1:
        return float(len(sizes))
    return degrees_of_freedom(sizes) + 1


def verdict_factor(freedom: float, candidates: int = 1) -> float:
    """Standard errors that a change needs for a verdict, as the strongest of so many candidates."""
    return t_quantile(1 - 0.025 / candidates, freedom)


def mde_factor(freedom: float) -> float:
    """Standard errors that an effect needs to be found 80% of the time."""
    return verdict_factor(freedom) + t_quantile(0.80, freedom)


def _sign_test(delta: float, clusters: int) -> Estimate:
    """Every cluster moved by the same amount, so only their number is evidence."""
    p_value = 2.0 ** (1 - clusters)
    if delta == 0:
        p_superiority = 0.5
    elif delta > 0:
        p_superiority = 1 - p_value / 2
    else:
        p_superiority = p_value / 2
    if delta != 0 and p_value >= 0.05:
        low = -100.0
        high = 100.0
    else:
        low = delta
        high = delta
    return Estimate(
        method="calibrated",
        delta=delta,
        low=low,
        high=high,
        p_superiority=p_superiority,
        mde=None,
        standard_error=0.0,
    )
