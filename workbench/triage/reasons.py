"""The most telling reason for a scenario's result, for a row of a list."""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.compare.pairing import ScenarioPair
from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.triage.deviations import Action
from workbench.triage.expectation import expectation_of
from workbench.triage.turning_point import faults_of


class TellingReason(NamedTuple):
    text: str
    is_the_baselines: bool = False
    is_a_call: bool = False


def telling_reason(pair: ScenarioPair, runs: Sequence[Run], telling: Sequence[Action]) -> TellingReason:
    """`runs` has the candidate first. Of a scenario that now passes, it says why the baseline failed.

    A call that departs says more than a criterion such as "the final database differs".
    """
    if pair.candidate is None:
        return TellingReason(pair.reason)
    grade = pair.candidate.worst
    run = runs[0]
    if grade and grade.outcome == "passed" and pair.baseline:
        grade = pair.baseline.first("failed")
        run = runs[1]
    if grade is None:
        return TellingReason("")
    is_the_baselines = run is not runs[0]
    is_agents_fault = any(criterion.kind == "agent" for criterion in grade.failures)
    if telling and grade.outcome == "failed" and not is_agents_fault:
        try:
            trace = run.trace(pair.id, grade.trial)
        except (WorkbenchError, OSError):
            trace = None
        if faults := faults_of(trace, grade, expectation_of(pair.id, runs), telling):
            return TellingReason(str(faults[0]), is_the_baselines, is_a_call=True)
    return TellingReason(grade.reason, is_the_baselines)
