"""What a person may say about a file that is read as a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ImportOptions:
    """The flags of `import`, which every command that takes a file for a run shares."""

    suite: str | None = None
    model: str | None = None
    score: str | None = None
    cluster_by: Sequence[str] = ()
    scale: float | None = None
    """The score that means 100 points."""
    columns: Mapping[str, str] = field(default_factory=dict)
