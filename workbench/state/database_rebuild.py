"""Applying a stored change to a copy of a database, with no trigger, foreign key or check in play."""

import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

from workbench.records.state import Cell, DatabaseChange, SchemaChange, TableChange
from workbench.state.cells import decode, from_cell, is_utf8
from workbench.state.database import (
    NEW,
    OLD,
    SEQUENCES,
    Table,
    attach_original,
    is_virtual,
    quoted,
    read_schema,
    read_table,
)


def apply_to_database(original: Path | None, copy: Path, change: DatabaseChange) -> None:
    """`copy` is a copy of `original`, or absent where there is none. Raises sqlite3.Error."""
    with ExitStack() as stack:
        database = sqlite3.connect(copy.absolute().as_uri(), uri=True, isolation_level=None)
        stack.enter_context(closing(database))
        database.text_factory = decode
        attach_original(database, original, stack)
        database.set_authorizer(_stays_in_the_copy)
        for setting in ("foreign_keys = OFF", "ignore_check_constraints = ON", "synchronous = OFF"):
            database.execute(f"PRAGMA {setting}")
        database.execute("BEGIN")
        database.execute(f"PRAGMA user_version = {_user_version(database)}")  # An empty one gets its header.
        _apply(database, change)
        database.execute("COMMIT")


def _user_version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _stays_in_the_copy(action: int, *_: str | None) -> int:
    if action == sqlite3.SQLITE_ATTACH:
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK


def _apply(database: sqlite3.Connection, change: DatabaseChange) -> None:
    wanted = {key: item.sql for key, item in read_schema(database, NEW).items()}
    for each in change.schema:
        wanted.pop((each.kind, each.name), None)
        if each.new:
            wanted[each.kind, each.name] = each.new
    _drop_what_is_in_the_way(database, change.schema)
    remade = _create_tables(database, change.schema)

    tables = {table.name: table for table in change.tables if not table.is_virtual}
    for name in sorted((tables.keys() | remade) - {SEQUENCES}):
        _fill(database, name, tables.get(name, TableChange(name, [])), is_remade=name in remade)
    if ("table", SEQUENCES) in wanted:  # Last, since inserting rows moves it.
        database.execute(f"DELETE FROM {NEW}.{SEQUENCES}")
        _fill(database, SEQUENCES, tables.get(SEQUENCES, TableChange(SEQUENCES, [])), is_remade=True)

    present = read_schema(database, NEW)
    missing = {key: sql for key, sql in wanted.items() if key not in present}
    for (_, name), sql in missing.items():
        if is_virtual(sql):
            _edit_schema(database, "INSERT INTO sqlite_master VALUES ('table', ?, ?, 0, ?)", name, name, sql)
    for kind in ("index", "view", "trigger", "pragma"):
        for (its_kind, _), sql in missing.items():
            if its_kind == kind:
                database.execute(sql)


def _drop_what_is_in_the_way(database: sqlite3.Connection, schema: list[SchemaChange]) -> None:
    for kind, name in read_schema(database, NEW):
        if kind == "trigger":
            database.execute(f"DROP TRIGGER {NEW}.{quoted(name)}")
    for each in schema:
        if each.old and is_virtual(each.old):
            # Not through its module, which would drop the tables that hold its rows.
            _edit_schema(database, "DELETE FROM sqlite_master WHERE type = 'table' AND name = ?", each.name)
    for each in schema:
        if each.old is None or is_virtual(each.old) or each.name == SEQUENCES:
            continue
        if each.kind == "pragma":
            database.execute(f"PRAGMA {quoted(each.name)} = 0")
        elif each.kind in ("table", "index", "view"):
            database.execute(f"DROP {each.kind} IF EXISTS {NEW}.{quoted(each.name)}")


def _edit_schema(database: sqlite3.Connection, sql: str, *values: str) -> None:
    database.execute("PRAGMA writable_schema = ON")
    database.execute(sql, values)
    database.execute("PRAGMA writable_schema = RESET")


