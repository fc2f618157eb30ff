"""A trial's end state, made again from the fixture and the stored change."""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from workbench.errors import explain
from workbench.records.state import FileChange, FixtureChange
from workbench.state.cells import show_path, unescape
from workbench.state.copies import fresh_copy
from workbench.state.database_rebuild import apply_to_database
from workbench.state.gone import StateGone, require_unblanked
from workbench.state.hunks import apply_hunks, as_text
from workbench.state.original import original_of
from workbench.state.tree import JOURNALS, is_regular, plain_path
from workbench.system.reaper import remove_tree
from workbench.workspace.digests import file_digest

_STEP_NS = 1000
_DAMAGED = b"The trial left this database damaged, and its bytes were not stored.\n" * 8


@contextmanager
def rebuild(original: Path, change: FixtureChange) -> Iterator[Path]:
    """A private copy in the end state. Raises StateGone.

    Where the trial deleted the fixture, nothing is at the path. Ask `damage` first.
    """
    require_unblanked(change)
    if change.incomplete:
        raise StateGone(change.incomplete)
    with ExitStack() as stack:
        try:
            root = original_of(original, change).root
            copy = stack.enter_context(fresh_copy(original))
            _apply(root, copy, change.files)
            _date_in_order(copy, change.written_order)
        except (OSError, ValueError, IndexError, sqlite3.Error) as error:
            raise StateGone(f"the end state cannot be rebuilt: {explain(error)}") from None
        yield copy


def _apply(original: Path, copy: Path, files: list[FileChange]) -> None:
    in_order = sorted(files, key=lambda file: file.path.split("/"))
    for file in in_order:
        target = _target(copy, file)
        if target is not None:
            _make(original / plain_path(file.path), target, file)
    for file in reversed(in_order):  # Last, since a folder may have been left read-only.
        if file.new and file.new.kind not in ("link", "special"):
            target = _target(copy, file)
            if target and not target.is_symlink():
                target.chmod(file.new.mode & 0o777)


def _date_in_order(copy: Path, stored_paths: list[str]) -> None:
    """As of now, and not of the trial, since the fixture's own files may have been checked out since."""
    first = time.time_ns() - len(stored_paths) * _STEP_NS
    for rank, stored in enumerate(stored_paths):
        if target := _target(copy, FileChange(stored)):
            written = first + rank * _STEP_NS
            os.utime(target, ns=(written, written), follow_symlinks=False)


def _target(copy: Path, file: FileChange) -> Path | None:
    """Reached through real folders of the copy alone. None for what went with its folder."""
    if not file.path:
        return copy
    target = copy
    for part in plain_path(file.path).split("/"):
        if part in ("", ".", ".."):
            raise StateGone(f"the stored path {show_path(file.path)} leads out of the fixture")
        if target.is_symlink() or not target.is_dir():
            if file.new is None:
                return None
            raise StateGone(f"the stored path {show_path(file.path)} is in no folder of the fixture")
        target = target / part
    return target


def _make(old: Path, target: Path, file: FileChange) -> None:
    new = file.new
    if new is None:
        _remove(target, file)
    elif new.kind == "folder":
        if target.is_symlink() or not target.is_dir():
            _remove(target, file)
            target.mkdir()
    elif new.kind == "database":
        _make_database(old, target, file)
    elif new.kind == "file":
        _make_file(target, file)
    else:
        _remove(target, file)
        if new.kind == "damaged":
            target.write_bytes(_DAMAGED)
        elif not file.path:
            return  # A check that was handed this path would be led out of the copy, or would hang.
        elif new.kind == "link":
            target.symlink_to(os.fsdecode(unescape(new.detail)))
        else:
            os.mkfifo(target)


def _remove(target: Path, file: FileChange) -> None:
    remove_tree(target)
    if file.old and file.old.kind == "database":
        for suffix in JOURNALS:
            target.with_name(target.name + suffix).unlink(missing_ok=True)


def _make_database(old: Path, target: Path, file: FileChange) -> None:
    if file.database is None:
        raise StateGone(f"the rows of {show_path(file.path)} were not stored")
    if file.old and file.old.kind == "database" and is_regular(target):
        apply_to_database(old, target, file.database)
    else:
        _remove(target, file)
        apply_to_database(None, target, file.database)


def _make_file(target: Path, file: FileChange) -> None:
    assert file.new
    content = None
    if file.hunks is not None:
        old_text = None
        if is_regular(target) and any(line[0] != "+" for hunk in file.hunks for line in hunk.lines):
            old_text = as_text(target.read_bytes())
        content = apply_hunks(old_text or "", file.hunks).encode()
    elif file.content is not None:
        content = unescape(file.content)
    if content is not None:
        if file.is_inflated:
            content = zlib.compress(content)
        _remove(target, file)
        target.write_bytes(content)
    if file.is_inflated:
        return
    if not is_regular(target) or file_digest(target) != file.new.digest:
        raise StateGone(
            f"{show_path(file.path) or target.name} cannot be rebuilt from the fixture as it now is"
        )
