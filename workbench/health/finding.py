"""What the doctor reports."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    scenario: str | None = None
    rubric: str | None = None
    evidence: list[str] = field(default_factory=list)
