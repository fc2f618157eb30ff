"""Behaviours of two arms, paired and clustered like the score, and flagged only after Holm's correction.

Which behaviours are tested is decided on both arms pooled. A choice that looked at their difference would
spoil the correction.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from workbench.compare.tags import FLAG_FROM_CLUSTERS
from workbench.stats.calibrated import calibrated
from workbench.stats.choice import holm
from workbench.stats.estimate import MIN_CLUSTERS, Estimate, Pair, rounded
from workbench.triage.conduct import Conduct, ConductByScenario

BehaviourKind = Literal["tool", "call", "tool_error", "repeated_call", "cut_off", "turns", "length"]
_MOST_TOOLS = 100
_MOST_HABITS = 10
_LEAST_HABIT_SHARE = 0.1


@dataclass(frozen=True)
class Measure:
    """What is read off each trial. A share is 100 where the trial shows it, and 0 where it does not."""

    kind: BehaviourKind
    of: Callable[[Conduct], float] = field(compare=False)
    tool: str = ""
    arguments: str = ""

    @property
    def name(self) -> str:
        if self.kind == "tool":
            return f"tool:{self.tool}"
        if self.kind == "call":
            return f"call:{self.tool} {self.arguments}"
        return self.kind

    @property
    def is_share(self) -> bool:
        return self.kind not in ("turns", "length")

    def values(self, conducts: Sequence[Conduct]) -> tuple[float, ...]:
        if self.kind == "cut_off":
            return tuple(self.of(conduct) for conduct in conducts)
        # An agent whose calls went unrecorded has no tool calls in its trace, and fewer turns.
        return tuple(self.of(conduct) for conduct in conducts if conduct.calls_are_known)


@dataclass
class Behaviour:
    measure: Measure
    baseline: float | None
    candidate: float
    estimate: Estimate | None = None
    is_tested: bool = False
    """It varies, and is seen in enough clusters to be told from noise."""
    flagged: bool = False
    scenarios: list[str] = field(default_factory=list)
    """Those in which the arms differ on it, the largest difference first. For a run alone, those with it."""
    failing_with: float | None = None
    failing_without: float | None = None
    """For a flagged share: the points of both arms' trials that failed, with it and without it."""

    @property
    def delta(self) -> float | None:
        if self.baseline is None:
            return None
        return rounded(self.candidate - self.baseline)


def compare_behaviours(
    clusters: Sequence[Sequence[str]], baseline: ConductByScenario, candidate: ConductByScenario
) -> list[Behaviour]:
    """`clusters` holds the ids of the paired scenarios. The flagged come first, then the nearest to it."""
    pooled = [
        [conduct for name in cluster for arm in (baseline, candidate) for conduct in arm.get(name, ())]
        for cluster in clusters
    ]
    behaviours = []
    for measure in _measures(pooled):
        if behaviour := _compared(measure, clusters, baseline, candidate):
            behaviours.append(behaviour)
    family = [behaviour for behaviour in behaviours if behaviour.is_tested]
    for behaviour, stands in zip(family, holm([_p_value(each) for each in family]), strict=True):
        behaviour.flagged = stands
        if stands and behaviour.measure.is_share:
            _relate_to_failing(behaviour, pooled)
    return sorted(behaviours, key=lambda each: (not each.flagged, not each.measure.is_share, _p_value(each)))


def behaviours_alone(run: ConductByScenario) -> list[Behaviour]:
    """Of a run with nothing to compare it with, the commonest first."""
    behaviours = []
    for measure in _measures(list(run.values())):
        means = {name: fmean(values) for name in run if (values := measure.values(run[name]))}
        if means:
            having = [name for name in means if means[name]]
            behaviours.append(Behaviour(measure, None, fmean(list(means.values())), scenarios=having))
    return sorted(behaviours, key=lambda each: (not each.measure.is_share, -each.candidate))


