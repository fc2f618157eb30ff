"""--stop-early: looking at the finished prefix of clusters as it grows."""

from collections import Counter
from collections.abc import Sequence

from workbench.compare.early import justifies_stopping
from workbench.compare.mismatch import mismatches
from workbench.records.run import Run, covers
from workbench.stats.sequential import FIRST_LOOK, LARGEST_SHARE, can_stop_early
from workbench.store.reader import RunReader

_MOST_LOOKS = 100


class ClearRegression(Exception):
    def __init__(self, scenarios: list[str]) -> None:
        self.scenarios = scenarios


def why_no_early_stop(
    candidate: Run, baseline: Run | None, clusters: Sequence[Sequence[str]], least: float
) -> str | None:
    if baseline is None:
        return "there is no baseline"
    if mismatches(candidate, baseline):
        return "the baseline cannot be compared with this run"
    if not covers(
        len(candidate.results.keys() & baseline.results), len(candidate.results | baseline.results), least
    ):
        return "too few scenarios are in both runs"
    if not can_stop_early([len(cluster) for cluster in clusters]):
        return f"it needs over {FIRST_LOOK} clusters, none holding over {LARGEST_SHARE:.0%} of the scenarios"
    return None


class EarlyStop:
    def __init__(
        self,
        candidate: RunReader,
        baseline: RunReader | Run,
        clusters: Sequence[Sequence[str]],
        jobs_each: int,
        least: float,
    ) -> None:
        self._least = least
        self._candidate, self._baseline = candidate, baseline
        self._clusters, self._jobs_each = clusters, jobs_each
        self._guardrails = [
            name for name, result in candidate.run.results.items() if result.scenario.guardrail
        ]
        self._landed: Counter[str] = Counter()
        self._finished = self._looked_at = 0

    def landed(self, scenario: str) -> None:
        """Raises ClearRegression."""
        self._landed[scenario] += 1
        while self._finished < len(self._clusters) and self._are_done(self._clusters[self._finished]):
            self._finished += 1
        step = -(-len(self._clusters) // _MOST_LOOKS)
        if self._finished >= max(FIRST_LOOK, self._looked_at + step) and self._are_done(self._guardrails):
            self._looked_at = self._finished
            self._look()

    def _are_done(self, scenarios: Sequence[str]) -> bool:
        return all(self._landed[name] >= self._jobs_each for name in scenarios)

    def _look(self) -> None:
        baseline = self._baseline
        if isinstance(baseline, RunReader):
            baseline.poll()
            baseline = baseline.run
        self._candidate.poll()
        prefix = [name for cluster in self._clusters[: self._finished] for name in cluster]
        if justifies_stopping(self._candidate.run, baseline, set(prefix), self._least):
            raise ClearRegression(prefix)
