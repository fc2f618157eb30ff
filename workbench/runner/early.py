"""--stop-early: looking at the finished prefix of clusters as it grows."""

import math
from collections import Counter
from collections.abc import Sequence

from workbench.compare.early import justifies_stopping
from workbench.compare.mismatch import mismatches
from workbench.records.manifest import Ending
from workbench.records.run import Run, covers
from workbench.runner.running_arm import RunningArm
from workbench.runner.schedule import Job, RunningOrder
from workbench.stats.sequential import FIRST_LOOK, LARGEST_SHARE, can_stop_early
from workbench.store.reader import RunReader

_MOST_LOOKS = 100


class EarlyStop:
    """The stop rule that ends a run once its finished clusters show a clear regression."""

    def __init__(
        self,
        candidate: RunReader,
        baseline: RunReader | Run,
        order: RunningOrder,
        jobs_per_scenario: int,
        min_coverage: float,
    ) -> None:
        """The baseline is a reader where it is a paired arm, which grows as the candidate does."""
        self._candidate = candidate
        self._baseline = baseline
        self._guardrails = order.guardrails
        self._clusters = order.clusters
        self._jobs_per_scenario = jobs_per_scenario
        self._min_coverage = min_coverage
        self._landed: Counter[str] = Counter()
        self._finished_clusters = 0
        self._clusters_at_last_look = 0

    def landed(self, job: Job) -> Ending | None:
        self._landed[job.scenario] += 1
        while self._next_cluster_is_done():
            self._finished_clusters += 1
        if not self._is_time_to_look():
            return None
        self._clusters_at_last_look = self._finished_clusters
        return self._look()

    def _next_cluster_is_done(self) -> bool:
        if self._finished_clusters == len(self._clusters):
            return False
        return self._are_done(self._clusters[self._finished_clusters])

    def _is_time_to_look(self) -> bool:
        step = math.ceil(len(self._clusters) / _MOST_LOOKS)
        next_look = max(FIRST_LOOK, self._clusters_at_last_look + step)
        return self._finished_clusters >= next_look and self._are_done(self._guardrails)

    def _are_done(self, scenarios: Sequence[str]) -> bool:
        return all(self._landed[name] >= self._jobs_per_scenario for name in scenarios)

    def _look(self) -> Ending | None:
        baseline = self._baseline
        if isinstance(baseline, RunReader):
            baseline.poll()
            baseline = baseline.run
        self._candidate.poll()
        prefix = [name for cluster in self._clusters[: self._finished_clusters] for name in cluster]
        if justifies_stopping(self._candidate.run, baseline, set(prefix), self._min_coverage):
            return Ending("stopped-early", "it was already a clear regression", decided_on=prefix)
        return None


def early_stop(
    candidate: RunningArm,
    baseline: RunningArm | Run | None,
    order: RunningOrder,
    trials: int,
    min_coverage: float,
) -> EarlyStop | None:
    """None where this run cannot stop early. The candidate then gets a note that says why."""
    baseline_run = baseline.stored if isinstance(baseline, RunningArm) else baseline
    why_not = _why_no_early_stop(candidate.stored, baseline_run, order, min_coverage)
    if why_not or baseline is None:
        candidate.writer.add_note(f"--stop-early was off: {why_not}.")
        return None
    reader = RunReader(candidate.writer.folder)
    if isinstance(baseline, RunningArm):
        return EarlyStop(reader, RunReader(baseline.writer.folder), order, 2 * trials, min_coverage)
    return EarlyStop(reader, baseline, order, trials, min_coverage)


def _why_no_early_stop(
    candidate: Run, baseline: Run | None, order: RunningOrder, min_coverage: float
) -> str | None:
    if baseline is None:
        return "there is no baseline"
    if mismatches(candidate, baseline):
        return "the baseline cannot be compared with this run"
    in_both = candidate.results.keys() & baseline.results.keys()
    in_either = candidate.results.keys() | baseline.results.keys()
    if not covers(len(in_both), len(in_either), min_coverage):
        return "too few scenarios are in both runs"
    if not can_stop_early([len(cluster) for cluster in order.clusters]):
        return f"it needs over {FIRST_LOOK} clusters, none holding over {LARGEST_SHARE:.0%} of the scenarios"
    return None
