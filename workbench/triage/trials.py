"""Which trial of a scenario to read first, and its trace."""

from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.records.run import Run, ScenarioResult
from workbench.records.trace import Trace
from workbench.records.trial import Grade


class TraceOrProblem(NamedTuple):
    trace: Trace | None
    problem: str = ""
    """Why there is no trace."""


def first_to_read(
    baseline: ScenarioResult | None, candidate: ScenarioResult | None
) -> tuple[Grade | None, Grade | None]:
    """The difference shows best between a failure of the worse arm and a pass of the other."""
    if baseline is None or candidate is None:
        return baseline.worst if baseline else None, candidate.worst if candidate else None
    if baseline.mean is not None and candidate.mean is not None and baseline.mean < candidate.mean:
        return baseline.worst, candidate.first("passed") or candidate.worst
    return baseline.first("passed") or baseline.worst, candidate.worst


def goal_of(scenario: str, candidate: Run, baseline: Run | None) -> str | None:
    """The simulated user's, as the candidate met it, or else as the baseline did."""
    for run in (candidate, baseline):
        if run and scenario in run.results:
            return run.results[scenario].scenario.user_goal
    return None


def read_trace(run: Run, grade: Grade) -> TraceOrProblem:
    """A grade is worth showing without its trace, which git ignores and a score table never had."""
    try:
        return TraceOrProblem(run.trace(grade.scenario, grade.trial))
    except WorkbenchError as error:
        return TraceOrProblem(trace=None, problem=str(error))
