"""What became of a copy of a fixture."""

import json
import os
import re
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.files.limits import UNPACKED_BYTES
from workbench.records.state import FileChange, FileState, FixtureChange
from workbench.state import gone
from workbench.state.cells import escape, show_path
from workbench.state.copies import copy_name
from workbench.state.database_difference import Damaged, database_difference
from workbench.state.hunks import as_text, to_hunks
from workbench.state.ignore import Ignore
from workbench.state.original import Original, read_original
from workbench.state.rows import Budget
from workbench.state.tree import is_git_data, journals, plain_path, read_state, walk

_TRIES = 3
_FILE_RECORD_BYTES = 150
_READ_OVER_STORED = 8
"""A text file may be this many times the bound, since only its changed lines are stored."""
_GIT_OBJECT = re.compile(r"(.*/)?\.git/objects/[0-9a-f]{2}/[0-9a-f]+")


def difference(original: Path, copy: Path, ignore: Iterable[str] = ()) -> FixtureChange:
    """`ignore` matters only where the change is too large to store whole.

    Raises StateGone for a database that is sound and cannot be read here, and OSError.
    """
    ignoring = Ignore(ignore)
    for _ in range(_TRIES - 1):
        with suppress(FileNotFoundError):  # An agent that ran out of time may still be at work.
            return _difference(original, copy, ignoring)
    return _difference(original, copy, ignoring)


def snapshot_difference(digest: str, first: Any, last: Any) -> FixtureChange:
    """For state that is no file. Raises StateGone where the snapshots are too large."""
    change = FixtureChange(fixture=digest, snapshot_json=json.dumps(last))
    if json.dumps(first) != change.snapshot_json:
        change.first_snapshot_json = json.dumps(first)
    if len(change.snapshot_json or "") + len(change.first_snapshot_json or "") > gone.STORED_BYTES:
        raise gone.StateGone("its snapshots are too large to store. Return only what the checks need")
    return change


def _difference(original: Path, copy: Path, ignoring: Ignore) -> FixtureChange:
    before = read_original(original)
    after = _read_copy(copy, before)
    change = FixtureChange(fixture=before.digest, name=escape(os.fsencode(copy_name(original))))
    files = []
    for stored in before.files | after:
        file = FileChange(stored, before.files.get(stored), after.get(stored))
        if _may_differ(file, before.root, copy):
            files.append(file)

    budget = Budget(gone.STORED_BYTES)
    compared = [file for file in files if not ignoring.path(plain_path(file.path))]
    if not _fill_all(compared, before.root, copy, ignoring, budget):
        change.incomplete = gone.too_large()
    ignored = [file for file in files if ignoring.path(plain_path(file.path))]
    while ignored and not _fits(ignored, before.root, copy, ignoring, Budget(budget.left)):
        bulkiest = _bulkiest_entry(ignored, ignoring)
        change.ignored_left_out = True
        change.ignore.append(bulkiest)
        ignored = [file for file in ignored if not Ignore([bulkiest]).path(plain_path(file.path))]
    kept = [file for file in [*compared, *ignored] if _differs(file)]
    change.files = sorted(kept, key=lambda file: file.path.split("/"))
    change.written_order = _written_order(before, after, copy, Ignore(change.ignore))
    return change


def _bulkiest_entry(files: list[FileChange], ignoring: Ignore) -> str:
    """Entries are given up one by one, so that a large node_modules does not take a small dist/ with it."""
    sizes = dict.fromkeys(ignoring.entries, 0)
    for entry in sizes:
        alone = Ignore([entry])
        for file in files:
            if alone.path(plain_path(file.path)):
                sizes[entry] += _FILE_RECORD_BYTES + (file.new.size if file.new else 0)
    return max(sizes, key=lambda entry: sizes[entry])


def _written_order(before: Original, after: dict[str, FileState], copy: Path, left_out: Ignore) -> list[str]:
    """A file that was edited and then put back counts too, since what was built in between is stale."""
    times = {}
    for stored, state in after.items():
        if not stored or state.kind != "file" or is_git_data(stored):
            continue
        within = plain_path(stored)
        written = (copy / within).lstat().st_mtime_ns
        is_as_copied = (
            before.files.get(stored) == state and written == (before.root / within).lstat().st_mtime_ns
        )
        if not is_as_copied and not left_out.path(within):
            times[stored] = written
    return sorted(times, key=lambda stored: times[stored])


