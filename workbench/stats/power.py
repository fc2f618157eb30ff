"""What more trials or more clusters would buy. All of it is approximate."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import comb, fsum, sqrt

from workbench.stats.calibrated import cluster_interval, degrees_of_freedom, effective_clusters, mde_factor
from workbench.stats.choice import MethodChoice, choose_method
from workbench.stats.estimate import Clusters, Scores, pair_delta
from workbench.stats.student import chi_square_quantile

MOST_TRIALS = 10_000
MOST_CLUSTERS = 10_000_000


@dataclass(frozen=True)
class Noise:
    """The variance of the delta, split into what more trials remove and what they do not."""

    between: float
    within: float | None
    """None when single trials cannot tell the two apart; `between` then holds both."""
    baseline_within: float
    trials: float
    clusters: int
    freedom: float
    choice: MethodChoice
    scale: float = 1.0
    """Makes the MDE of the design that was run equal the one that its interval gave."""

    def mde(
        self, trials: float | None = None, clusters: int | None = None, rerun_baseline: bool = True
    ) -> float:
        growth = (clusters or self.clusters) / self.clusters
        kept = 0.0 if rerun_baseline else self.baseline_within
        within = kept + ((self.within or 0.0) - kept) * self.trials / (trials or self.trials)
        effective = (self.freedom + 1) * growth
        if choose_method(self.choice, effective) == "bootstrap":
            # Resampling trials inside resampled clusters counts their noise twice.
            return self.scale * 2.8 * sqrt((self.between + 2 * within) / growth)
        return self.scale * mde_factor(max(1.0, effective - 1)) * sqrt((self.between + within) / growth)

    @property
    def floor(self) -> float | None:
        """The MDE with endless trials."""
        return None if self.within is None else self.mde(trials=float("inf"))

    def scaled_to(self, measured_mde: float | None) -> "Noise":
        modelled_mde = self.mde()
        if not measured_mde or not modelled_mde:
            return self
        return replace(self, scale=self.scale * measured_mde / modelled_mde)

    def is_beyond_any_trials(self, effect: float) -> bool:
        """Whether the data show it. Trial noise alone often leaves a little variance unexplained."""
        if self.within is None:
            return False
        total = self.between + self.within
        least_total = total * self.freedom / chi_square_quantile(0.975, self.freedom)
        hopeful = replace(self, between=max(0.0, least_total - self.within))
        return hopeful.mde(trials=float("inf")) > effect

    def trials_for(self, effect: float) -> int | None:
        if self.within is None:
            return None
        return _least(lambda trials: self.mde(trials=trials) <= effect, round(self.trials), MOST_TRIALS)

    def clusters_for(self, effect: float) -> int | None:
        return _least(lambda clusters: self.mde(clusters=clusters) <= effect, self.clusters, MOST_CLUSTERS)


def split_noise(clusters: Clusters, choice: MethodChoice = "auto") -> Noise:
    pairs = [pair for cluster in clusters for pair in cluster]
    total = (
        cluster_interval([[pair_delta(pair) for pair in cluster] for cluster in clusters]).standard_error ** 2
    )
    baseline, candidate = (_trial_noise([pair[arm] for pair in pairs]) for arm in (0, 1))
    within = None if baseline is None or candidate is None else baseline + candidate
    return Noise(
        between=max(0.0, total - (within or 0.0)),
        within=within,
        baseline_within=(baseline or 0.0) if within else 0.0,
        trials=sum(len(pair[1]) for pair in pairs) / len(pairs),
        clusters=len(clusters),
        freedom=degrees_of_freedom([len(cluster) for cluster in clusters]),
        choice=choice,
    )


def reach_with_a_rare_break(clusters: Clusters) -> float:
    """How large a change could be, if clusters that break wholly are too rare to have been met."""
    deltas = [[pair_delta(pair) for pair in cluster] for cluster in clusters]
    effective = effective_clusters([len(cluster) for cluster in clusters])
    interval = cluster_interval(deltas, added_variance=(200 / effective) ** 2)
    return max(-interval.low, interval.high)


def pass_hat_k(passes_and_trials: Iterable[tuple[int, int]], k: int) -> float | None:
    """The chance, in points, that k trials of a scenario all pass; over the scenarios that have k trials."""
    chances = [comb(passes, k) / comb(trials, k) for passes, trials in passes_and_trials if trials >= k]
    return 100 * fsum(chances) / len(chances) if chances else None


def _trial_noise(scenarios: list[Scores]) -> float | None:
    """One arm's share of the variance. Scenarios with a single trial borrow the others' mean spread."""
    spreads = [_variance(scores) if len(scores) > 1 else None for scores in scenarios]
    known = [spread for spread in spreads if spread is not None]
    if not known:
        return None
    usual = fsum(known) / len(known)
    shares = (
        (usual if spread is None else spread) / len(s) for spread, s in zip(spreads, scenarios, strict=True)
    )
    return fsum(shares) / len(scenarios) ** 2


def _variance(scores: Scores) -> float:
    mean = fsum(scores) / len(scores)
    return fsum([(score - mean) ** 2 for score in scores]) / (len(scores) - 1)


def _least(suffices: Callable[[int], bool], low: int, high: int) -> int | None:
    if not suffices(high):
        return None
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle + 1, high)
    return low
