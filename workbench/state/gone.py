"""When a stored end state cannot answer."""

from workbench.files.limits import MEGABYTE
from workbench.records.state import FixtureChange

STORED_BYTES = 16 * MEGABYTE
"""The most that one trial's change to one fixture may take."""


class StateGone(Exception):
    """The end state cannot be rebuilt or compared. That is no fault of the agent's, and never a pass."""


def too_large() -> str:
    return (
        f"the trial changed more than the {STORED_BYTES // MEGABYTE} MB that are stored of one fixture. "
        "Add bulky paths to the fixture's ignore, or use a smaller fixture"
    )


def require_unblanked(change: FixtureChange) -> None:
    if change.was_blanked:
        raise StateGone("the end state held an API key, which was blanked out of it")
