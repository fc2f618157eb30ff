"""Two runs lined up scenario by scenario, and grouped into clusters. One run alone has no baseline side."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import fsum

from workbench.records.links import link_name
from workbench.records.manifest import StoredScenario
from workbench.records.run import Run, ScenarioResult, mean_of
from workbench.records.trial import FULL_SCORE, Grade
from workbench.stats.calibrated import Digest, digest, effective_clusters
from workbench.stats.clusters import find_clusters
from workbench.stats.estimate import Pair, rounded


class ScenarioPair:
    """One scenario's results in the two runs. Either side may be missing, but not both."""

    __slots__ = ("baseline", "candidate", "delta", "guardrail", "id", "mean", "needs_triage", "scenario")

    def __init__(self, candidate: ScenarioResult | None, baseline: ScenarioResult | None) -> None:
        present = candidate or baseline
        assert present is not None
        self.candidate = candidate
        self.baseline = baseline
        self.scenario: StoredScenario = present.scenario
        self.id = self.scenario.id
        self.guardrail = self.scenario.guardrail or bool(baseline and baseline.scenario.guardrail)
        self.mean: float | None = None
        """The candidate's."""
        self.delta: float | None = None
        """None unless both sides are graded."""
        self.needs_triage = False
        if candidate is None:
            return
        self.mean = candidate.mean
        self.needs_triage = bool(candidate.first("failed") or candidate.first("errored"))
        if baseline and candidate.mean is not None and baseline.mean is not None:
            self.delta = rounded(candidate.mean - baseline.mean)

    @property
    def scores(self) -> Pair:
        assert self.baseline and self.candidate
        return self.baseline.scores, self.candidate.scores

    @property
    def trials_given(self) -> int:
        """In the run that was given fewer, whether or not they were graded."""
        assert self.baseline and self.candidate
        return min(self.baseline.scenario.trials, self.candidate.scenario.trials)

    @property
    def links(self) -> list[str]:
        if self.baseline is None:
            return self.scenario.links
        return _union(self.scenario.links, self.baseline.scenario.links)

    @property
    def tags(self) -> list[str]:
        if self.baseline is None:
            return self.scenario.tags
        return _union(self.scenario.tags, self.baseline.scenario.tags)

    @property
    def reason(self) -> str:
        """Why the candidate's worst trial got its grade."""
        if self.candidate is None:
            return "not in this run"
        worst = self.candidate.worst
        if worst is None:
            return ""
        return worst.reason


class Cluster:
    """Scenarios that share a fixture or a variant group, and so may move together."""

    def __init__(self, pairs: list[ScenarioPair]) -> None:
        self.pairs = pairs
        self.key = pairs[0].id
        self.scored = [pair for pair in pairs if pair.delta is not None]
        self.total = fsum([pair.delta or 0.0 for pair in self.scored])
        self.delta = self.total / len(self.scored) if self.scored else None

    def updated(self, pairs: Mapping[str, ScenarioPair]) -> "Cluster":
        now = [pairs[pair.id] for pair in self.pairs]
        if now == self.pairs:
            return self
        return Cluster(now)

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
        return link_name(self.links[0])

    @cached_property
    def mean(self) -> float | None:
        return mean_of(pair.mean for pair in self.pairs)


@dataclass(frozen=True)
class Alarm:
    """A guardrail that the candidate breached."""

    scenario: str
    score: float
    reason: str


