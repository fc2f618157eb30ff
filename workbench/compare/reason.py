"""A reason why a run gets no verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reason:
    short: str
    """A few words, for a list of runs."""
    text: str
    """One sentence, with both runs' values where they differ."""
    remedy: str

    @property
    def message(self) -> str:
        return f"{self.text} {self.remedy}"


def both(baseline: object, candidate: object) -> str:
    return f"baseline {baseline}, candidate {candidate}"
