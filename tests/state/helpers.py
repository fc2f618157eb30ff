"""Making changes, and reading a tree by other means than the product's."""

import os
import sqlite3
import stat
from contextlib import closing

from workbench.files.records import parse_record, to_line
from workbench.records.state import FixtureChange
from workbench.state.copies import fresh_copy
from workbench.state.difference import difference
from workbench.state.rebuild import rebuild


def connect(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA synchronous = OFF")
    database.text_factory = lambda raw: raw.decode(errors="surrogateescape")
    return database


def run_sql(path, script):
    with closing(connect(path)) as database:
        database.executescript(script)
    return path


def dump(path):
    """The schema, and each table's rows with their types and rowids."""
    with closing(connect(path)) as database:
        listing = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_stat%'"
        schema = sorted(database.execute(listing))
        found = {"schema": schema, "version": database.execute("PRAGMA user_version").fetchone()}
        for kind, name, sql in schema:
            if kind == "table":
                values = "*" if "WITHOUT ROWID" in sql.upper() else "_rowid_, *"
                rows = database.execute(f'SELECT {values} FROM "{name.replace(chr(34), chr(34) * 2)}"')
                found[name] = sorted(map(repr, rows))
        return found


def tree(path):
    if not os.path.lexists(path):
        return None
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        return str(path.readlink())
    if stat.S_ISDIR(mode):
        return mode, {child.name: tree(child) for child in path.iterdir()}
    if not stat.S_ISREG(mode):
        return "special"
    if path.read_bytes().startswith(b"SQLite format 3\0"):
        return mode, dump(path)
    return mode, path.read_bytes()


def stored(change):
    return parse_record(to_line(change), FixtureChange, "here")


def change_by(original, act, ignore=()):
    """`act` is SQL, or a function of the copy."""
    with fresh_copy(original) as copy:
        run_sql(copy, act) if isinstance(act, str) else act(copy)
        return stored(difference(original, copy, ignore))


def rebuilt_exactly(original, act, read=tree):
    """Returns the change, and what `read` gave for the end state."""
    with fresh_copy(original) as copy:
        run_sql(copy, act) if isinstance(act, str) else act(copy)
        change = stored(difference(original, copy))
        left = read(copy)
    with rebuild(original, change) as again:
        assert read(again) == left
    return change, left
