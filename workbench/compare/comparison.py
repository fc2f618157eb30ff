"""The verdict on a candidate against a baseline, and the figures that go with it."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from workbench.compare.advice import advice, margin_advice
from workbench.compare.budgets import Budget, check_budget
from workbench.compare.comparison_notes import comparison_notes, method_reason
from workbench.compare.gate import Gate
from workbench.compare.margin import Margin
from workbench.compare.pairing import Pairing
from workbench.compare.profile import is_unpriced
from workbench.compare.scope_notes import scope_notes
from workbench.compare.tags import TagResult, check_targets, compare_tags
from workbench.records.run import mean_of
from workbench.stats.estimate import Estimate

if TYPE_CHECKING:
    from workbench.compare.speed import Speed

_RISE_WORTH_A_NOTE = 100


class Comparison(Gate):
    """The gate, and then the `estimate` and the `verdict` of two runs that it lets through.

    With `watching`, a live run is estimated from what has landed; that carries no verdict.
    """

    def __post_init__(self, earlier: Pairing | None) -> None:
        super().__post_init__(earlier)
        check_targets(self.options.targets, self.pairing.all_tags())
        self.estimate: Estimate | None = None
        if not self.reasons and self.has_an_interval:
            self.estimate = self.decision.estimate
        self.verdict = self._verdict()
        self.margin = self._margin()

    @property
    def withheld(self) -> str:
        """Among several candidates, what it would have been given alone and is not."""
        if self.estimate and self.options.withholds_pass:
            return f"within {self.options.margin:g} points"
        if self.estimate and self.options.withholds_verdict:
            return "an improvement" if self.estimate.delta > 0 else "a regression"
        return ""

    @property
    def is_final(self) -> bool:
        return self.estimate is not None and not self.provisional

    @property
    def fails(self) -> bool:
        """Whether the scores or a budget make the exit code 1."""
        return self.scores_fail or any(budget.exceeded for budget in self.budgets)

    @property
    def is_what_the_rounds_asked(self) -> bool:
        """Whether the candidate's rounds stopped on this very comparison."""
        manifest = self.candidate.manifest
        if not (self.estimate and manifest.question and manifest.rounds and manifest.rounds.interval):
            return False
        low, high = manifest.rounds.interval
        is_same_interval = abs(low - self.estimate.low) + abs(high - self.estimate.high) < 1e-6
        return is_same_interval and (manifest.question.margin or None) == (self.options.margin or None)

    @property
    def scores_fail(self) -> bool:
        if self.margin and self.is_final:
            return not self.margin.passed
        return self.verdict == "regression"

    def _margin(self) -> Margin | None:
        if not self.options.margin:
            return None
        if self.is_final and self.margin_test and not self.options.withholds_pass:
            return Margin.of(self.margin_test)
        return Margin(self.options.margin, passed=False)

    @cached_property
    def budgets(self) -> list[Budget]:
        limits = self.options.max_rise.items()
        if not self.is_final:
            return [Budget(driver, limit, exceeded=None) for driver, limit in limits]
        return [check_budget(self, driver, limit) for driver, limit in limits]

    def _verdict(self) -> str:
        if self.reasons:
            return "refused"
        if self.provisional or self.estimate is None:
            return "provisional"
        if self.gain_rests_on_ungraded and not self.options.allow_partial:
            return "no-reliable-change"
        if self.options.withholds_verdict:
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
        if self.estimate is None or not self.is_final:
            return None
        if self.withheld:
            return f"Alone it would be {self.withheld}. Run it again, alone, to find out."
        if self.margin:
            return margin_advice(self, self.estimate, self.margin)
        if self.verdict != "no-reliable-change":
            return None
        return advice(self, self.estimate)

    @cached_property
    def scope_notes(self) -> list[str]:
        if self.estimate is None or not self.is_final:
            return []
        return list(scope_notes(self, self.estimate))

    @property
    def method_reason(self) -> str:
        return method_reason(self)

    @cached_property
    def notes(self) -> list[str]:
        return [*self.scope_notes, *self._cost_notes(), *comparison_notes(self, self.estimate)]

    def _cost_notes(self) -> Iterator[str]:
        if not self.is_final or "cost" in self.options.max_rise:
            return
        budget = check_budget(self, "cost", _RISE_WORTH_A_NOTE)
        if budget.exceeded and budget.rise:
            yield (
                f"A trial costs {1 + budget.rise / 100:.1f} times as much as the baseline's. "
                "--max-rise cost=PERCENT fails such a rise."
            )
