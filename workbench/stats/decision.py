"""The one rule that says which interval gives the verdict."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from workbench.stats.calibrated import Digest, digest, effective_clusters, from_digests
from workbench.stats.choice import MethodChoice, choose_method
from workbench.stats.estimate import Clusters, Estimate, Verdict, rounded

DIFFERING_FROM = 10
Ground = Literal["asked", "few-clusters", "few-differ", "unconfirmed", "enough"]


class Decision:
    """Both intervals of some scores. Each is worked out only when it is needed."""

    def __init__(
        self,
        clusters: Clusters,
        choice: MethodChoice = "auto",
        iterations: int | None = None,
        digests: Sequence[Digest] | None = None,
    ) -> None:
        self._clusters = clusters
        self._choice = choice
        self._iterations = iterations
        if digests is None:
            digests = [digest(cluster) for cluster in clusters]
        self._digests = digests

    @cached_property
    def calibrated(self) -> Estimate:
        return from_digests(self._digests, allow_for_lopsided=self._choice == "auto")

    @cached_property
    def bootstrap(self) -> Estimate:
        from workbench.stats.bootstrap import ITERATIONS, bootstrap  # A run with no baseline needs no numpy.

        return bootstrap(self._clusters, self._iterations or ITERATIONS)

    @cached_property
    def differing(self) -> int:
        """How many scenarios have another mean in the two arms."""
        count = 0
        for cluster in self._digests:
            count += sum(1 for delta in cluster.deltas if delta and rounded(delta))
        return count

    @cached_property
    def ground(self) -> Ground:
        """Why the interval that decides was chosen."""
        if self._choice != "auto":
            return "asked"
        sizes = [len(cluster.deltas) for cluster in self._digests]
        if choose_method("auto", effective_clusters(sizes)) == "calibrated":
            return "few-clusters"
        if self.differing < DIFFERING_FROM:
            return "few-differ"
        # Resampling a single trial shows none of its noise, so the bootstrap alone is not believed.
        if self.bootstrap.verdict not in ("no-reliable-change", self.calibrated.verdict):
            return "unconfirmed"
        return "enough"

    @property
    def estimate(self) -> Estimate:
        if self._choice == "bootstrap" or self.ground == "enough":
            return self.bootstrap
        return self.calibrated

    @property
    def other_estimate(self) -> Estimate:
        if self.estimate.method == "bootstrap":
            return self.calibrated
        return self.bootstrap

    @property
    def verdict(self) -> Verdict:
        # Under `auto`, every verdict needs the calibrated interval's, which costs far less to find.
        if self._choice == "auto" and self.calibrated.verdict == "no-reliable-change":
            return "no-reliable-change"
        return self.estimate.verdict