def _compared(
    measure: Measure,
    clusters: Sequence[Sequence[str]],
    baseline: ConductByScenario,
    candidate: ConductByScenario,
) -> Behaviour | None:
    paired: list[list[Pair]] = []
    means: dict[str, tuple[float, float]] = {}
    for cluster in clusters:
        pairs = []
        for name in cluster:
            before = measure.values(baseline.get(name, ()))
            after = measure.values(candidate.get(name, ()))
            if before and after:
                pairs.append((before, after))
                means[name] = (fmean(before), fmean(after))
        if pairs:
            paired.append(pairs)
    if not paired:
        return None
    gaps = {name: abs(rounded(after - before)) for name, (before, after) in means.items()}
    behaviour = Behaviour(
        measure,
        baseline=fmean([before for before, _ in means.values()]),
        candidate=fmean([after for _, after in means.values()]),
        scenarios=sorted((name for name in gaps if gaps[name]), key=lambda name: -gaps[name]),
    )
    if len(paired) >= MIN_CLUSTERS:
        behaviour.estimate = calibrated(paired)
        behaviour.is_tested = sum(_varies(pairs) for pairs in paired) >= FLAG_FROM_CLUSTERS
    return behaviour


def _varies(pairs: list[Pair]) -> bool:
    """Whether the trials of some scenario differ, whichever arm each is from."""
    return any(len({*before, *after}) > 1 for before, after in pairs)


def _p_value(behaviour: Behaviour) -> float:
    if behaviour.estimate is None:
        return 1.0
    return behaviour.estimate.p_value


def _relate_to_failing(behaviour: Behaviour, pooled: list[list[Conduct]]) -> None:
    failed_with: list[float] = []
    failed_without: list[float] = []
    for conducts in pooled:
        for conduct in conducts:
            for value in behaviour.measure.values([conduct]):
                group = failed_with if value else failed_without
                group.append(_points(not conduct.passed))
    behaviour.failing_with = fmean(failed_with)
    behaviour.failing_without = fmean(failed_without)


def _measures(clusters: Sequence[Sequence[Conduct]]) -> Iterator[Measure]:
    conducts = [conduct for cluster in clusters for conduct in cluster]
    tools = Counter(tool for conduct in conducts for tool in conduct.tools)
    for tool in sorted(tools, key=lambda tool: (-tools[tool], tool))[:_MOST_TOOLS]:
        yield _calling(tool)
    for tool, arguments in _habits(clusters, tools):
        yield _making(tool, arguments)
    yield Measure("tool_error", lambda conduct: _points(conduct.met_a_tool_error))
    yield Measure("repeated_call", lambda conduct: _points(conduct.repeated_a_call))
    yield Measure("cut_off", lambda conduct: _points(conduct.was_cut_off))
    yield Measure("turns", lambda conduct: conduct.turns)
    yield Measure("length", lambda conduct: conduct.length)


def _habits(clusters: Sequence[Sequence[Conduct]], tools: Counter[str]) -> list[tuple[str, str]]:
    """Calls that recur word for word across clusters. With one tool for everything, only these say much."""
    in_trials: Counter[tuple[str, str]] = Counter()
    in_clusters: Counter[tuple[str, str]] = Counter()
    for cluster in clusters:
        calls = [call for conduct in cluster for call in conduct.calls]
        in_trials.update(calls)
        in_clusters.update(set(calls))
    least = _LEAST_HABIT_SHARE * sum(len(cluster) for cluster in clusters)
    habits = []
    for call, trials in in_trials.items():
        says_more_than_its_tool = trials < tools[call[0]]
        if trials >= least and in_clusters[call] >= FLAG_FROM_CLUSTERS and says_more_than_its_tool:
            habits.append(call)
    return sorted(habits, key=lambda call: (-in_trials[call], call))[:_MOST_HABITS]


def _calling(tool: str) -> Measure:
    return Measure("tool", lambda conduct: _points(tool in conduct.tools), tool)


def _making(tool: str, arguments: str) -> Measure:
    return Measure("call", lambda conduct: _points((tool, arguments) in conduct.calls), tool, arguments)


def _points(holds: bool) -> float:
    return 100.0 if holds else 0.0
