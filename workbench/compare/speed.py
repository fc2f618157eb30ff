"""Speed in three tiers: what the agent asks for, that at one provider speed, and the wall clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from math import isnan
from operator import attrgetter

import numpy as np

from workbench.compare.pairing import Pairing
from workbench.records.run import ScenarioResult
from workbench.stats import latency
from workbench.stats.arrays import Floats
from workbench.stats.calibrated import cluster_interval
from workbench.stats.estimate import MIN_CLUSTERS
from workbench.stats.latency import ProviderSpeed

DRIFT_LIMIT = 0.15
_NOTICEABLE_SECONDS = 0.05
_DRIVERS = ("round_trips", "output_tokens", "tool_seconds", "cost")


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


class _Arm:
    """One run's trials and calls as columns, with NaN for what is unknown."""

    def __init__(self, results: list[ScenarioResult | None]) -> None:
        ran = [
            [t for t in result.trials.values() if t.status != "errored"] if result else []
            for result in results
        ]
        trials = [trial for each in ran for trial in each]
        calls = [call for trial in trials for call in trial.calls if call.output_tokens and call.seconds]
        self._scenario, self._scenarios = np.repeat(np.arange(len(ran)), list(map(len, ran))), len(ran)
        self.trials = {name: _column(trials, name) for name in (*_DRIVERS, "seconds")}
        self.calls = [_column(calls, name) for name in ("output_tokens", "seconds", "first_token_seconds")]

    def scenario_means(self, name: str) -> Floats:
        known = ~np.isnan(self.trials[name])
        sums, counts = (
            np.bincount(self._scenario[known], w, self._scenarios) for w in (self.trials[name][known], None)
        )
        return np.asarray(sums / np.where(counts, counts, np.nan))

    def seconds_at(self, speed: ProviderSpeed) -> float | None:
        calls, tokens = self.trials["round_trips"], self.trials["output_tokens"]
        known = (calls > 0) & ~np.isnan(tokens)
        if not known.any():
            return None
        tools = np.nan_to_num(self.trials["tool_seconds"][known]).mean()
        return float(speed.seconds(calls[known].mean(), tokens[known].mean()) + tools)


def compare_speed(pairing: Pairing, interleaved: bool) -> Speed:
    arms = _Arm([pair.baseline for pair in pairing.scored]), _Arm([pair.candidate for pair in pairing.scored])
    measures = {name: _measure(arms, name, pairing.sizes) for name in _DRIVERS}
    rate = normalized = drift = None
    note = "Provider drift is unknown, as calls were not timed: wall clock may reflect the provider's load."
    drifted = False
    if speeds := _provider_speeds(arms):
        before, after = speeds
        drift = after.tokens_per_second / before.tokens_per_second - 1
        rate = Measure(before.tokens_per_second, after.tokens_per_second)
        own, repriced, ours = arms[0].seconds_at(before), arms[0].seconds_at(after), arms[1].seconds_at(after)
        if own is not None and repriced is not None and ours is not None:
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
    wall = _measure(arms, "seconds", pairing.sizes) if interleaved or not drifted else None
    measures |= {"tokens_per_second": rate, "normalized_seconds": normalized, "wall_seconds": wall}
    return Speed(measures, drift, note)


def _column(records: Sequence[object], name: str) -> Floats:
    return np.array(list(map(attrgetter(name), records)), float)


def _measure(arms: tuple[_Arm, _Arm], name: str, sizes: list[int]) -> Measure | None:
    before, after = (arm.scenario_means(name) for arm in arms)
    known = ~np.isnan(after - before)
    if not known.any():
        return None
    deltas = iter((after - before).tolist())
    clusters = [kept for size in sizes if (kept := [d for d in islice(deltas, size) if not isnan(d)])]
    estimate = cluster_interval(clusters) if len(clusters) >= MIN_CLUSTERS else None
    ci = (estimate.low, estimate.high) if estimate and estimate.mde else None
    return Measure(float(before[known].mean()), float(after[known].mean()), ci)


def _provider_speeds(arms: tuple[_Arm, _Arm]) -> tuple[ProviderSpeed, ProviderSpeed] | None:
    """Both arms by the same method, the best that both allow."""
    if not all(len(arm.calls[0]) for arm in arms):
        return None
    before, after = (latency.by_first_token(*arm.calls) for arm in arms)
    if not (before and after):
        before, after = (latency.by_fit(*arm.calls[:2]) for arm in arms)
    if not (before and after):
        before, after = (latency.by_totals(*arm.calls[:2]) for arm in arms)
    return before, after
