"""A rubric's pass rate and delta, corrected for the judge's bias. A diagnostic, never the gate."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from workbench.calibration.evidence import Labelled
from workbench.records.label import example_id
from workbench.records.run import Run
from workbench.records.trial import rubric_criterion
from workbench.stats.calibrated import cluster_interval
from workbench.stats.clusters import find_clusters
from workbench.stats.correction import JudgedTrial, corrected_scores
from workbench.stats.estimate import MIN_CLUSTERS, Estimate


@dataclass(frozen=True)
class CorrectedRate:
    run: str
    judged: float
    estimate: Estimate


@dataclass(frozen=True)
class Corrected:
    rates: list[CorrectedRate]
    judged_delta: float | None
    delta: Estimate | None


@dataclass(frozen=True)
class _Arm:
    run: Run
    judged: dict[str, float]
    corrected: dict[str, float]
    added_variance: float


def correct(runs: Sequence[Run], rubric: str, examples: Sequence[Labelled]) -> Corrected | None:
    """The first run is the baseline and the last the candidate. Each needs a label on both verdicts."""
    sampled = {each.example.id: each for each in examples if each.example.selection == "queue"}
    arms = [arm for run in runs if (arm := _arm(run, rubric, sampled))]
    rates = [
        CorrectedRate(arm.run.name, fmean(arm.judged.values()), estimate)
        for arm in arms
        if (estimate := _interval(arm.run, arm.corrected, arm.added_variance))
    ]
    if len(arms) < 2:
        return Corrected(rates, None, None) if rates else None
    before, after = arms[0], arms[-1]
    shared = before.corrected.keys() & after.corrected.keys()
    deltas = {name: after.corrected[name] - before.corrected[name] for name in shared}
    delta = _interval(after.run, deltas, before.added_variance + after.added_variance)
    return Corrected(
        rates, fmean(after.judged[n] - before.judged[n] for n in shared) if delta else None, delta
    )


def _arm(run: Run, rubric: str, sampled: Mapping[str, Labelled]) -> _Arm | None:
    names, trials = [], []
    for grade in run.grades():
        if (criterion := grade.criterion(rubric_criterion(rubric))) and criterion.passed is not None:
            found = sampled.get(example_id(run.address(grade.scenario, grade.trial), rubric))
            label, chance = (found.passed, found.example.probability) if found else (None, None)
            names.append(grade.scenario)
            trials.append(JudgedTrial(criterion.passed, label, chance or 1.0))
    if not trials or (result := corrected_scores(trials)) is None:
        return None
    judged = _by_scenario(names, [100.0 * trial.verdict for trial in trials])
    return _Arm(run, judged, _by_scenario(names, result[0]), result[1])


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
