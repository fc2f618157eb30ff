"""Whose fault an error in another tool's log is."""

from workbench.exchange.imported import ImportedTrial
from workbench.providers.base import ContextOverflow, OutputRejected
from workbench.providers.stops import stop_named_in
from workbench.records.trial import Criterion

# Other tools keep only an error's text. With these, a framework says that the agent ran out of steps.
_OUT_OF_STEPS = (
    "usagelimitexceeded",
    "maxturnsexceeded",
    "graphrecursionerror",
    "retries for output validation",
    "exceeded max retries count",
)


def record_error(trial: ImportedTrial, error: str) -> None:
    """For an error that ended the agent's work. Left ungraded, the agent's own would lift its mean."""
    if _is_agents_own(error):
        if trial.score is None:
            trial.blamed_for = error
        trial.score = 0.0
        trial.outcome = "failed"
        fault = Criterion(name="agent", kind="agent", passed=False, reason=error)
        trial.criteria = [fault, *trial.criteria]
    else:
        trial.lost_its_score = trial.score is not None
        trial.score = None
        trial.error = error


def _is_agents_own(error: str) -> bool:
    # Not a content filter: that is a refusal, and the log does not say whether refusing was right.
    if stop_named_in(error) in (OutputRejected, ContextOverflow):
        return True
    return any(sign in error.casefold() for sign in _OUT_OF_STEPS)
