"""The importer seam."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from workbench.errors import WorkbenchError, listed, suggest
from workbench.records.manifest import Grading, Manifest, Scale
from workbench.records.trace import Message
from workbench.records.trial import Criterion, Outcome, Trial

TABLE = "table"


@dataclass(frozen=True)
class ImportOptions:
    suite: str | None = None
    model: str | None = None
    score: str | None = None
    cluster_by: Sequence[str] = ()
    scale: float | None = None
    """The score that means 100 points."""
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class ImportedTrial:
    """One trial as a file records it."""

    place: str
    scenario: str
    number: int | None
    score: float | None
    """In points, or as the file has it where the sheet says that it is unscaled."""
    trial: Trial = field(default_factory=lambda: Trial("", 0))
    outcome: Outcome | None = None
    """Given only where the file says more than the score does."""
    error: str = ""
    """What kept the agent from finishing, through no fault of its own."""
    grading_error: str = ""
    """What kept a finished trial from being graded. A regrade can mend that."""
    criteria: Sequence[Criterion] = ()
    messages: list[Message] | None = None
    input: Sequence[str] = ()
    input_fingerprint: str | None = None
    criteria_fingerprint: str | None = None
    check_code: str | None = None
    """A fingerprint of what else decides the score. Apart, since the other two recipes are fixed."""
    persona: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    tags: Sequence[str] = ()
    links: Sequence[str] = ()
    guardrail: bool = False
    judge_tokens: int | None = None
    judge_cost: float | None = None
    ran: bool = True
    """False for a row that only holds the place of a planned trial."""
    exported: bool = False
    """The workbench wrote it in full, so nothing about it is inferred."""


@dataclass
class ImportedRun:
    """One run's worth of rows, and what the file says about them."""

    source: str
    rows: list[ImportedTrial]
    label: str | None = None
    """What tells it from the file's other runs."""
    suite: str | None = None
    version: str | None = None
    model: str | None = None
    judge: str | None = None
    scorer: str = ""
    git_sha: str | None = None
    git_dirty: bool | None = None
    simulated: bool = False
    planned: Mapping[str, int] = field(default_factory=dict)
    """Trials that were meant to run, so that a cancelled log does not look complete."""
    notes: list[str] = field(default_factory=list)
    scale: Scale | None = None
    manifest: Manifest | None = None
    grading: Grading | None = None
    """With `manifest`, the records of the run that an export was made from."""


class Importer(Protocol):
    """What a module must have to read a JSON format."""

    FORMAT: str

    def recognises(self, document: Any) -> bool: ...

    def read(self, path: Path, document: Any, options: ImportOptions) -> list[ImportedRun]:
        """A document of the wrong shape may raise any lookup, type or value error."""


def pick_scorer(path: Path, names: Iterable[str], options: ImportOptions, notes: list[str]) -> str:
    """The one asked for, or else the first."""
    known = list(dict.fromkeys(names))
    if not known:
        raise WorkbenchError(
            f"{path} has no scores. Score it in the tool that wrote it, and import it again."
        )
    if options.score is not None:
        if options.score not in known:
            raise WorkbenchError(
                f"{path} has no score named '{options.score}'. {suggest(options.score, known)}"
            )
        return options.score
    if known[1:]:
        notes.append(f"Scored by {known[0]}; --score picks another: {listed(known[1:], 8)}.")
    return known[0]
