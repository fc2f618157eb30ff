"""The delta of each tag, flagged only after correcting for how many were looked at."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from workbench.compare.pairing import Pairing
from workbench.errors import WorkbenchError, suggest
from workbench.stats.calibrated import calibrated
from workbench.stats.choice import holm
from workbench.stats.estimate import Estimate, Pair, mean_delta

FLAG_FROM_CLUSTERS = 5


@dataclass
class TagResult:
    tag: str
    delta: float
    estimate: Estimate | None
    scenarios: int
    clusters: int
    targeted: bool
    flagged: bool = False


def check_targets(targets: Sequence[str], tags: Iterable[str]) -> None:
    known = set(tags) if targets else set()
    for tag in targets:
        if tag not in known:
            raise WorkbenchError(f"--target {tag}: no scenario has that tag. {suggest(tag, known)}")


def compare_tags(pairing: Pairing, targets: Sequence[str], is_unsettled: bool) -> list[TagResult]:
    by_tag: defaultdict[str, defaultdict[str, list[Pair]]] = defaultdict(lambda: defaultdict(list))
    for cluster in pairing.clusters:
        for pair in cluster.scored:
            for tag in pair.tags:
                by_tag[tag][cluster.key].append(pair.scores)
    results = []
    for tag, members in by_tag.items():
        clusters = list(members.values())
        estimate = calibrated(clusters) if len(clusters) > 1 else None
        results.append(
            TagResult(
                tag, mean_delta(clusters), estimate, sum(map(len, clusters)), len(clusters), tag in targets
            )
        )
    for targeted in () if is_unsettled else (True, False):
        family = [r for r in results if r.targeted == targeted and r.clusters >= FLAG_FROM_CLUSTERS]
        for result, stands in zip(
            family, holm([r.estimate.p_value for r in family if r.estimate]), strict=True
        ):
            result.flagged = stands
    return sorted(results, key=lambda result: (not result.targeted, result.delta, result.tag))
