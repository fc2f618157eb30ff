"""The one rule that says which interval gives the verdict."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from workbench.stats.calibrated import Digest, digest, effective_clusters, from_digests
from workbench.stats.choice import MethodChoice, choose_method
from workbench.stats.estimate import Clusters, Estimate, Scope, Verdict, rounded
from workbench.stats.suite_scope import suite_interval

DIFFERING_FROM = 10
Ground = Literal["suite", "asked", "preferred", "few-clusters", "few-differ", "unconfirmed", "enough"]


class Decision:
    """The intervals of some scores. Each is worked out only when it is needed."""

    def __init__(
        self,
        clusters: Clusters,
        choice: MethodChoice = "auto",
        iterations: int | None = None,
        digests: Sequence[Digest] | None = None,
        *,
        scope: Scope = "similar",
        prefers_calibrated: bool = False,
    ) -> None:
        """`prefers_calibrated` settles the choice under `auto`, as rounds and margins do."""
        self._scope = scope
        self._prefers_calibrated = prefers_calibrated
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
    def on_the_suite(self) -> Estimate | None:
        return suite_interval(self._clusters)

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
        if self._scope == "suite" and self.on_the_suite:
            return "suite"
        if self._choice != "auto":
            return "asked"
        if self._prefers_calibrated:
            return "preferred"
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
        if self.ground == "suite" and self.on_the_suite:
            return self.on_the_suite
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
        if self._needs_confirming and self.calibrated.verdict == "no-reliable-change":
            return "no-reliable-change"
        return self.estimate.verdict

    @property
    def p_value(self) -> float:
        """Of the weaker interval, where a verdict needs both."""
        if self._needs_confirming:
            return max(self.estimate.p_value, self.calibrated.p_value)
        return self.estimate.p_value

    @property
    def _needs_confirming(self) -> bool:
        return self._choice == "auto" and self._scope == "similar"
