"""Finding an `ignore` entry that can match nothing. It would fail every trial that it was meant to excuse."""

import sqlite3
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from workbench.errors import suggest
from workbench.records.suite import Fixture
from workbench.state.copies import copy_name
from workbench.state.database import NEW, open_pair, read_schema, read_table
from workbench.state.ignore import Ignore
from workbench.state.original import read_original


def ignore_problem(fixture: Fixture, path: Path | None) -> str | None:
    """With its remedy. Paths and JSON keys may be made by the trial, so they need not be there yet."""
    if not fixture.ignore:
        return None
    if path is None:
        if fixture.snapshot:
            return None
        return "there is no snapshot to leave keys out of. Add a snapshot function, or remove ignore."
    kind = read_original(path).files[""].kind
    if kind == "database":
        return _column_problem(fixture.ignore, path)
    if kind == "folder":
        for entry in fixture.ignore:
            if ".." in entry.split("/") or entry.startswith(("!", f"{path}/", f"{path.resolve()}/")):
                return f"'{entry}' can match nothing. Give a path within the fixture, such as logs/*.txt."
        return None
    content = path.read_bytes().lstrip()
    if content and not content.startswith((b"{", b"[")):
        return f"{copy_name(path)} is one plain file, with no columns, paths or keys. Remove ignore."
    return None


def _column_problem(entries: list[str], path: Path) -> str | None:
    columns = {}
    with open_pair(None, path) as database:
        for (kind, name), item in read_schema(database, NEW).items():
            if kind != "table" or item.is_internal:
                continue
            with suppress(sqlite3.OperationalError):  # A virtual table whose module is not here.
                found = read_table(database, NEW, name)
                columns[name] = [*found.columns, *found.generated]
    pairs = [(table, column) for table in columns for column in columns[table]]
    for entry in entries:
        if any(Ignore([entry]).column(table, column) for table, column in pairs):
            continue
        if entry.lower() in map(str.lower, columns):
            return f"'{entry}' is a table of {copy_name(path)}. To leave out all of it, write '{entry}.*'."
        table_name, _, column = entry.rpartition(".")
        if table_name == "*" or (table_name and not get_close_matches(table_name, columns, cutoff=0.75)):
            continue  # It is meant for a column or a table that a trial adds.
        known = [name for _, name in pairs]
        if table_name:
            known = [f"{table}.{name}" for table, name in pairs]
        return (
            f"'{entry}' names no column of {copy_name(path)}. {suggest(entry, known)} "
            f"For a column that a trial adds, write '*.{column}'."
        )
    return None
