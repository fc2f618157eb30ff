"""The comparison of a candidate with a baseline."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from workbench.compare.advice import advice
from workbench.compare.broken import crash_note
from workbench.compare.coverage import partial_remedy
from workbench.compare.gate import CompareOptions, Gate
from workbench.compare.mismatch import unchecked
from workbench.compare.pairing import Pairing
from workbench.compare.tags import TagResult, check_targets, compare_tags
from workbench.errors import counted, listed
from workbench.records.run import Run, mean_of
from workbench.stats.choice import BOOTSTRAP_FROM
from workbench.stats.decision import DIFFERING_FROM
from workbench.stats.estimate import MIN_CLUSTERS, Estimate

if TYPE_CHECKING:
    from workbench.compare.speed import Speed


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
        self.candidate = candidate
        self.baseline = baseline
        self.options = options
        self._gate = Gate(candidate, baseline, options, watching, earlier)
        self.provisional = self._gate.provisional
        self.stopped_early = self._gate.stopped_early
        self.pairing = self._gate.pairing
        self.reasons = self._gate.reasons
        check_targets(options.targets, (tag for pair in self.pairing.pairs for tag in pair.tags))
        self.estimate: Estimate | None = None
        if not self.reasons and len(self.pairing.sizes) >= MIN_CLUSTERS:
            self.estimate = self._gate.decision.estimate
        self.verdict = self._verdict()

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
        return compare_tags(self.pairing, self.options.targets, is_unsettled)

    @cached_property
    def speed(self) -> "Speed | None":
        from workbench.compare.speed import compare_speed

        interleaved = self.candidate.manifest.paired_with == self.baseline.id
        return compare_speed(self.pairing, interleaved) if self.estimate else None

    @cached_property
    def advice(self) -> str | None:
        if self.estimate is None or self.verdict != "no-reliable-change":
            return None
        if self._improvement_rests_on_ungraded:
            return f"The gain may come from ungraded trials alone. {partial_remedy(self.candidate)}"
        return advice(self.pairing, self.estimate, self.options.method)

    @property
    def method_reason(self) -> str:
        effective = f"{self.pairing.effective_clusters:.1f} effective clusters"
        decision = self._gate.decision
        if self.options.method != "auto":
            return f"as asked, with {effective}"
        if self.stopped_early:
            return "the early stop rests on it"
        match decision.ground:
            case "asked":
                return "quicker while the run is live"
            case "few-clusters":
                return f"{effective} are too few for the bootstrap, which needs {BOOTSTRAP_FROM}"
            case "few-differ":
                differing = counted(decision.differing, "scenario")
                return f"the runs differ on {differing}, and the bootstrap needs {DIFFERING_FROM}"
            case "unconfirmed":
                return "it does not confirm the bootstrap's verdict"
            case "enough":
                return f"{effective} are enough for it"

    @property
    def added(self) -> list[str]:
        return [pair.id for pair in self.pairing.pairs if pair.baseline is None]

    @property
    def removed(self) -> list[str]:
        return [pair.id for pair in self.pairing.pairs if pair.candidate is None]

    @cached_property
    def notes(self) -> list[str]:
        return list(self._notes())

    def _verdict(self) -> str:
        if self.reasons:
            return "refused"
        if self.provisional or self.estimate is None:
            return "provisional"
        if self._improvement_rests_on_ungraded and not self.options.allow_partial:
            return "no-reliable-change"
        return self.estimate.verdict

    @property
    def _improvement_rests_on_ungraded(self) -> bool:
        is_improvement = self.estimate is not None and self.estimate.verdict == "improvement"
        return is_improvement and self._gate.zeroed_verdict != "improvement"

    def _notes(self) -> Iterator[str]:
        if self.estimate and not self.provisional:
            yield from self._estimate_notes(self.estimate)
        if self.added:
            yield f"Only in the candidate, so left out: {listed(self.added, 8)}."
        if self.removed:
            yield f"Only in the baseline, so left out: {listed(self.removed, 8)}."
        yield from _limit_notes(self.candidate, self.baseline)
        if unknown := unchecked(self.candidate, self.baseline):
            yield f"Unchecked, since the files do not record them: {', '.join(unknown)}."

    def _estimate_notes(self, estimate: Estimate) -> Iterator[str]:
        if self._gate.lifted:
            lifted = " ".join(reason.text for reason in self._gate.lifted)
            yield f"Partial, as --allow-partial permits: {lifted}"
        if self.stopped_early:
            yield (
                f"Stopped early, on {counted(len(self.pairing.scored), 'scenario')}. The candidate is very "
                "likely worse, but the size of the loss leans high, and a full run can still end undecided."
            )
            return
        if self._improvement_rests_on_ungraded:
            zeros = counted(self._gate.zeroed.zeros, "errored or ungraded trial")
            yield f"The graded trials show an improvement, which is gone once {zeros} score 0."
        other = self._gate.decision.other_estimate
        if other.verdict != estimate.verdict:
            yield (
                f"The methods disagree: the {other.method} interval, [{other.low:+.1f}, {other.high:+.1f}], "
                f"would say {other.verdict.replace('-', ' ')}. The {estimate.method} one decides."
            )
        if "live" in (self.candidate.state, self.baseline.state):
            yield (
                "A run is still live, so these figures will change. "
                "Acting on a live interval inflates false verdicts."
            )
        yield from _lost_scenario_notes(self.pairing)
        yield from crash_note(self.baseline)
        yield from _same_commit_note(self.candidate, self.baseline)


def _lost_scenario_notes(pairing: Pairing) -> Iterator[str]:
    shared = [pair for pair in pairing.pairs if pair.candidate and pair.baseline and not pair.guardrail]
    lost = [pair for pair in shared if pair.delta is None]
    if not lost:
        return
    note = f"Ungraded in one run, so left out of both means: {listed(pair.id for pair in lost)}."
    before = mean_of(pair.baseline.mean for pair in lost if pair.baseline)
    if before is not None:
        note += f" The baseline scored {before:.1f} on those it has."
    yield note


def _same_commit_note(candidate: Run, baseline: Run) -> Iterator[str]:
    ours, theirs = candidate.manifest, baseline.manifest
    if ours.paired_with == baseline.id and ours.git_sha == theirs.git_sha and not ours.git_dirty:
        yield "Both arms ran the same commit, so no change was tested."


def _limit_notes(candidate: Run, baseline: Run) -> Iterator[str]:
    before = baseline.manifest.limits or {}
    after = candidate.manifest.limits or {}
    for name in sorted(before.keys() & after.keys()):
        if before[name] != after[name]:
            yield (
                f"The limit {name} differs: baseline {before[name]:g}, candidate {after[name]:g}. "
                "That alone can move the score."
            )
