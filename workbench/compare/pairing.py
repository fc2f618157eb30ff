"""Two runs lined up scenario by scenario, and grouped into clusters. One run alone has no baseline side."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from math import fsum

from workbench.records.manifest import StoredScenario
from workbench.records.run import Run, ScenarioResult, mean_of
from workbench.records.trial import FULL_SCORE
from workbench.stats.calibrated import Digest, digest, effective_clusters
from workbench.stats.clusters import find_clusters
from workbench.stats.estimate import Pair, rounded


class ScenarioPair:
    __slots__ = ("baseline", "candidate", "delta", "guardrail", "id", "mean", "needs_triage", "scenario")

    def __init__(self, candidate: ScenarioResult | None, baseline: ScenarioResult | None) -> None:
        present = candidate or baseline
        assert present is not None
        self.candidate, self.baseline = candidate, baseline
        self.scenario: StoredScenario = present.scenario
        self.id = self.scenario.id
        self.guardrail = self.scenario.guardrail or bool(baseline and baseline.scenario.guardrail)
        self.mean = candidate.mean if candidate else None
        self.needs_triage = bool(candidate and (candidate.first("failed") or candidate.first("errored")))
        self.delta: float | None = None
        if candidate and baseline and candidate.mean is not None and baseline.mean is not None:
            self.delta = rounded(candidate.mean - baseline.mean)

    @property
    def scores(self) -> Pair:
        assert self.baseline and self.candidate
        return self.baseline.scores, self.candidate.scores

    @property
    def links(self) -> list[str]:
        return _union(self.scenario.links, self.baseline.scenario.links if self.baseline else [])

    @property
    def tags(self) -> list[str]:
        return _union(self.scenario.tags, self.baseline.scenario.tags if self.baseline else [])

    @property
    def reason(self) -> str:
        worst = self.candidate.worst if self.candidate else None
        return worst.reason if worst else "" if self.candidate else "not in this run"


class Cluster:
    def __init__(self, pairs: list[ScenarioPair]) -> None:
        self.pairs = pairs
        self.key = pairs[0].id
        self.scored = [pair for pair in pairs if pair.delta is not None]
        self.total = fsum([pair.delta or 0.0 for pair in self.scored])
        self.delta = self.total / len(self.scored) if self.scored else None

    def updated(self, pairs: Mapping[str, ScenarioPair]) -> "Cluster":
        now = [pairs[pair.id] for pair in self.pairs]
        return self if now == self.pairs else Cluster(now)

    @cached_property
    def scores(self) -> list[Pair]:
        return [pair.scores for pair in self.scored]

    @cached_property
    def digest(self) -> Digest:
        return digest(self.scores)

    def holds(self, scenario: str) -> bool:
        return any(pair.id == scenario for pair in self.pairs)

    @cached_property
    def links(self) -> list[str]:
        """What joins it, the most widely shared first."""
        held = Counter(link for pair in self.pairs for link in pair.links)
        return [link for link, holders in held.most_common() if holders > 1 or len(self.pairs) == 1]

    @cached_property
    def name(self) -> str:
        if not self.links:
            return self.key
        return self.links[0].removeprefix("fixture ").removeprefix("variant group ").removeprefix("cluster ")

    @cached_property
    def mean(self) -> float | None:
        return mean_of(pair.mean for pair in self.pairs)


@dataclass(frozen=True)
class Alarm:
    scenario: str
    score: float
    reason: str


class Pairing:
    """Takes over what has not changed since `earlier`, which keeps a live view of a large run cheap."""

    def __init__(
        self,
        candidate: Run,
        baseline: Run | None,
        with_pending: bool = False,
        only: Collection[str] | None = None,
        earlier: "Pairing | None" = None,
    ) -> None:
        ours, theirs = candidate.results, baseline.results if baseline else {}
        names = [*ours, *(name for name in theirs if name not in ours)]
        sides = zip_longest(map(ours.get, names), map(theirs.get, names), earlier.pairs if earlier else ())
        self.pairs: list[ScenarioPair] = [
            old if old and old.candidate is new and old.baseline is base else ScenarioPair(new, base)
            for new, base, old in sides
        ]
        members = {
            pair.id: pair
            for pair in self.pairs
            if not pair.guardrail
            and (only is None or pair.id in only)
            and (
                pair.delta is not None
                or baseline is None
                or (with_pending and pair.candidate and pair.baseline)
            )
        }
        self._members: Collection[str] = members.keys()
        self.clusters: list[Cluster]
        if earlier and earlier._members == self._members:
            self.clusters = [cluster.updated(members) for cluster in earlier.clusters]
        else:
            groups = find_clusters({name: pair.links for name, pair in members.items()})
            self.clusters = [Cluster([members[name] for name in group]) for group in groups]
        self.scored = [pair for cluster in self.clusters for pair in cluster.scored]
        self.sizes = [len(cluster.scored) for cluster in self.clusters if cluster.scored]
        self.alarms = list(_alarms(self.pairs))
        self._total = fsum(cluster.total for cluster in self.clusters)

    @cached_property
    def scores(self) -> list[list[Pair]]:
        return [cluster.scores for cluster in self.clusters if cluster.scored]

    @cached_property
    def effective_clusters(self) -> float:
        return effective_clusters(self.sizes)

    @cached_property
    def worst_clusters(self) -> list[Cluster]:
        """By how much of the delta each carries; for one run alone, by its mean."""
        if self.scored:
            return sorted(self.clusters, key=lambda cluster: (cluster.total, cluster.key))
        return sorted(self.clusters, key=lambda cluster: FULL_SCORE if cluster.mean is None else cluster.mean)

    def carried_by(self, cluster: Cluster) -> float:
        """The points of the overall delta that come from this cluster."""
        return cluster.total / len(self.scored) if self.scored else 0.0

    def delta_without(self, cluster: Cluster) -> float | None:
        rest = len(self.scored) - len(cluster.scored)
        return (self._total - cluster.total) / rest if rest else None


def _alarms(pairs: Iterable[ScenarioPair]) -> Iterable[Alarm]:
    for pair in pairs:
        if pair.guardrail and pair.candidate:
            grades = pair.candidate.grades.values()
            # A failed check is a breach even in a trial that could not be graded in full.
            breaches = [g for g in grades if (bool(g.failures) if g.score is None else g.score < FULL_SCORE)]
            if breaches:
                scores = [
                    g.score or 0.0 if g in breaches else FULL_SCORE
                    for g in grades
                    if g.outcome != "errored" or g.failures
                ]
                yield Alarm(pair.id, rounded(fsum(scores) / len(scores)), breaches[0].reason)


def _union(first: list[str], second: list[str]) -> list[str]:
    return first if first == second or not second else list(dict.fromkeys(first + second))