class Pairing:
    """Every scenario of two runs as a pair, and in clusters those that the verdict rests on.

    `with_pending` also clusters the shared scenarios that are not graded yet, and `only` clusters no others
    than those named. What has not changed since `earlier` is taken over, which keeps a live view cheap.
    """

    def __init__(
        self,
        candidate: Run,
        baseline: Run | None,
        with_pending: bool = False,
        only: Collection[str] | None = None,
        earlier: "Pairing | None" = None,
    ) -> None:
        self.pairs: list[ScenarioPair] = _line_up(candidate, baseline, earlier)
        members = _members(self.pairs, only, is_alone=baseline is None, with_pending=with_pending)
        self._member_ids: Collection[str] = members.keys()
        self.clusters: list[Cluster]
        if earlier and earlier._member_ids == self._member_ids:
            self.clusters = [cluster.updated(members) for cluster in earlier.clusters]
        else:
            self.clusters = [Cluster(group) for group in group_by_links(members)]
        self.scored = [pair for cluster in self.clusters for pair in cluster.scored]
        self.sizes = [len(cluster.scored) for cluster in self.clusters if cluster.scored]
        self.alarms = list(_alarms(self.pairs))
        self._total = fsum(cluster.total for cluster in self.clusters)

    @cached_property
    def scores(self) -> list[list[Pair]]:
        return [cluster.scores for cluster in self.clusters if cluster.scored]

    @property
    def candidate_trials(self) -> int:
        """How many graded trials the candidate has in the scored scenarios."""
        return sum(len(pair.candidate.scores) for pair in self.scored if pair.candidate)

    @property
    def shared(self) -> list[ScenarioPair]:
        """In both runs, graded or not, and no guardrail."""
        return [pair for pair in self.pairs if pair.candidate and pair.baseline and not pair.guardrail]

    @property
    def added(self) -> list[str]:
        return [pair.id for pair in self.pairs if pair.baseline is None]

    @property
    def removed(self) -> list[str]:
        return [pair.id for pair in self.pairs if pair.candidate is None]

    def all_tags(self) -> Iterator[str]:
        for pair in self.pairs:
            yield from pair.tags

    @cached_property
    def effective_clusters(self) -> float:
        return effective_clusters(self.sizes)

    @cached_property
    def worst_clusters(self) -> list[Cluster]:
        """By the delta that each carries; for a run alone, by its mean. Those with no data are last."""
        if self.scored:
            return sorted(self.clusters, key=lambda cluster: (not cluster.scored, cluster.total, cluster.key))
        return sorted(self.clusters, key=lambda cluster: (cluster.mean is None, cluster.mean or 0.0))

    def carried_by(self, cluster: Cluster) -> float:
        """The points of the overall delta that come from this cluster."""
        if not self.scored:
            return 0.0
        return cluster.total / len(self.scored)

    def delta_without(self, cluster: Cluster) -> float | None:
        rest = len(self.scored) - len(cluster.scored)
        if not rest:
            return None
        return (self._total - cluster.total) / rest


def group_by_links(pairs: Mapping[str, ScenarioPair]) -> Iterator[list[ScenarioPair]]:
    for names in find_clusters({name: pair.links for name, pair in pairs.items()}):
        yield [pairs[name] for name in names]


def _line_up(candidate: Run, baseline: Run | None, earlier: Pairing | None) -> list[ScenarioPair]:
    """The candidate's scenarios in its order, then those that only the baseline has."""
    ours = candidate.results
    theirs = baseline.results if baseline else {}
    names = list(ours) + [name for name in theirs if name not in ours]
    earlier_pairs = iter(earlier.pairs if earlier else ())
    pairs = []
    for name in names:
        our_result = ours.get(name)
        their_result = theirs.get(name)
        pair = next(earlier_pairs, None)
        # A result is replaced and never changed, so the same objects mean the same pair.
        if pair is None or pair.candidate is not our_result or pair.baseline is not their_result:
            pair = ScenarioPair(our_result, their_result)
        pairs.append(pair)
    return pairs


def _members(
    pairs: list[ScenarioPair], only: Collection[str] | None, *, is_alone: bool, with_pending: bool
) -> dict[str, ScenarioPair]:
    """The pairs that go into clusters."""
    members = {}
    for pair in pairs:
        if pair.guardrail or (only is not None and pair.id not in only):
            continue
        if pair.delta is not None or is_alone or (with_pending and pair.candidate and pair.baseline):
            members[pair.id] = pair
    return members


def _alarms(pairs: Iterable[ScenarioPair]) -> Iterator[Alarm]:
    for pair in pairs:
        if not pair.guardrail or pair.candidate is None:
            continue
        grades = pair.candidate.grades.values()
        breaches = [grade for grade in grades if _is_breach(grade)]
        if breaches:
            yield Alarm(scenario=pair.id, score=_guardrail_score(grades), reason=breaches[0].reason)


def _is_breach(grade: Grade) -> bool:
    # A failed check is a breach even in a trial that could not be graded in full.
    if grade.score is None:
        return bool(grade.failures)
    return grade.score < FULL_SCORE


def _guardrail_score(grades: Iterable[Grade]) -> float:
    scores = []
    for grade in grades:
        if grade.outcome == "errored" and not grade.failures:
            continue
        if _is_breach(grade):
            scores.append(grade.score or 0.0)
        else:
            scores.append(FULL_SCORE)
    return rounded(fsum(scores) / len(scores))


def _union(first: list[str], second: list[str]) -> list[str]:
    if first == second or not second:
        return first
    return list(dict.fromkeys(first + second))