def _create_tables(database: sqlite3.Connection, schema: list[SchemaChange]) -> set[str]:
    made = set()
    for each in schema:
        if each.kind != "table" or each.new is None or is_virtual(each.new):
            continue
        if each.name == SEQUENCES:  # Only SQLite may make it.
            database.execute('CREATE TABLE "workbench counter" (id INTEGER PRIMARY KEY AUTOINCREMENT)')
            database.execute('DROP TABLE "workbench counter"')
        else:
            database.execute(each.new)
            made.add(each.name)
    return made


def _fill(database: sqlite3.Connection, name: str, change: TableChange, *, is_remade: bool) -> None:
    table = read_table(database, NEW, name)
    old = _old_table(database, name)
    if old is None or not table.finds_rows_like(old):
        if change.rows:
            database.execute(f"DELETE FROM {table.source}")
    else:
        _carry_over(database, old, table, change, is_remade)
    for row in change.rows:
        if row.new is not None:
            _insert(database, table.source, _targets(table), _with_rowid(table, row.new_rowid, row.new))


def _old_table(database: sqlite3.Connection, name: str) -> Table | None:
    listing = f"SELECT sql FROM {OLD}.sqlite_master WHERE type = 'table' AND name = ?"
    found = database.execute(listing, (name,)).fetchone()
    if found is None or is_virtual(found[0]):
        return None
    return read_table(database, OLD, name)


def _carry_over(
    database: sqlite3.Connection, old: Table, table: Table, change: TableChange, is_remade: bool
) -> None:
    """Leaves the table with those of the original's rows that the trial kept."""
    gone = _list_gone(database, table, change)
    identity = ", ".join(table.identity)
    targets = ", ".join(_targets(table))
    values = ", ".join(table.values_from(old, "a"))
    if is_remade:
        rowid = f"a.{table.rowid}, " if table.rowid else ""
        database.execute(
            f"INSERT INTO {table.source} ({targets}) SELECT {rowid}{values} FROM {old.source} AS a "
            f"WHERE ({identity}) NOT IN (SELECT * FROM {gone})"
        )
    else:
        database.execute(f"DELETE FROM {table.source} WHERE ({identity}) IN (SELECT * FROM {gone})")
    for first_old, first_new, count in change.renumbered:
        database.execute(
            f"INSERT INTO {table.source} ({targets}) SELECT a.{table.rowid} - ?1 + ?2, {values} "
            f"FROM {old.source} AS a WHERE a.{table.rowid} BETWEEN ?1 AND ?3",
            (first_old, first_new, first_old + count - 1),
        )
    database.execute(f"DELETE FROM {gone}")


def _list_gone(database: sqlite3.Connection, table: Table, change: TableChange) -> str:
    """Returns a temporary table of what identifies each row that is no longer where it was."""
    columns = [f"c{at}" for at in range(len(table.identity))]
    gone = f'temp."workbench gone {len(columns)}"'
    database.execute(f"CREATE TABLE IF NOT EXISTS {gone} ({', '.join(columns)})")
    for row in change.rows:
        if row.old is None:
            continue
        if table.rowid:
            _insert(database, gone, columns, [str(row.old_rowid)])
        else:
            _insert(database, gone, columns, [row.old[table.columns.index(name)] for name in table.key])
    for first_old, _, count in change.renumbered:
        rowids = ((rowid,) for rowid in range(first_old, first_old + count))
        database.executemany(f"INSERT INTO {gone} VALUES (?)", rowids)
    return gone


def _targets(table: Table) -> list[str]:
    columns = [quoted(column) for column in table.columns]
    if table.rowid:
        return [table.rowid, *columns]
    return columns


def _with_rowid(table: Table, rowid: int | None, cells: list[Cell]) -> list[Cell]:
    if table.rowid:
        return [str(rowid), *cells]
    return cells


def _insert(database: sqlite3.Connection, target: str, columns: list[str], cells: list[Cell]) -> None:
    marks = []
    values = []
    for cell in cells:
        value = from_cell(cell)
        if isinstance(value, str) and not is_utf8(value):
            marks.append("CAST(? AS TEXT)")
            value = value.encode(errors="surrogateescape")
        else:
            marks.append("?")
        values.append(value)
    database.execute(f"INSERT INTO {target} ({', '.join(columns)}) VALUES ({', '.join(marks)})", values)
