"""What more trials or more clusters would buy. All of it is approximate."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import comb, fsum, inf, sqrt

from workbench.stats.calibrated import cluster_interval, degrees_of_freedom, mde_factor
from workbench.stats.choice import MethodChoice, choose_method
from workbench.stats.estimate import BOOTSTRAP_MDE_FACTOR, Clusters, deltas_of
from workbench.stats.student import chi_square_quantile
from workbench.stats.trial_noise import trial_noises

MOST_TRIALS = 10_000
MOST_CLUSTERS = 10_000_000


@dataclass(frozen=True)
class Noise:
    """The variance of the delta, split into what more trials remove and what they do not."""

    between: float
    """The manual's H: clusters respond differently to the change."""
    within: float | None
    """The manual's W: trials of one scenario differ. None with single trials; `between` then holds both."""
    baseline_within: float
    """The baseline's part of `within`."""
    trials: float
    """The candidate's, for the average scenario."""
    clusters: int
    freedom: float
    choice: MethodChoice
    scale: float = 1.0
    """Makes the MDE of the design that was run equal the one that its interval gave."""

    def mde(
        self, trials: float | None = None, clusters: int | None = None, rerun_baseline: bool = True
    ) -> float:
        """With this many trials and clusters; by default as many as were run."""
        growth = (clusters or self.clusters) / self.clusters
        kept = 0.0 if rerun_baseline else self.baseline_within
        within = kept + ((self.within or 0.0) - kept) * self.trials / (trials or self.trials)
        effective = (self.freedom + 1) * growth
        if choose_method(self.choice, effective) == "bootstrap":
            # Resampling trials inside resampled clusters counts their noise twice.
            return self.scale * BOOTSTRAP_MDE_FACTOR * sqrt((self.between + 2 * within) / growth)
        return self.scale * mde_factor(max(1.0, effective - 1)) * sqrt((self.between + within) / growth)

    @property
    def floor(self) -> float | None:
        """The MDE with endless trials."""
        if self.within is None:
            return None
        return self.mde(trials=inf)

    @property
    def is_zero(self) -> bool:
        return not self.between and not self.within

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
        return hopeful.mde(trials=inf) > effect

    def trials_for(self, effect: float) -> int | None:
        if self.within is None:
            return None
        return _least(lambda trials: self.mde(trials=trials) <= effect, round(self.trials), MOST_TRIALS)

    def clusters_for(self, effect: float) -> int | None:
        return _least(lambda clusters: self.mde(clusters=clusters) <= effect, self.clusters, MOST_CLUSTERS)


def split_noise(clusters: Clusters, choice: MethodChoice = "auto") -> Noise:
    pairs = [pair for cluster in clusters for pair in cluster]
    total = cluster_interval(deltas_of(clusters)).standard_error ** 2
    baseline_noise, candidate_noise = trial_noises(clusters)
    within = None
    baseline_within = 0.0
    if baseline_noise is not None and candidate_noise is not None:
        within = baseline_noise + candidate_noise
        baseline_within = baseline_noise
    return Noise(
        between=max(0.0, total - (within or 0.0)),
        within=within,
        baseline_within=baseline_within,
        trials=sum(len(candidate) for _, candidate in pairs) / len(pairs),
        clusters=len(clusters),
        freedom=degrees_of_freedom([len(cluster) for cluster in clusters]),
        choice=choice,
    )


def pass_hat_k(passes_and_trials: Iterable[tuple[int, int]], k: int) -> float | None:
    """The chance, in points, that k trials of a scenario all pass; over the scenarios that have k trials."""
    chances = [comb(passes, k) / comb(trials, k) for passes, trials in passes_and_trials if trials >= k]
    if not chances:
        return None
    return 100 * fsum(chances) / len(chances)


def _least(suffices: Callable[[int], bool], low: int, high: int) -> int | None:
    """The smallest number from `low` to `high` that suffices."""
    if not suffices(high):
        return None
    return bisect_left(range(high), True, lo=low, key=suffices)
