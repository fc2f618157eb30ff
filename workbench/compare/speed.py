"""Speed in three tiers: what the agent asks for, that at one provider speed, and the wall clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum
from operator import attrgetter

import numpy as np

from workbench.compare.pairing import Pairing
from workbench.records.run import ScenarioResult
from workbench.records.trial import Trial
from workbench.stats import latency
from workbench.stats.calibrated import cluster_interval
from workbench.stats.estimate import MIN_CLUSTERS
from workbench.stats.latency import ProviderSpeed

DRIFT_LIMIT = 0.15
_NOTICEABLE_SECONDS = 0.05

_Arms = Sequence[Sequence[tuple[list[Trial], list[Trial]]]]
"""For each scenario of each cluster, the baseline's and the candidate's trials."""


@dataclass(frozen=True)
class Measure:
    """Means for one trial, over the scenarios where both arms know it."""

    baseline: float
    candidate: float
    ci: tuple[float, float] | None = None


@dataclass(frozen=True)
class Speed:
    measures: dict[str, Measure | None]
    drift: float | None
    note: str


def compare_speed(pairing: Pairing, interleaved: bool) -> Speed:
    arms = [[(_ran(p.baseline), _ran(p.candidate)) for p in cluster.scored] for cluster in pairing.clusters]
    drivers = ("round_trips", "output_tokens", "tool_seconds", "cost")
    measures = {name: _measure(arms, name) for name in drivers}
    trials = [[trial for cluster in arms for pair in cluster for trial in pair[arm]] for arm in (0, 1)]
    rate = normalized = drift = None
    note = "Provider drift is unknown, as calls were not timed: wall clock may reflect the provider's load."
    drifted = False
    if speeds := _provider_speeds(trials):
        before, after = speeds
        drift = after.tokens_per_second / before.tokens_per_second - 1
        rate = Measure(before.tokens_per_second, after.tokens_per_second)
        own, repriced = (_seconds_at(speed, trials[0]) for speed in speeds)
        if own is not None and repriced is not None and (ours := _seconds_at(after, trials[1])) is not None:
            normalized = Measure(repriced, ours)
            # A queue at the provider slows every call while leaving its rate alone.
            drifted = abs(repriced - own) > max(DRIFT_LIMIT * own, _NOTICEABLE_SECONDS)
        drifted |= abs(drift) > DRIFT_LIMIT
        note = f"The provider's rate drifted {drift:+.0%}, so wall clock is a fair guide."
    if interleaved:
        note = "Both arms ran interleaved in one time window, so wall clock is valid."
    elif drifted:
        note = (
            f"Wall clock is hidden: the provider's speed differs by over {DRIFT_LIMIT:.0%} between the runs "
            f"(rate {drift:+.0%}). Use the normalized time, or run with --paired-with."
        )
    wall = _measure(arms, "seconds") if interleaved or not drifted else None
    measures |= {"tokens_per_second": rate, "normalized_seconds": normalized, "wall_seconds": wall}
    return Speed(measures, drift, note)


def _ran(result: ScenarioResult | None) -> list[Trial]:
    return [trial for trial in result.trials.values() if trial.status != "errored"] if result else []


def _measure(arms: _Arms, field: str) -> Measure | None:
    read = attrgetter(field)

    def mean(trials: list[Trial]) -> float | None:
        known = [value for value in map(read, trials) if value is not None]
        return fsum(known) / len(known) if known else None

    clusters = []
    for cluster in arms:
        means = ((mean(before), mean(after)) for before, after in cluster)
        if known := [(before, after) for before, after in means if before is not None and after is not None]:
            clusters.append(known)
    if not clusters:
        return None
    pairs = [pair for cluster in clusters for pair in cluster]
    ci = None
    if len(clusters) >= MIN_CLUSTERS:
        estimate = cluster_interval([[after - before for before, after in cluster] for cluster in clusters])
        ci = (estimate.low, estimate.high) if estimate.mde else None
    baseline, candidate = (fsum(pair[arm] for pair in pairs) / len(pairs) for arm in (0, 1))
    return Measure(baseline, candidate, ci)


def _provider_speeds(trials: list[list[Trial]]) -> tuple[ProviderSpeed, ProviderSpeed] | None:
    """Both arms by the same method, the best that both allow."""
    arms = []
    for arm in trials:
        calls = [call for trial in arm for call in trial.calls if call.output_tokens and call.seconds]
        if not calls:
            return None
        arms.append(
            [
                np.array(list(map(attrgetter(name), calls)), float)
                for name in ("output_tokens", "seconds", "first_token_seconds")
            ]
        )
    before, after = (latency.by_first_token(*arm) for arm in arms)
    if not (before and after):
        before, after = (latency.by_fit(tokens, seconds) for tokens, seconds, _ in arms)
    if not (before and after):
        before, after = (latency.by_totals(tokens, seconds) for tokens, seconds, _ in arms)
    return before, after


def _seconds_at(speed: ProviderSpeed, trials: list[Trial]) -> float | None:
    known = [trial for trial in trials if trial.output_tokens is not None and trial.round_trips]
    if not known:
        return None
    calls, tokens = sum(t.round_trips or 0 for t in known), sum(t.output_tokens or 0 for t in known)
    return (speed.seconds(calls, tokens) + fsum(t.tool_seconds or 0.0 for t in known)) / len(known)
