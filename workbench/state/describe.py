"""A stored change as lines to show. It needs no fixture. The text is the agent's, and is not made safe."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from workbench.errors import counted, listed
from workbench.records.state import DatabaseChange, FileChange, FixtureChange, Hunk, TableChange
from workbench.state.cells import one_line, show_cell, show_path
from workbench.state.ignore import Ignore
from workbench.state.mismatches import what
from workbench.state.snapshots import unlike_places
from workbench.state.tree import is_git_noise

LineKind = Literal["heading", "removed", "added", "context"]
_CELL_LENGTH = 1000


class Line(NamedTuple):
    kind: LineKind
    text: str
    """One line, without a leading - or +."""


def describe(change: FixtureChange) -> list[Line]:
    """Empty where nothing changed."""
    lines: list[Line] = []
    for file in change.files:
        if not is_git_noise(file):
            lines += _file_lines(file, show_path(file.path or change.name))
    if change.first_snapshot_json is not None:
        lines += _snapshot_lines(change)
    if change.incomplete:
        lines.append(Line("context", f"Not all of it is stored: {change.incomplete}."))
    if change.ignored_left_out:
        lines.append(Line("context", f"The changes to {left_out(change)} were too large to store."))
    return lines


def left_out(change: FixtureChange) -> str:
    """The ignored paths whose changes are not stored."""
    return one_line(listed(change.ignore)) or "ignored paths"


def _file_lines(file: FileChange, name: str) -> Iterator[Line]:
    old = file.old
    new = file.new
    if new is None:
        yield Line("heading", f"{name} (deleted)")
        if old:
            yield Line("removed", what(old))
        return
    body = list(_body(file, name))
    if old is None:
        yield Line("heading", f"{name} (added)")
        if not body or file.database:
            yield Line("added", what(new))
    elif old.kind != new.kind or old.detail != new.detail:
        yield Line("heading", f"{name} (replaced)")
        yield Line("removed", what(old))
        yield Line("added", what(new))
    elif file.database is None or old.mode != new.mode:
        yield Line("heading", name)
        if old.mode != new.mode:
            yield Line("removed", f"mode {old.mode:03o}")
            yield Line("added", f"mode {new.mode:03o}")
        if not body and new.kind == "file" and old.digest != new.digest:
            yield Line("removed", what(old))
            yield Line("added", f"{what(new)}, with other content")
    yield from body


def _body(file: FileChange, name: str) -> Iterator[Line]:
    if file.database:
        yield from _database_lines(file.database, f"{name}: " if file.path else "")
    shift = 0
    for hunk in file.hunks or []:
        old_count = sum(not line.startswith("+") for line in hunk.lines)
        new_count = sum(not line.startswith("-") for line in hunk.lines)
        old_start = hunk.start + bool(old_count)
        new_start = hunk.start + shift + bool(new_count)
        yield Line("context", f"@@ -{old_start},{old_count} +{new_start},{new_count} @@")
        yield from _hunk_lines(hunk)
        shift += new_count - old_count


def _hunk_lines(hunk: Hunk) -> Iterator[Line]:
    kinds: dict[str, LineKind] = {"-": "removed", "+": "added"}
    for line in hunk.lines:
        kind = kinds.get(line[:1], "context")
        yield Line(kind, one_line(line[1:].removesuffix("\n")))
        if kind != "context" and not line.endswith("\n"):
            yield Line("context", "(no line end)")


def _database_lines(change: DatabaseChange, place: str) -> Iterator[Line]:
    for each in change.schema:
        if each.is_internal:
            continue
        yield Line("heading", f"{place}{each.kind} {one_line(each.name)}")
        if each.old:
            yield Line("removed", " ".join(each.old.split()))
        if each.new:
            yield Line("added", " ".join(each.new.split()))
    for table in change.tables:
        if not table.is_internal and (table.rows or table.summary):
            yield Line("heading", place + one_line(table.name))
            yield from _row_lines(table)


def _row_lines(table: TableChange) -> Iterator[Line]:
    for row in table.rows:
        shown = list(range(len(table.columns)))
        if row.old is not None and row.new is not None and table.key:
            # An update shows its key and what changed, which a wide row would bury.
            shown = [at for at in shown if table.columns[at] in table.key or row.old[at] != row.new[at]]
        if row.old is not None:
            yield Line("removed", _cells(table, row.old, shown))
        if row.new is not None:
            yield Line("added", _cells(table, row.new, shown))
    if table.summary:
        amount = f"{counted(table.summary.removed, 'old row')} gone and {table.summary.added:,} new"
        yield Line("context", f"These are only the first. In all, {amount}.")


def _cells(table: TableChange, cells: list[str], shown: list[int]) -> str:
    return ", ".join(f"{one_line(table.columns[at])} = {show_cell(cells[at], _CELL_LENGTH)}" for at in shown)


def _snapshot_lines(change: FixtureChange) -> Iterator[Line]:
    try:
        places = list(unlike_places(change.first_snapshot, change.snapshot, Ignore([])))
    except ValueError:  # Blanking a key may have cut an escape in two.
        yield Line("context", change.snapshot_json or "")
        return
    if places:
        yield Line("heading", "snapshot")
    for each in places:
        if each.first is not None:
            yield Line("removed", f"{each.place} = {each.first}")
        if each.second is not None:
            yield Line("added", f"{each.place} = {each.second}")
