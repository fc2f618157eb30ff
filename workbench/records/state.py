"""A trial's end state, stored as its difference from the fixture."""

from dataclasses import dataclass


@dataclass(slots=True)
class FixtureChange:
    """What one trial did to one fixture."""


EndState = dict[str, FixtureChange]
"""By fixture. It has each of the scenario's own fixtures, changed or not."""
