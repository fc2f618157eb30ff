"""Where two trials of a scenario parted in a way that mattered.

The first call that differs misleads: one agent that passes twice seldom makes the same calls. So the place
that is marked is a call that departs from the expected ones, in a way that goes with failing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.records.trace import Trace
from workbench.records.trial import Grade
from workbench.triage.align import StepPair
from workbench.triage.deviations import Action, Deviation, deviations_of
from workbench.triage.expectation import Expectation
from workbench.triage.steps import Step, steps_of

_MOST_TRIALS_READ = 10
_LEAST_TRIALS = 3


@dataclass(frozen=True)
class Fault:
    """A telling deviation of a failed trial, at its step."""

    deviation: Deviation
    step: int | None

    def __str__(self) -> str:
        return f"{self.deviation.action}: {self.deviation.detail}"


class _CallsByOutcome(NamedTuple):
    passing: list[set[str]]
    failing: list[set[str]]


def faults_of(
    trace: Trace | None, grade: Grade | None, expectation: Expectation | None, telling: Sequence[Action]
) -> list[Fault]:
    """The most telling first. A trial that passed has none, whatever it called."""
    if trace is None or expectation is None or grade is None or grade.outcome != "failed":
        return []
    deviations = [each for each in deviations_of(trace, expectation) if each.action in telling]
    deviations.sort(key=lambda deviation: telling.index(deviation.action))
    if not deviations:
        return []
    calls = [step for step in steps_of(trace) if step.kind == "call" and not step.is_earlier]
    return [Fault(each, None if each.call is None else calls[each.call].number) for each in deviations]


def with_faults(
    pairs: list[StepPair], baseline: Sequence[Fault], candidate: Sequence[Fault]
) -> list[StepPair]:
    """Each fault stands beside its call. The first is the turning point."""
    before = {fault.step: fault for fault in baseline}
    after = {fault.step: fault for fault in candidate}
    marked = []
    for pair in pairs:
        marked.append(
            replace(
                pair, baseline=_remarked(pair.baseline, before), candidate=_remarked(pair.candidate, after)
            )
        )
    return marked


def _remarked(step: Step | None, faults: dict[int | None, Fault]) -> Step | None:
    if step is None or step.number not in faults:
        return step
    deviation = faults[step.number].deviation
    return replace(step, remark=f"{deviation.action.kind} call: {deviation.detail}", is_at_fault=True)


def with_parting_call(pairs: list[StepPair], scenario: str, runs: Sequence[Run]) -> list[StepPair]:
    """For a pass beside a failure, where no expected call explains it.

    It marks the first call that tells all the scenario's passing trials from all its failing ones. If there
    is none, it marks the first call that differs, and says that this may be harmless.
    """
    differing = [
        (index, step)
        for index, pair in enumerate(pairs)
        for step in pair.steps
        if pair.differs and step.kind == "call"
    ]
    if not differing:
        return pairs
    calls = _calls_by_outcome(scenario, runs)
    index, step = differing[0]
    remarked = replace(step, remark="first differing call, which may be harmless", may_be_harmless=True)
    for other_index, other_step in differing:
        if found := _parts_outcomes(other_step, calls):
            index = other_index
            step = other_step
            remarked = replace(step, remark=found)
            break
    pair = pairs[index]
    if step is pair.baseline:
        pair = replace(pair, baseline=remarked)
    else:
        pair = replace(pair, candidate=remarked)
    return [*pairs[:index], pair, *pairs[index + 1 :]]


def _parts_outcomes(step: Step, calls: _CallsByOutcome) -> str:
    if len(calls.passing) + len(calls.failing) < _LEAST_TRIALS or not (calls.passing and calls.failing):
        return ""
    in_passing = sum(step.identity in made for made in calls.passing)
    in_failing = sum(step.identity in made for made in calls.failing)
    if (in_passing, in_failing) not in ((len(calls.passing), 0), (0, len(calls.failing))):
        return ""
    passes = f"{in_passing} of {len(calls.passing)} passing trials"
    return f"this call is in {passes}, and in {in_failing} of {len(calls.failing)} failing"


def _calls_by_outcome(scenario: str, runs: Sequence[Run]) -> _CallsByOutcome:
    calls = _CallsByOutcome([], [])
    for run in runs:
        graded = [grade for grade in run.results[scenario].grades.values() if grade.score is not None]
        for grade in graded[:_MOST_TRIALS_READ]:
            try:
                trace = run.trace(scenario, grade.trial)
            except (WorkbenchError, OSError):
                continue
            if not trace.tool_calls_unknown:
                group = calls.passing if grade.outcome == "passed" else calls.failing
                group.append({call.canonical() for call in trace.tool_calls})
    return calls
