"""A rubric's pass rate and delta, corrected for the judge's bias. A diagnostic, never the gate."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from workbench.calibration.evidence import Labelled, verdict_on
from workbench.records.label import example_id
from workbench.records.run import Run
from workbench.stats.agreement import FEW_LABELS
from workbench.stats.calibrated import cluster_interval
from workbench.stats.clusters import find_clusters
from workbench.stats.correction import JudgedTrial, corrected_scores
from workbench.stats.estimate import MIN_CLUSTERS, Estimate


@dataclass(frozen=True)
class CorrectedRate:
    """One run's pass rate on a rubric: as the judge has it, and corrected."""

    run: str
    judged: float
    estimate: Estimate


@dataclass(frozen=True)
class Corrected:
    rates: list[CorrectedRate]
    judged_delta: float | None
    delta: Estimate | None


@dataclass(frozen=True)
class _RunRates:
    """One run's pass rate for each scenario: as the judge has it, and corrected."""

    run: Run
    judged: dict[str, float]
    corrected: dict[str, float]
    added_variance: float


def correct(
    runs: Sequence[Run], rubric: str, examples: Sequence[Labelled], others: Sequence[Run] = ()
) -> Corrected | None:
    """The first run is the baseline and the last the candidate. Each needs labels on both verdicts.

    `others` get a rate, and have no part in the delta.
    """
    sampled = {
        each.example.id: each for each in examples if each.stands and each.example.selection == "queue"
    }
    corrected_runs = []
    rates = []
    for position, run in enumerate([*runs, *others]):
        own = _run_rates(run, rubric, sampled)
        if own is None:
            continue
        if position < len(runs):
            corrected_runs.append(own)
        if estimate := _interval(run, own.corrected, own.added_variance):
            rates.append(CorrectedRate(run.name, fmean(own.judged.values()), estimate))
    if len(corrected_runs) >= 2:
        return _with_delta(rates, before=corrected_runs[0], after=corrected_runs[-1])
    if rates:
        return Corrected(rates, judged_delta=None, delta=None)
    return None


def _with_delta(rates: list[CorrectedRate], before: _RunRates, after: _RunRates) -> Corrected:
    shared = before.corrected.keys() & after.corrected.keys()
    deltas = {name: after.corrected[name] - before.corrected[name] for name in shared}
    delta = _interval(after.run, deltas, before.added_variance + after.added_variance)
    if delta is None:
        return Corrected(rates, judged_delta=None, delta=None)
    judged_delta = fmean(after.judged[name] - before.judged[name] for name in shared)
    return Corrected(rates, judged_delta, delta)


def _run_rates(run: Run, rubric: str, sampled: Mapping[str, Labelled]) -> _RunRates | None:
    names = []
    trials = []
    for grade in run.grades():
        verdict = verdict_on(grade, rubric)
        if verdict is None:
            continue
        names.append(grade.scenario)
        if labelled := sampled.get(example_id(run.address(grade.scenario, grade.trial), rubric)):
            trials.append(JudgedTrial(verdict, labelled.passed, labelled.example.probability or 1.0))
        else:
            trials.append(JudgedTrial(verdict))
    labels = sum(trial.label is not None for trial in trials)
    if labels < FEW_LABELS or (result := corrected_scores(trials)) is None:
        return None
    scores, added_variance = result
    return _RunRates(
        run=run,
        judged=_by_scenario(names, [100.0 * trial.verdict for trial in trials]),
        corrected=_by_scenario(names, scores),
        added_variance=added_variance,
    )


def _by_scenario(names: Sequence[str], scores: Sequence[float]) -> dict[str, float]:
    grouped: defaultdict[str, list[float]] = defaultdict(list)
    for name, score in zip(names, scores, strict=True):
        grouped[name].append(score)
    return {name: fmean(values) for name, values in grouped.items()}


def _interval(run: Run, values: Mapping[str, float], added_variance: float) -> Estimate | None:
    clusters = find_clusters({name: run.results[name].scenario.links for name in values})
    if len(clusters) < MIN_CLUSTERS:
        return None
    return cluster_interval([[values[name] for name in cluster] for cluster in clusters], added_variance)
