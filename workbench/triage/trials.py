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


def first_to_read(result: ScenarioResult, *, is_baseline: bool) -> Grade | None:
    """The difference shows best between a baseline's passing trial and a candidate's failing one."""
    if is_baseline:
        return result.first("passed") or result.worst
    return result.worst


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
