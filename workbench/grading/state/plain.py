"""An end state as plain JSON, for a Python check. Users' code reads these keys, so none may be renamed."""

from typing import Any

from workbench.records.state import Cell, DatabaseChange, EndState, FileChange, FixtureChange, TableChange
from workbench.state.cells import from_cell
from workbench.state.tree import is_git_data, plain_path


def plain_state(end_state: EndState) -> dict[str, Any]:
    """By fixture: the snapshot of state that is no file, or else what changed."""
    state = {}
    for name, change in end_state.items():
        if change.name:
            state[name] = _plain_change(change)
        else:
            state[name] = change.snapshot
    return state


def _plain_change(change: FixtureChange) -> dict[str, Any]:
    plain: dict[str, Any] = {"files": {}, "tables": {}, "schema": []}
    for file in change.files:
        if is_git_data(file.path) or _is_folder(file):
            continue
        if file.database and not file.path:
            plain |= _plain_database(file.database)
            continue
        plain["files"][plain_path(file.path or change.name)] = _what_happened(file)
    return plain


def _is_folder(file: FileChange) -> bool:
    return bool(file.path) and all(side.kind == "folder" for side in (file.old, file.new) if side)


def _what_happened(file: FileChange) -> str:
    if file.old is None:
        return "added"
    if file.new is None:
        return "deleted"
    return "changed"


def _plain_database(change: DatabaseChange) -> dict[str, Any]:
    tables = {}
    for table in change.tables:
        if table.rows and not table.is_internal:
            tables[table.name] = _plain_table(table)
    schema = []
    for each in change.schema:
        if not each.is_internal:
            schema.append({"kind": each.kind, "name": each.name, "old": each.old, "new": each.new})
    return {"tables": tables, "schema": schema}


def _plain_table(table: TableChange) -> dict[str, list[Any]]:
    plain: dict[str, list[Any]] = {"inserted": [], "updated": [], "deleted": []}
    for row in table.rows:
        if row.old is not None and row.new is not None:
            if row.old != row.new:
                plain["updated"].append({"old": _row(table, row.old), "new": _row(table, row.new)})
        elif row.new is not None:
            plain["inserted"].append(_row(table, row.new))
        elif row.old is not None:
            plain["deleted"].append(_row(table, row.old))
    return plain


def _row(table: TableChange, cells: list[Cell]) -> dict[str, Any]:
    row = {}
    for column, cell in zip(table.columns, cells, strict=False):
        value = from_cell(cell)
        row[column] = value.hex() if isinstance(value, bytes) else value
    return row
