"""The comparison of a candidate with a baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from workbench.compare import refusal
from workbench.compare.pairing import Pairing
from workbench.compare.power import advice
from workbench.compare.tags import TagResult, check_targets, compare_tags
from workbench.errors import counted, listed
from workbench.records.config import DEFAULT_COVERAGE
from workbench.records.run import Run, mean_of
from workbench.stats.calibrated import from_digests
from workbench.stats.choice import BOOTSTRAP_FROM, MethodChoice, choose_method
from workbench.stats.estimate import MIN_CLUSTERS, Estimate, Method

if TYPE_CHECKING:
    from workbench.compare.speed import Speed

_LIVE_ITERATIONS = 2_000
_LIVE_BOOTSTRAP_SCENARIOS = 1_000


@dataclass(frozen=True)
class CompareOptions:
    method: MethodChoice = "auto"
    targets: tuple[str, ...] = ()
    allow_partial: bool = False
    min_coverage: float = DEFAULT_COVERAGE


class Comparison:
    """With `watching`, a live run is estimated from what has landed; that carries no verdict."""

    def __init__(
        self,
        candidate: Run,
        baseline: Run,
        options: CompareOptions,
        watching: bool = False,
        earlier: Pairing | None = None,
    ) -> None:
        self.candidate, self.baseline, self.options = candidate, baseline, options
        self.provisional = watching and "live" in (candidate.state, baseline.state)
        ending = candidate.manifest.ending
        decided = ending and candidate.manifest.baseline == baseline.id and candidate.grading_id == "1"
        decided_on = set(ending.decided_on) if ending and decided else set()
        self.stopped_early = bool(decided_on)
        self.pairing = Pairing(candidate, baseline, self.provisional, decided_on or None, earlier)
        check_targets(options.targets, (tag for pair in self.pairing.pairs for tag in pair.tags))
        self.reasons = refusal.mismatches(candidate, baseline)
        self._gaps: list[str] = []
        # Between two suites, gaps in coverage follow from the first reason and would bury it.
        if not (self.provisional or refusal.differ(candidate.manifest.suite, baseline.manifest.suite)):
            self._gaps += refusal.coverage_gaps(candidate, baseline, self.pairing, options.min_coverage)
            self.reasons += [] if options.allow_partial or self.stopped_early else self._gaps
            self.reasons += refusal.too_few_clusters(self.pairing)
        self.estimate: Estimate | None = None
        if not self.reasons and len(self.pairing.sizes) >= MIN_CLUSTERS:
            self.estimate = self._estimate(self._method())

    @property
    def verdict(self) -> str:
        if self.reasons:
            return "refused"
        return "provisional" if self.provisional or self.estimate is None else self.estimate.verdict

    @cached_property
    def means(self) -> tuple[float | None, float | None]:
        """The baseline's and the candidate's, over the paired scenarios, so that they differ by the delta."""
        if self.estimate is None:
            return self.baseline.mean, self.candidate.mean
        scored = self.pairing.scored
        return mean_of(pair.baseline.mean for pair in scored if pair.baseline), mean_of(
            pair.mean for pair in scored
        )

    @cached_property
    def tags(self) -> list[TagResult]:
        return compare_tags(self.pairing, self.options.targets, self.provisional) if self.estimate else []

    @cached_property
    def speed(self) -> "Speed | None":
        from workbench.compare.speed import compare_speed

        interleaved = self.candidate.manifest.paired_with == self.baseline.id
        return compare_speed(self.pairing, interleaved) if self.estimate else None

    @cached_property
    def advice(self) -> str | None:
        if self.estimate and self.verdict == "no-reliable-change":
            return advice(self.pairing, self.estimate, self.options.method)
        return None

    @property
    def method_reason(self) -> str:
        effective = f"{self.pairing.effective_clusters:.1f} effective clusters"
        if self.options.method != "auto":
            return f"as asked, with {effective}"
        if self.stopped_early:
            return "the early stop rests on it"
        if choose_method("auto", self.pairing.effective_clusters) == "calibrated":
            return f"{effective} are too few for the bootstrap, which needs {BOOTSTRAP_FROM}"
        return (
            f"{effective} are enough for it"
            if self._method() == "bootstrap"
            else "quicker while the run is live"
        )

    @property
    def added(self) -> list[str]:
        return [pair.id for pair in self.pairing.pairs if pair.baseline is None]

    @property
    def removed(self) -> list[str]:
        return [pair.id for pair in self.pairing.pairs if pair.candidate is None]

    @cached_property
    def notes(self) -> list[str]:
        return list(self._notes())

    def _method(self) -> Method:
        too_slow = self.provisional and len(self.pairing.scored) > _LIVE_BOOTSTRAP_SCENARIOS
        if self.options.method == "auto" and (self.stopped_early or too_slow):
            return "calibrated"
        return choose_method(self.options.method, self.pairing.effective_clusters)

    def _estimate(self, method: Method) -> Estimate:
        if method == "calibrated":
            return from_digests([cluster.digest for cluster in self.pairing.clusters if cluster.scored])
        from workbench.stats.bootstrap import ITERATIONS, bootstrap  # A run with no baseline needs no numpy.

        return bootstrap(self.pairing.scores, _LIVE_ITERATIONS if self.provisional else ITERATIONS)

    def _notes(self) -> Iterator[str]:
        if self.estimate and not self.provisional:
            yield from self._estimate_notes(self.estimate)
        if self.added:
            yield f"Only in the candidate, so left out: {listed(self.added, 8)}."
        if self.removed:
            yield f"Only in the baseline, so left out: {listed(self.removed, 8)}."
        if unknown := refusal.unchecked(self.candidate, self.baseline):
            yield f"Unchecked, since the files do not record them: {', '.join(unknown)}."

    def _estimate_notes(self, estimate: Estimate) -> Iterator[str]:
        if self.stopped_early:
            yield (
                f"Stopped early, on {counted(len(self.pairing.scored), 'scenario')}: the regression stands, "
                "and the estimate of its size leans high."
            )
            return
        other = self._estimate("bootstrap" if estimate.method == "calibrated" else "calibrated")
        if other.verdict != estimate.verdict:
            yield (
                f"The methods disagree: the {other.method} interval, [{other.low:+.1f}, "
                f"{other.high:+.1f}], would say "
                f"{other.verdict.replace('-', ' ')}. The {estimate.method} one decides."
            )
        if "live" in (self.candidate.state, self.baseline.state):
            yield (
                "A run is still live, so these figures will change. "
                "Acting on a live interval inflates false verdicts."
            )
        if self._gaps:
            yield "Partial, as --allow-partial permits: " + " ".join(
                gap.partition(". ")[0] + "." for gap in self._gaps
            )
        shared = (
            pair for pair in self.pairing.pairs if pair.candidate and pair.baseline and not pair.guardrail
        )
        if lost := [pair for pair in shared if pair.delta is None]:
            before = mean_of(pair.baseline.mean for pair in lost if pair.baseline)
            hint = "" if before is None else f" The baseline scored {before:.1f} on those it has."
            yield f"Ungraded in one run, so left out of both means: {listed(pair.id for pair in lost)}.{hint}"
