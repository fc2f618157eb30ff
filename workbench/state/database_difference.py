"""The difference between two databases. SQLite does the comparing, so only changed rows reach Python."""

import sqlite3
from pathlib import Path

from workbench.records.state import DatabaseChange, SchemaChange, TableChange
from workbench.state.cells import is_utf8
from workbench.state.database import (
    NEW,
    OLD,
    Schema,
    Table,
    has_external_content,
    open_pair,
    quoted,
    read_schema,
    read_table,
)
from workbench.state.ignore import Ignore
from workbench.state.rows import Budget, RowGatherer

_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Damaged(Exception):
    """SQLite cannot read the new database."""


def database_difference(old: Path | None, new: Path, ignore: Ignore, budget: Budget) -> DatabaseChange:
    """Raises Damaged, or sqlite3.Error for a sound database that this SQLite cannot compare."""
    try:
        with open_pair(old, new) as database:
            if (problem := _problem(database, NEW)) and not _problem(database, OLD):
                raise Damaged(problem)
            return _difference(database, ignore, budget)
    except UnicodeError:
        raise Damaged("its schema is no UTF-8 text") from None
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE_CODES or "unsupported file format" in str(error):
            raise Damaged(str(error)) from None
        raise


def _problem(database: sqlite3.Connection, schema: str) -> str | None:
    """Comparing rows reads no index, and so would miss a ruined one."""
    database.execute("PRAGMA ignore_check_constraints = ON")
    try:
        found: str = database.execute(f"PRAGMA {schema}.quick_check(1)").fetchone()[0]
    except sqlite3.OperationalError:  # It needs a function or a collation of the agent's own.
        return None
    if found == "ok":
        return None
    return found.splitlines()[-1]


def _difference(database: sqlite3.Connection, ignore: Ignore, budget: Budget) -> DatabaseChange:
    old = read_schema(database, OLD)
    new = read_schema(database, NEW)
    if not all(is_utf8(item.sql) for item in new.values()):
        raise UnicodeError
    change = DatabaseChange(schema=_schema_changes(old, new))
    owners = set()
    for (kind, name), item in new.items():
        if kind != "table" or item.is_virtual:
            continue
        if table := _table_change(database, name, old, new, ignore, budget):
            change.tables.append(table)
            owners.add(item.owner)
    for (_, name), item in new.items():
        if not item.is_virtual or name not in owners or has_external_content(item):
            continue
        if table := _table_change(database, name, old, new, ignore, budget):
            change.tables.append(table)
    return change


def _schema_changes(old: Schema, new: Schema) -> list[SchemaChange]:
    changes = []
    for (kind, name), item in (old | new).items():
        change = SchemaChange(kind, name, is_internal=item.is_internal)
        if (kind, name) in old:
            change.old = old[kind, name].sql
        if (kind, name) in new:
            change.new = new[kind, name].sql
        if change.old != change.new:
            changes.append(change)
    return changes


def _table_change(
    database: sqlite3.Connection, name: str, old: Schema, new: Schema, ignore: Ignore, budget: Budget
) -> TableChange | None:
    item = new["table", name]
    table = read_table(database, NEW, name)
    change = TableChange(
        name, table.columns, table.key, is_internal=item.is_internal, is_virtual=item.is_virtual
    )
    gatherer = RowGatherer(change, ignore, budget)
    old_item = old.get(("table", name))
    if old_item is None or old_item.is_virtual != item.is_virtual:
        _add_all(database, table, gatherer)
    else:
        old_table = read_table(database, OLD, name)
        if table.finds_rows_like(old_table):
            _compare(database, old_table, table, gatherer, was_altered=old_item.sql != item.sql)
        else:
            _remove_all(database, old_table, table, gatherer)
            _add_all(database, table, gatherer)
    change = gatherer.finish()
    if change.rows or change.renumbered or change.summary:
        return change
    return None


def _add_all(database: sqlite3.Connection, table: Table, gatherer: RowGatherer) -> None:
    for found in database.execute(table.select_all()):
        gatherer.add(found)


def _remove_all(database: sqlite3.Connection, old: Table, new: Table, gatherer: RowGatherer) -> None:
    values = ", ".join(new.values_from(old, "a"))
    for found in database.execute(f"SELECT NULL, {values} FROM {old.source} AS a"):
        gatherer.remove(found)


def _compare(
    database: sqlite3.Connection, old: Table, new: Table, gatherer: RowGatherer, *, was_altered: bool
) -> None:
    old_values = new.values_from(old, "a")
    new_values = [f"b.{quoted(column)}" for column in new.columns]
    old_row = ", ".join([_rowid(old, "a"), *old_values])
    new_row = ", ".join([_rowid(new, "b"), *new_values])
    joined = _same_identity(new)
    is_gone = f"b.{new.identity[0]} IS NULL"
    same = _same_values(new, old_values, new_values, was_altered)
    deleted = 0
    differing = database.execute(
        f"SELECT {is_gone}, {old_row}, {new_row} FROM {old.source} AS a NOT INDEXED "
        f"LEFT JOIN {new.source} AS b ON {joined} WHERE {is_gone} OR NOT ({same})"
    )
    width = len(new.columns) + 1
    for gone, *values in differing:
        gatherer.remove(values[:width])
        if gone:
            deleted += 1
        else:
            gatherer.add(values[width:])
    if _count(database, new) == _count(database, old) - deleted:
        return  # Nothing was inserted, which saves a second pass.
    inserted = database.execute(
        f"SELECT {new_row} FROM {new.source} AS b NOT INDEXED "
        f"WHERE NOT EXISTS (SELECT 1 FROM {old.source} AS a WHERE {joined})"
    )
    for found in inserted:
        gatherer.add(found)


def _rowid(table: Table, alias: str) -> str:
    if table.rowid:
        return f"{alias}.{table.rowid}"
    return "NULL"


def _same_identity(table: Table) -> str:
    """The plain comparisons let SQLite use either key's index. The exact ones make the match one to one."""
    if table.rowid:
        return f"b.{table.rowid} = a.{table.rowid}"
    return " AND ".join(
        f"b.{column} = a.{column} AND +b.{column} = +a.{column} COLLATE BINARY" for column in table.identity
    )


def _same_values(table: Table, old_values: list[str], new_values: list[str], was_altered: bool) -> str:
    """The plus and the collation stop SQLite from taking 1 for '1', or 'a' for 'A'."""
    left = [f"+{value} COLLATE BINARY" for value in old_values]
    right = [f"+{value} COLLATE BINARY" for value in new_values]
    for column, old, new in zip(table.columns, old_values, new_values, strict=True):
        if was_altered or column in table.loosely_typed:
            left.append(f"typeof({old})")
            right.append(f"typeof({new})")
    return f"({', '.join(left)}) IS ({', '.join(right)})"


def _count(database: sqlite3.Connection, table: Table) -> int:
    count: int = database.execute(f"SELECT count(*) FROM {table.source} NOT INDEXED").fetchone()[0]
    return count
