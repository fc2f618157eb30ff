"""A fixture as a fresh copy of it would be. It is read once, however many trials are compared with it."""

import hashlib
import os
import sqlite3
import stat
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from workbench.errors import explain
from workbench.records.fingerprint import fingerprint
from workbench.records.state import FileState, FixtureChange
from workbench.state.database import NEW, open_pair, read_schema, read_table
from workbench.state.gone import StateGone
from workbench.state.tree import FIFO, is_git_data, journals, read_state, walk_original, writable_mode

_SETTLED_NS = 50_000_000
"""File times are coarse, so a file this new could change again and keep them."""


@dataclass(frozen=True)
class Original:
    root: Path
    files: dict[str, FileState]
    digest: str
    """The same on every machine: databases count by their rows, and modes and git's own files do not."""


def read_original(path: Path) -> Original:
    root = path.resolve(strict=True)
    stamps = []
    newest = 0
    for stored, file, status in walk_original(root):
        newest = max(newest, status.st_ctime_ns)
        stamps.append((stored, status.st_ino, status.st_size, status.st_ctime_ns))
        if stat.S_ISREG(status.st_mode):
            stamps += [
                (str(each), 0, each.stat().st_size, each.stat().st_mtime_ns) for each in journals(file)
            ]
    if 0 <= time.time_ns() - newest < _SETTLED_NS:
        return _read(root)
    return _read_once(root, fingerprint(stamps))


def original_of(path: Path, *changes: FixtureChange) -> Original:
    """Raises StateGone unless each change is a difference from this very data."""
    try:
        original = read_original(path)
    except OSError as error:
        raise StateGone(f"the fixture cannot be read: {explain(error)}") from None
    for change in changes:
        if (change.fixture or change.files) and change.fixture != original.digest:
            raise StateGone(
                "the fixture has changed since the trial, whose end state is a difference from it"
            )
    return original


@lru_cache(maxsize=64)
def _read_once(root: Path, stamp: str) -> Original:
    return _read(root)


def _read(root: Path) -> Original:
    files = {}
    contents = []
    for stored, path, status in walk_original(root):
        state = _as_copied(read_state(root, path, status), status)
        if state.kind == "special" and state.detail != FIFO:
            continue
        content = state.digest
        if state.kind == "database":
            try:
                content = _rows_digest(path)
            except sqlite3.Error:
                state = replace(state, kind="file")
        files[stored] = state
        if not is_git_data(stored):
            contents.append((stored, state.kind, content, state.detail))
    return Original(root, files, fingerprint(contents))


def _as_copied(state: FileState, status: os.stat_result) -> FileState:
    if state.kind in ("link", "special"):
        return state
    return replace(state, mode=writable_mode(status.st_mode))


def _rows_digest(path: Path) -> str:
    """With the rowids, since a stored change finds its rows by them."""
    digest = hashlib.sha256()
    with open_pair(None, path) as database:
        for (kind, name), item in sorted(read_schema(database, NEW).items()):
            digest.update(repr(item.sql).encode())
            if kind != "table" or item.is_virtual or item.is_internal:
                continue
            cursor = database.execute(read_table(database, NEW, name).select_all())
            while rows := cursor.fetchmany(1000):
                digest.update(repr(rows).encode())
    return digest.hexdigest()[:16]
