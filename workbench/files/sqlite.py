"""SQL on a fixture, which can touch no other file."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
# Virtual tables, such as json_each and full-text indexes, prepare these as they open. Read-only mode stops
# any that is run.
_PREPARED = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list", "foreign_key_list", "index_list"}
_INDEX_PRAGMAS = {"data_version", "page_size"}
_SECONDS = 30
_CELL_BYTES = 10_000_000


class QueryResult(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


def open_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


async def query_in_thread(path: Path, sql: str, most_rows: int) -> QueryResult:
    """A cancelled query ends at once, so a runaway one cannot hold up Ctrl-C."""
    cancelled = threading.Event()
    try:
        return await asyncio.to_thread(query, path, sql, most_rows, cancelled.is_set)
    finally:
        cancelled.set()


def query(path: Path, sql: str, most_rows: int, cancelled: Callable[[], bool] = lambda: False) -> QueryResult:
    """Raises sqlite3.Error for anything but one reading statement."""
    deadline = time.monotonic() + _SECONDS
    with closing(open_read_only(path)) as database:
        # Read-only mode alone still allows ATTACH and VACUUM INTO, which write other files.
        database.set_authorizer(_authorize)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _CELL_BYTES)
        database.set_progress_handler(lambda: cancelled() or time.monotonic() > deadline, 10_000)
        cursor = database.execute(sql)
        columns = [column[0] for column in cursor.description or ()]
        return QueryResult(columns, cursor.fetchmany(most_rows))


def change(path: Path, scripts: Sequence[str], seconds: float) -> None:
    """Runs statements that write to this one database. Raises sqlite3.Error."""
    deadline = time.monotonic() + seconds
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        database.set_authorizer(_authorize_change)
        database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        for script in scripts:
            database.executescript(script)
        database.commit()


def was_denied(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY)


def _authorize_change(action: int, name: str | None, *_: str | None) -> int:
    """VACUUM INTO attaches its target, so it is refused too."""
    if action == sqlite3.SQLITE_ATTACH:
        return sqlite3.SQLITE_DENY
    if action == sqlite3.SQLITE_PRAGMA and (name or "").lower().endswith("_directory"):
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK


def _authorize(action: int, name: str | None, *_: str | None) -> int:
    if action in _READING | _PREPARED:
        return sqlite3.SQLITE_OK
    if action == sqlite3.SQLITE_PRAGMA and (name or "").lower() in _SCHEMA_PRAGMAS | _INDEX_PRAGMAS:
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_DENY
