"""The JSON of what a trial did to its fixtures."""

import math
from typing import Any

from workbench.records.state import Cell, EndState, FileChange, FixtureChange, RowChange, TableChange
from workbench.report.payloads.parts import Json
from workbench.state.cells import from_cell, show_path
from workbench.state.tree import is_git_data
from workbench.triage.end_state import fixture_steps


def end_state_payload(state: EndState) -> Json:
    return {name: _fixture(name, change) for name, change in state.items()}


def _fixture(name: str, change: FixtureChange) -> Json:
    steps = fixture_steps(name, change)
    changed: bool | None = bool(steps.changes)
    if change.incomplete and not changed:
        changed = None
    return {
        "changed": changed,
        "summary": steps.summary.text,
        "incomplete": change.incomplete,
        "diffs": [{"name": step.title, "diff": step.text} for step in steps.changes],
        "files": [_file(file, change) for file in change.files if not is_git_data(file.path)],
        "snapshot": _snapshot(change),
    }


def _file(file: FileChange, change: FixtureChange) -> Json:
    status = "changed"
    if file.old is None:
        status = "added"
    elif file.new is None:
        status = "deleted"
    tables = file.database.tables if file.database else []
    return {
        "path": show_path(file.path or change.name),
        "status": status,
        "tables": [
            _table(table) for table in tables if not table.is_internal and (table.rows or table.summary)
        ],
    }


def _table(table: TableChange) -> Json:
    return {
        "name": table.name,
        "key": table.key,
        "rows": [_row(table, row) for row in table.rows],
        "has_more_rows": table.summary is not None,
    }


def _row(table: TableChange, row: RowChange) -> Json:
    return {"old": _values(table, row.old), "new": _values(table, row.new)}


def _values(table: TableChange, cells: list[Cell] | None) -> Json | None:
    if cells is None:
        return None
    return {column: _value(cell) for column, cell in zip(table.columns, cells, strict=False)}


def _value(cell: Cell) -> Any:
    """What JSON has no value for stays as it is stored: a blob, an infinity, a number that was blanked."""
    try:
        value = from_cell(cell)
    except ValueError:
        return cell
    if isinstance(value, bytes) or (isinstance(value, float) and not math.isfinite(value)):
        return cell
    return value


def _snapshot(change: FixtureChange) -> Json | None:
    if change.snapshot_json is None:
        return None
    try:
        return {"old": change.first_snapshot, "new": change.snapshot}
    except (ValueError, RecursionError):  # Blanking a key may have cut an escape in two.
        return None
