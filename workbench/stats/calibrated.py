"""The cluster-robust t interval: CR2 variance with Bell-McCaffrey degrees of freedom."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum, sqrt

from workbench.stats.estimate import PASS_FAIL, Clusters, Estimate, Pair, pair_delta, rounded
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
    fewer, more = sorted((baseline_trials, candidate_trials))
    if all(cluster.is_pass_fail for cluster in clusters):
        span = 100.0
    elif allow_for_lopsided and more >= _LOPSIDED * fewer:
        span = max(cluster.highest for cluster in clusters) - min(cluster.lowest for cluster in clusters)
    else:
        span = 0.0
    return cluster_interval([cluster.deltas for cluster in clusters], (span / fewer) ** 2)


def cluster_interval(clusters: Sequence[Sequence[float]], added_variance: float = 0.0) -> Estimate:
    """The interval of the mean of values that come in two or more clusters."""
    sizes = [len(cluster) for cluster in clusters]
    total = sum(sizes)
    mean = fsum(value for cluster in clusters for value in cluster) / total
    variance = fsum(
        (size / total * (fsum(cluster) / size - mean)) ** 2 / (1 - size / total)
        for size, cluster in zip(sizes, clusters, strict=True)
    )
    error, mean, freedom = sqrt(variance + added_variance), rounded(mean), degrees_of_freedom(sizes)
    if rounded(error) == 0:
        return _sign_test(mean, len(sizes))
    reach = t_quantile(0.975, freedom) * error
    mde = mde_factor(freedom) * error
    return Estimate(
        "calibrated", mean, mean - reach, mean + reach, t_cdf(mean / error, freedom), mde, error, freedom
    )


def degrees_of_freedom(sizes: Sequence[int]) -> float:
    total = sum(sizes)
    weights = [size / total for size in sizes]
    leverage = [weight**2 / (1 - weight) for weight in weights]
    return rounded(1 / (fsum(w**2 for w in weights) + fsum(leverage) ** 2 - fsum(q**2 for q in leverage)))


def effective_clusters(sizes: Sequence[int]) -> float:
    return degrees_of_freedom(sizes) + 1 if len(sizes) > 1 else float(len(sizes))


def mde_factor(freedom: float) -> float:
    """Standard errors that an effect needs to be found 80% of the time."""
    return t_quantile(0.975, freedom) + t_quantile(0.80, freedom)


def _sign_test(delta: float, clusters: int) -> Estimate:
    """Every cluster moved by the same amount, so only their number is evidence."""
    if delta == 0:
        return Estimate("calibrated", 0.0, 0.0, 0.0, 0.5, None, 0.0)
    p_value = 2.0 ** (1 - clusters)
    low, high = (delta, delta) if p_value < 0.05 else (-100.0, 100.0)
    return Estimate("calibrated", delta, low, high, 1 - p_value / 2 if delta > 0 else p_value / 2, None, 0.0)
