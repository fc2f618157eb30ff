"""What the doctor reports."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    """One fault of a suite, and where it lies."""

    kind: str
    message: str
    scenario: str | None = None
    rubric: str | None = None
    criterion: str | None = None
    """The scenario's criterion that is at fault, where it is a single one."""
    evidence: list[str] = field(default_factory=list)

    @property
    def subject(self) -> str:
        return self.scenario or self.rubric or ""
