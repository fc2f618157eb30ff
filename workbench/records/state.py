"""A trial's end state, stored as its difference from the fixture.

Every value is stored as text in which words stay readable, so that JSON loses nothing and a key can be found.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Cell = str
"""One SQLite value, as `state/cells.py` spells it: NULL, 1, 1.0, 'text' or b'bytes'."""
FileKind = Literal["file", "database", "damaged", "folder", "link", "special"]
"""`damaged` is a database that SQLite cannot read, and `special` a FIFO, a socket or a device."""


@dataclass(slots=True)
class RowChange:
    """A row that was deleted, inserted or updated."""

    old: list[Cell] | None = None
    new: list[Cell] | None = None
    old_rowid: int | None = None
    new_rowid: int | None = None


@dataclass(slots=True)
class RowSummary:
    """Stands for rows that are too many to store. It can be compared, and not applied."""

    removed: int
    added: int
    digest: str
    """Of the rows added less the rows removed, in any order, and without the `ignored` columns."""
    ignored: list[str] = field(default_factory=list)


@dataclass(slots=True)
class TableChange:
    name: str
    columns: list[str]
    """As the trial left them, without the generated ones."""
    key: list[str] = field(default_factory=list)
    rows: list[RowChange] = field(default_factory=list)
    """Only the first few where there is a `summary`."""
    renumbered: list[tuple[int, int, int]] = field(default_factory=list)
    """Runs of rows of which only the rowid changed: the first old rowid, the first new one, how many."""
    summary: RowSummary | None = None
    is_internal: bool = False
    """SQLite's own bookkeeping, which is rebuilt and never compared."""
    is_virtual: bool = False
    """Its rows are compared, and are rebuilt through the internal tables that hold them."""


@dataclass(slots=True)
class SchemaChange:
    """A table, index, view, trigger or pragma, with its SQL before and after."""

    kind: str
    name: str
    old: str | None = None
    new: str | None = None
    is_internal: bool = False


@dataclass(slots=True)
class DatabaseChange:
    schema: list[SchemaChange] = field(default_factory=list)
    tables: list[TableChange] = field(default_factory=list)


@dataclass(slots=True)
class Hunk:
    """One part of a unified diff."""

    start: int
    """How many of the old lines come before it."""
    lines: list[str]
    """Each begins with a space, - or +, and keeps its line end."""


@dataclass(frozen=True, slots=True)
class FileState:
    kind: FileKind
    mode: int = 0
    size: int = 0
    digest: str = ""
    detail: str = ""
    """A link's target, what a special file is, or why a database is damaged."""


@dataclass(slots=True)
class FileChange:
    """A file, folder or link that was added, changed or deleted."""

    path: str
    """Within the fixture, and escaped as bytes are. It is empty for the fixture itself."""
    old: FileState | None = None
    new: FileState | None = None
    hunks: list[Hunk] | None = None
    content: str | None = None
    """All the bytes of a file that is no text, escaped."""
    is_inflated: bool = False
    """`content` is a git object without its compression, which would hide a key."""
    database: DatabaseChange | None = None


@dataclass(slots=True)
class FixtureChange:
    """What one trial did to one fixture. `FixtureChange()` stands for "unchanged"."""

    fixture: str = ""
    """The digest of the data that the trial began with."""
    name: str = ""
    """The fixture's own file name."""
    files: list[FileChange] = field(default_factory=list)
    written_order: list[str] = field(default_factory=list)
    """A folder's files that the trial wrote or touched, the oldest first. Build tools go by that order."""
    snapshot_json: str | None = None
    """What a fixture's snapshot function returned when the trial had ended."""
    first_snapshot_json: str | None = None
    """What it returned after the setup, where that was something else."""
    incomplete: str | None = None
    """Why the end state cannot be rebuilt from this, with the remedy."""
    ignored_left_out: bool = False
    """Changes to some ignored paths were too large to store."""
    ignore: list[str] = field(default_factory=list)
    """The entries by which they were left out."""
    was_blanked: bool = False
    """A key was taken out, so this is no longer what the trial left."""

    @property
    def snapshot(self) -> Any:
        return json.loads(self.snapshot_json or "null")

    @property
    def first_snapshot(self) -> Any:
        return json.loads(self.first_snapshot_json or self.snapshot_json or "null")


EndState = dict[str, FixtureChange]
"""By fixture. It has each of the scenario's own fixtures, changed or not."""
