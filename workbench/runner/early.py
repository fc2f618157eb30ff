"""--stop-early: looking at the finished prefix of clusters as it grows."""

import math
from collections import Counter
from collections.abc import Sequence

from workbench.compare.early import justifies_stopping
from workbench.records.manifest import Ending
from workbench.records.run import Run
from workbench.runner.running_arm import RunningArm
from workbench.runner.schedule import Job, RunningOrder, jobs_left
from workbench.stats.sequential import FIRST_LOOK
from workbench.store.reader import RunReader

_MOST_LOOKS = 100


class EarlyStop:
    """The stop rule that ends a run once its finished clusters show a clear regression."""

    def __init__(
        self, arms: Sequence[RunningArm], order: RunningOrder, pinned: Run | None, min_coverage: float
    ) -> None:
        """A second arm is the baseline, and grows as the candidate does."""
        self._readers = [RunReader(arm.writer.folder) for arm in arms]
        self._pinned = pinned if len(arms) == 1 else None
        self._guardrails = order.guardrails
        self._clusters = order.clusters
        self._min_coverage = min_coverage
        self._jobs_left = Counter(job.scenario for job in jobs_left(arms, order))
        self._finished_clusters = 0
        self._clusters_at_last_look = 0

    def landed(self, job: Job) -> Ending | None:
        self._jobs_left[job.scenario] -= 1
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
        return not any(self._jobs_left[name] for name in scenarios)

    def _look(self) -> Ending | None:
        for reader in self._readers:
            reader.poll()
        baseline = self._pinned or self._readers[1].run
        prefix = [name for cluster in self._clusters[: self._finished_clusters] for name in cluster]
        if justifies_stopping(self._readers[0].run, baseline, set(prefix), self._min_coverage):
            return Ending("stopped-early", "it was already a clear regression", decided_on=prefix)
        return None