def _read_copy(copy: Path, before: Original) -> dict[str, FileState]:
    found = list(walk(copy, unlock=True))
    old_bytes = sum(state.size for state in before.files.values())
    if sum(status.st_size for _, _, status in found) > old_bytes + UNPACKED_BYTES:
        raise gone.StateGone(
            "the trial added too many gigabytes to read. Have the agent write them elsewhere"
        )
    return {stored: read_state(copy, path, status) for stored, path, status in found}


def _may_differ(file: FileChange, original: Path, copy: Path) -> bool:
    if file.old is None or file.new is None:
        return True
    if file.old.kind == "database" and file.new.kind == "database":
        within = plain_path(file.path)
        if journals(original / within) or journals(copy / within):
            return True
    if file.old.digest:  # The fixture's own unreadable database counts as a plain file.
        return (file.old.digest, file.old.mode) != (file.new.digest, file.new.mode)
    return file.old != file.new


def _differs(file: FileChange) -> bool:
    """A database's bytes can change while its rows do not."""
    if file.database is None or file.database.schema or file.database.tables:
        return True
    assert file.new
    return file.old is None or (file.old.kind, file.old.mode) != (file.new.kind, file.new.mode)


def _fits(files: list[FileChange], original: Path, copy: Path, ignore: Ignore, budget: Budget) -> bool:
    added = sum(file.new.size for file in files if file.new and not file.old)
    if added + len(files) * _FILE_RECORD_BYTES > budget.left:
        return False
    return _fill_all(files, original, copy, ignore, budget)


def _fill_all(files: list[FileChange], original: Path, copy: Path, ignore: Ignore, budget: Budget) -> bool:
    """Returns whether all their content fitted. Small files go first, so that most can be shown."""
    if len(files) * _FILE_RECORD_BYTES > gone.STORED_BYTES:
        raise gone.StateGone(gone.too_large())
    budget.left -= len(files) * _FILE_RECORD_BYTES
    fitted = True
    for file in sorted(files, key=lambda file: (file.new or FileState("folder")).size):
        if file.new is None:
            continue
        within = plain_path(file.path)
        if file.new.kind == "database":
            fitted &= _fill_database(file, original / within, copy / within, ignore, budget)
        elif file.new.kind == "file" and (file.old is None or file.old.digest != file.new.digest):
            fitted &= _fill_content(file, original / within, copy / within, budget)
    return fitted


def _fill_database(file: FileChange, old: Path, new: Path, ignore: Ignore, budget: Budget) -> bool:
    assert file.new
    if file.path:
        ignore = ignore.within_a_folder()
    was_database = file.old is not None and file.old.kind == "database"
    try:
        file.database = database_difference(old if was_database else None, new, ignore, budget)
    except Damaged as damage:
        file.new = replace(file.new, kind="damaged", detail=str(damage))
        return True
    except sqlite3.Error as error:
        raise gone.StateGone(
            f"SQLite {sqlite3.sqlite_version} cannot compare {show_path(file.path) or new.name} ({error}). "
            "Give the fixture setup and snapshot functions instead"
        ) from None
    return not any(table.summary for table in file.database.tables)


def _fill_content(file: FileChange, old: Path, new: Path, budget: Budget) -> bool:
    assert file.new
    most_read = gone.STORED_BYTES * _READ_OVER_STORED
    old_text = None
    if file.old and file.old.kind == "file" and file.old.size <= most_read:
        old_text = as_text(old.read_bytes())
    if file.new.size > (most_read if old_text else budget.left):
        return False
    content = new.read_bytes()
    text = as_text(content)
    if text is not None:
        hunks = to_hunks(old_text or "", text)
        size = sum(len(line.encode()) + 4 for hunk in hunks for line in hunk.lines)
        if size > budget.left:
            return False
        file.hunks = hunks
    else:
        if _GIT_OBJECT.fullmatch(file.path):
            content = _inflated(file, content)
        escaped = escape(content)
        size = len(escaped)
        if size > budget.left:
            return False
        file.content = escaped
    budget.left -= size
    return True


def _inflated(file: FileChange, content: bytes) -> bytes:
    with suppress(zlib.error):
        # One byte over the bound is enough to be turned away.
        content = zlib.decompressobj().decompress(content, gone.STORED_BYTES + 1)
        file.is_inflated = True
    return content
