"""--max-rise: whether what a trial takes has reliably risen by more than is allowed."""

from dataclasses import dataclass
from math import fsum

from workbench.compare.gate import Gate
from workbench.compare.profile import is_unpriced
from workbench.records.run import ScenarioResult, covers, mean_of
from workbench.stats.calibrated import cluster_interval
from workbench.stats.estimate import MIN_CLUSTERS, rounded

_Means = tuple[float, float]
"""A scenario's, in the baseline and in the candidate."""


@dataclass(frozen=True)
class Budget:
    driver: str
    limit: float
    """The rise that is allowed, in percent."""
    exceeded: bool | None
    """None where the runs do not record the driver, so that it cannot be checked."""
    rise: float | None = None
    """In percent. None too where the baseline took nothing."""

    @property
    def is_in_doubt(self) -> bool:
        """It rose by more than is allowed, but not reliably."""
        return self.exceeded is False and self.rise is not None and rounded(self.rise - self.limit) > 0


def check_budget(gate: Gate, driver: str, limit: float) -> Budget:
    clusters = _known_means(gate, driver)
    means = [each for cluster in clusters for each in cluster]
    has_no_price = driver == "cost" and (is_unpriced(gate.candidate) or is_unpriced(gate.baseline))
    is_known = covers(len(means), len(gate.pairing.scored), gate.options.min_coverage)
    if has_no_price or not is_known or len(clusters) < MIN_CLUSTERS:
        return Budget(driver, limit, exceeded=None)
    before = fsum(baseline for baseline, _ in means) / len(means)
    after = fsum(candidate for _, candidate in means) / len(means)
    if not before:
        return Budget(driver, limit, exceeded=after > 0, rise=None if after else 0.0)
    # Each scenario's excess over its own allowance, so that the baseline's noise counts too.
    excesses = []
    for cluster in clusters:
        excesses.append([(new - old * (1 + limit / 100)) / before for old, new in cluster])
    excess = cluster_interval(excesses)
    least_excess = excess.low if excess.standard_error else excess.delta
    return Budget(driver, limit, exceeded=rounded(least_excess) > 0, rise=100 * (after / before - 1))


def _known_means(gate: Gate, driver: str) -> list[list[_Means]]:
    groups = [cluster.scored for cluster in gate.pairing.clusters]
    if gate.scope == "suite":
        groups = [[pair] for pair in gate.pairing.scored]
    clusters = []
    for group in groups:
        known = []
        for pair in group:
            before = _mean(pair.baseline, driver)
            after = _mean(pair.candidate, driver)
            if before is not None and after is not None:
                known.append((before, after))
        if known:
            clusters.append(known)
    return clusters


def _mean(result: ScenarioResult | None, driver: str) -> float | None:
    if result is None:
        return None
    return mean_of(getattr(trial, driver) for trial in result.trials.values() if trial.status != "errored")
