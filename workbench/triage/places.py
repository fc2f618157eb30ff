"""Where in a run a reader is sent."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Place:
    """A scenario of a run, and if they are known, the trial and the step to look at."""

    run: str
    """The run's id."""
    scenario: str
    trial: int | None = None
    step: int | None = None
    """Counted from 1, as `steps_of` numbers them."""
