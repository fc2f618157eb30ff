"""The one rule that says whether two runs can be compared. Every command and screen asks it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from workbench.compare.broken import crashed, crashed_in_its_worktree, wrote_to_a_fixture
from workbench.compare.coverage import coverage_gaps, gaps_of_one_run, partial_remedy
from workbench.compare.early import justifies_stopping
from workbench.compare.mismatch import are_of_two_suites, mismatches
from workbench.compare.pairing import Pairing
from workbench.compare.reason import Reason
from workbench.compare.ungraded import Zeroed
from workbench.errors import counted
from workbench.records.config import DEFAULT_COVERAGE
from workbench.records.manifest import NATIVE
from workbench.records.run import Run
from workbench.stats.choice import MethodChoice
from workbench.stats.decision import Decision
from workbench.stats.estimate import MIN_CLUSTERS, Verdict

_LIVE_ITERATIONS = 2_000
_LIVE_BOOTSTRAP_SCENARIOS = 1_000


@dataclass(frozen=True)
class CompareOptions:
    method: MethodChoice = "auto"
    targets: tuple[str, ...] = ()
    allow_partial: bool = False
    min_coverage: float = DEFAULT_COVERAGE


class Gate:
    """With `watching`, a live run is refused only for what no further trial could mend."""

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
        self.provisional = watching and "live" in (candidate.state, baseline.state)
        self._decided_on = self._early_stop()
        self.stopped_early = self._decided_on is not None
        self.pairing = Pairing(candidate, baseline, self.provisional, self._decided_on, earlier)
        self.lifted: list[Reason] = []
        """What would have been refused without --allow-partial."""
        self.reasons = [*_same_run(candidate, baseline), *mismatches(candidate, baseline)]
        # Between two suites, every other reason follows from the first and would bury it.
        if not self.provisional and not are_of_two_suites(candidate, baseline):
            self._add_reasons_from_trials()

    @cached_property
    def decision(self) -> Decision:
        digests = [cluster.digest for cluster in self.pairing.clusters if cluster.scored]
        iterations = _LIVE_ITERATIONS if self.provisional else None
        return Decision(self.pairing.scores, self.choice, iterations, digests)

    @property
    def choice(self) -> MethodChoice:
        is_slow = self.provisional and len(self.pairing.scored) > _LIVE_BOOTSTRAP_SCENARIOS
        if self.options.method == "auto" and (self.stopped_early or is_slow):
            return "calibrated"
        return self.options.method

    @cached_property
    def zeroed(self) -> Zeroed:
        left_out = set(self.candidate.manifest.left_out or ())
        # A workspace that lowers min_coverage has said that it compares parts of the suite.
        if self.options.min_coverage < DEFAULT_COVERAGE:
            left_out = set()
        return Zeroed(self.pairing, self._decided_on, left_out)

    @cached_property
    def zeroed_verdict(self) -> Verdict:
        if not self.zeroed.zeros:
            return self.decision.verdict
        return Decision(self.zeroed.clusters(), self.choice).verdict

    def _early_stop(self) -> set[str] | None:
        """The scenarios that an early stop rests on, if it was decided on these very scores."""
        manifest = self.candidate.manifest
        ending = manifest.ending
        if ending is None or not ending.decided_on:
            return None
        # An export keeps no ids, so there the scores alone must justify the stop.
        is_as_decided = manifest.baseline == self.baseline.id and self.candidate.grading_id == "1"
        if manifest.source == NATIVE and not is_as_decided:
            return None
        finished = set(ending.decided_on)
        if justifies_stopping(self.candidate, self.baseline, finished, self.options.min_coverage):
            return finished
        return None

    def _add_reasons_from_trials(self) -> None:
        self.reasons += [*wrote_to_a_fixture(self.baseline), *wrote_to_a_fixture(self.candidate)]
        if baseline_crashes := list(crashed(self.baseline)):
            self.reasons += baseline_crashes
        else:
            self._add_liftable(list(crashed_in_its_worktree(self.baseline, self.candidate)))
        gaps = []
        # Only a regression can be stopped early. Under another --method, the part may not show one.
        if not (self.stopped_early and self.decision.verdict == "regression"):
            gaps = coverage_gaps(self.candidate, self.baseline, self.pairing, self.options.min_coverage)
            self._add_liftable(gaps)
        # After an outage clusters are missing too, and adding scenarios is not the remedy.
        if not gaps or self.options.allow_partial:
            self.reasons += _too_few_clusters(self.pairing)
        if not self.reasons:
            self._add_liftable(list(self._decided_by_ungraded()))
        crashes = list(crashed(self.candidate))
        if crashes and (self.reasons or self.decision.verdict != "regression"):
            self.reasons += crashes

    def _add_liftable(self, reasons: list[Reason]) -> None:
        if self.options.allow_partial:
            self.lifted += reasons
        else:
            self.reasons += reasons

    def _decided_by_ungraded(self) -> Iterator[Reason]:
        zeroed = self.zeroed
        if not zeroed.zeros:
            return
        is_regression = self.decision.verdict == "regression"
        would_be_regression = self.zeroed_verdict == "regression"
        if would_be_regression and not is_regression:
            text = (
                f"The candidate has {counted(zeroed.candidate_zeros, 'errored or ungraded trial')}, "
                "and if those were failures it would be a regression."
            )
            yield Reason("ungraded trials could decide", text, partial_remedy(self.candidate))
        # The baseline's errors may hide its own failures, and the candidate must not be blamed for that.
        if is_regression and not would_be_regression and zeroed.baseline_zeros:
            text = (
                f"The baseline has {counted(zeroed.baseline_zeros, 'errored trial')}, "
                "and the candidate is a regression only if those were not failures."
            )
            yield Reason("ungraded trials could decide", text, partial_remedy(self.baseline))


def reasons_of_one_run(run: Run, pairing: Pairing, options: CompareOptions) -> list[Reason]:
    """Why a run with no baseline must not exit 0."""
    reasons = [*wrote_to_a_fixture(run), *crashed(run)]
    if not (options.allow_partial and run.counts.graded):
        reasons += gaps_of_one_run(run, pairing, options.min_coverage)
    return reasons


def _same_run(candidate: Run, baseline: Run) -> Iterator[Reason]:
    if candidate.origin and candidate.origin == baseline.origin:
        text = f"The candidate and the baseline are the same run, {candidate.id}."
        remedy = "A name stands for the newest run of that name. `workbench runs --json` gives each run's id."
        if candidate.folder is None:
            remedy = "Name another file as the baseline."
        yield Reason("same run", text, remedy)


def _too_few_clusters(pairing: Pairing) -> Iterator[Reason]:
    if len(pairing.sizes) < MIN_CLUSTERS:
        text = (
            f"The scenarios graded in both runs form {counted(len(pairing.sizes), 'cluster')}, "
            f"and an interval needs {MIN_CLUSTERS}."
        )
        remedy = "Grade more, or add scenarios that share no fixture or variant group with the others."
        yield Reason("too few clusters", text, remedy)
