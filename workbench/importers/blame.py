"""Whose fault an error in another tool's log is."""

from workbench.importers.base import Row
from workbench.records.trial import Criterion

# Other tools keep only an error's text. These are the codes and words with which a host or a
# framework says that the model's own output, or the agent's own loop, ended the trial.
_AGENTS_OWN = (
    "tool_use_failed",
    "context_length_exceeded",
    "contextwindowexceeded",
    "maximum context length",
    "prompt is too long",
    "usagelimitexceeded",
    "maxturnsexceeded",
    "graphrecursionerror",
    "retries for output validation",
    "exceeded max retries count",
)


def record_error(row: Row, error: str) -> None:
    """For an error that ended the agent's work. Left ungraded, the agent's own would lift its mean."""
    if any(sign in error.casefold() for sign in _AGENTS_OWN):
        row.score = 0.0
        row.outcome = "failed"
        row.criteria = [Criterion("agent", "agent", False, error), *row.criteria]
    else:
        row.score = None
        row.error = error
