"""Speed in three tiers: what the agent asks for, that at one provider speed, and the wall clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from math import isnan

import numpy as np

from workbench.compare.options import DRIVERS
from workbench.compare.pairing import Pairing
from workbench.records.run import ScenarioResult
from workbench.records.trial import Trial
from workbench.stats import latency
from workbench.stats.arrays import Floats
from workbench.stats.calibrated import cluster_interval
from workbench.stats.estimate import MIN_CLUSTERS
from workbench.stats.latency import ProviderSpeed

DRIFT_LIMIT = 0.15
_NOTICEABLE_SECONDS = 0.05


@dataclass(frozen=True)
class Measure:
    """Means for one trial, over the scenarios where both arms know it."""

    baseline: float
    candidate: float
    ci: tuple[float, float] | None = None


@dataclass(frozen=True)
class Speed:
    """Both arms' speed and cost, with a note on whether the wall clock can be trusted."""

    measures: dict[str, Measure | None]
    drift: float | None
    """The share by which the provider's rate was higher for the candidate."""
    note: str


class _Arm:
    """One run's trials and calls as columns, with NaN for what is unknown."""

    def __init__(self, results: list[ScenarioResult | None]) -> None:
        by_scenario = [_trials_that_ran(result) for result in results]
        trials = list(chain.from_iterable(by_scenario))
        calls = [call for trial in trials for call in trial.calls if call.output_tokens and call.seconds]
        self._scenarios = len(results)
        self._scenario_of_trial = np.repeat(np.arange(len(results)), [len(ran) for ran in by_scenario])
        self._trials = {name: _column(trials, name) for name in (*DRIVERS, "seconds")}
        self.call_tokens = _column(calls, "output_tokens")
        self.call_seconds = _column(calls, "seconds")
        self.call_first_token = _column(calls, "first_token_seconds")

    def scenario_means(self, name: str) -> Floats:
        values = self._trials[name]
        known = ~np.isnan(values)
        scenario = self._scenario_of_trial[known]
        sums = np.bincount(scenario, weights=values[known], minlength=self._scenarios)
        counts = np.bincount(scenario, minlength=self._scenarios)
        return np.asarray(sums / np.where(counts, counts, np.nan))

    def seconds_at(self, speed: ProviderSpeed) -> float | None:
        """How long its average trial would take with a provider of this speed."""
        calls = self._trials["round_trips"]
        tokens = self._trials["output_tokens"]
        known = (calls > 0) & ~np.isnan(tokens)
        if not known.any():
            return None
        tools = np.nan_to_num(self._trials["tool_seconds"][known]).mean()
        return float(speed.seconds(calls[known].mean(), tokens[known].mean()) + tools)


@dataclass(frozen=True)
class _ProviderChange:
    """How the provider's speed differed between the runs. All is unknown where calls were not timed."""

    rate: Measure | None = None
    normalized_seconds: Measure | None = None
    drift: float | None = None
    is_large: bool = False


def compare_speed(pairing: Pairing, *, interleaved: bool, priced: bool = True) -> Speed:
    baseline = _Arm([pair.baseline for pair in pairing.scored])
    candidate = _Arm([pair.candidate for pair in pairing.scored])
    measures = {name: _measure(baseline, candidate, name, pairing.sizes) for name in DRIVERS}
    if not priced:
        measures["cost"] = None
    change = _provider_change(baseline, candidate)
    measures["tokens_per_second"] = change.rate
    measures["normalized_seconds"] = change.normalized_seconds
    if interleaved or not change.is_large:
        measures["wall_seconds"] = _measure(baseline, candidate, "seconds", pairing.sizes)
    else:
        measures["wall_seconds"] = None
    return Speed(measures, change.drift, _wall_clock_note(change, interleaved=interleaved))


def _wall_clock_note(change: _ProviderChange, *, interleaved: bool) -> str:
    if interleaved:
        return "Both arms ran interleaved in one time window, so wall clock is valid."
    if change.drift is None:
        return (
            "Provider drift is unknown, as calls were not timed: wall clock may reflect the provider's load."
        )
    if change.is_large:
        return (
            f"Wall clock is hidden: the provider's speed differs by over {DRIFT_LIMIT:.0%} between the runs "
            f"(rate {change.drift:+.0%}). Use the normalized time, or run with --paired-with."
        )
    return f"The provider's rate drifted {change.drift:+.0%}, so wall clock is a fair guide."


def _provider_change(baseline: _Arm, candidate: _Arm) -> _ProviderChange:
    if not len(baseline.call_tokens) or not len(candidate.call_tokens):
        return _ProviderChange()
    before, after = _provider_speeds(baseline, candidate)
    drift = after.tokens_per_second / before.tokens_per_second - 1
    is_large = abs(drift) > DRIFT_LIMIT
    normalized = None
    baseline_as_run = baseline.seconds_at(before)
    baseline_repriced = baseline.seconds_at(after)
    candidate_as_run = candidate.seconds_at(after)
    if baseline_as_run is not None and baseline_repriced is not None and candidate_as_run is not None:
        normalized = Measure(baseline_repriced, candidate_as_run)
        # A queue at the provider slows every call while leaving its rate alone.
        if abs(baseline_repriced - baseline_as_run) > max(DRIFT_LIMIT * baseline_as_run, _NOTICEABLE_SECONDS):
            is_large = True
    rate = Measure(before.tokens_per_second, after.tokens_per_second)
    return _ProviderChange(rate=rate, normalized_seconds=normalized, drift=drift, is_large=is_large)


def _provider_speeds(baseline: _Arm, candidate: _Arm) -> tuple[ProviderSpeed, ProviderSpeed]:
    """Both arms by the same method, the best that both allow."""
    before = latency.by_first_token(baseline.call_tokens, baseline.call_seconds, baseline.call_first_token)
    after = latency.by_first_token(candidate.call_tokens, candidate.call_seconds, candidate.call_first_token)
    if before and after:
        return before, after
    before = latency.by_fit(baseline.call_tokens, baseline.call_seconds)
    after = latency.by_fit(candidate.call_tokens, candidate.call_seconds)
    if before and after:
        return before, after
    before = latency.by_totals(baseline.call_tokens, baseline.call_seconds)
    after = latency.by_totals(candidate.call_tokens, candidate.call_seconds)
    return before, after


def _measure(baseline: _Arm, candidate: _Arm, name: str, sizes: list[int]) -> Measure | None:
    before = baseline.scenario_means(name)
    after = candidate.scenario_means(name)
    deltas = after - before
    known = ~np.isnan(deltas)
    if not known.any():
        return None
    return Measure(
        baseline=float(before[known].mean()),
        candidate=float(after[known].mean()),
        ci=_interval(deltas.tolist(), sizes),
    )


def _interval(deltas: list[float], sizes: list[int]) -> tuple[float, float] | None:
    """The deltas come cluster by cluster, in clusters of these sizes."""
    remaining = iter(deltas)
    clusters = []
    for size in sizes:
        known = [delta for delta in islice(remaining, size) if not isnan(delta)]
        if known:
            clusters.append(known)
    if len(clusters) < MIN_CLUSTERS:
        return None
    estimate = cluster_interval(clusters)
    if not estimate.mde:
        return None
    return estimate.low, estimate.high


def _trials_that_ran(result: ScenarioResult | None) -> list[Trial]:
    if result is None:
        return []
    return [trial for trial in result.trials.values() if trial.status != "errored"]


def _column(records: Sequence[object], name: str) -> Floats:
    return np.array([getattr(record, name) for record in records], float)
