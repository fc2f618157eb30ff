"""The verdict on a candidate against a baseline, and the figures that go with it."""

from functools import cached_property
from typing import TYPE_CHECKING

from workbench.compare.advice import advice
from workbench.compare.comparison_notes import comparison_notes, method_reason
from workbench.compare.gate import Gate
from workbench.compare.pairing import Pairing
from workbench.compare.profile import is_unpriced
from workbench.compare.tags import TagResult, check_targets, compare_tags
from workbench.records.run import mean_of
from workbench.stats.estimate import MIN_CLUSTERS, Estimate

if TYPE_CHECKING:
    from workbench.compare.speed import Speed


class Comparison(Gate):
    """The gate, and then the `estimate` and the `verdict` of two runs that it lets through.

    With `watching`, a live run is estimated from what has landed; that carries no verdict.
    """

    def __post_init__(self, earlier: Pairing | None) -> None:
        super().__post_init__(earlier)
        check_targets(self.options.targets, self.pairing.all_tags())
        self.estimate: Estimate | None = None
        if not self.reasons and len(self.pairing.sizes) >= MIN_CLUSTERS:
            self.estimate = self.decision.estimate
        self.verdict = self._verdict()

    def _verdict(self) -> str:
        if self.reasons:
            return "refused"
        if self.provisional or self.estimate is None:
            return "provisional"
        if self.gain_rests_on_ungraded and not self.options.allow_partial:
            return "no-reliable-change"
        return self.estimate.verdict

    @cached_property
    def means(self) -> tuple[float | None, float | None]:
        """The baseline's and the candidate's, over the paired scenarios, so that they differ by the delta."""
        if self.estimate is None:
            return self.baseline.mean, self.candidate.mean
        before = mean_of(pair.baseline.mean for pair in self.pairing.scored if pair.baseline)
        after = mean_of(pair.mean for pair in self.pairing.scored)
        return before, after

    @cached_property
    def tags(self) -> list[TagResult]:
        if self.estimate is None:
            return []
        # What overruled the whole interval would mislead each tag's as well.
        is_unsettled = self.verdict != self.estimate.verdict
        return compare_tags(self.pairing, self.options.targets, is_unsettled=is_unsettled)

    @cached_property
    def speed(self) -> "Speed | None":
        from workbench.compare.speed import compare_speed  # It needs numpy, which is slow to import.

        if self.estimate is None:
            return None
        interleaved = self.candidate.manifest.paired_with == self.baseline.id
        priced = not (is_unpriced(self.candidate) or is_unpriced(self.baseline))
        return compare_speed(self.pairing, interleaved=interleaved, priced=priced)

    @property
    def added(self) -> list[str]:
        return self.pairing.added

    @property
    def removed(self) -> list[str]:
        return self.pairing.removed

    @cached_property
    def advice(self) -> str | None:
        if self.estimate is None or self.verdict != "no-reliable-change":
            return None
        return advice(self, self.estimate)

    @property
    def method_reason(self) -> str:
        return method_reason(self)

    @cached_property
    def notes(self) -> list[str]:
        return list(comparison_notes(self, self.estimate))
