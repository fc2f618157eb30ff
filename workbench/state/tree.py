"""What a fixture or a copy holds, read without following a link or opening a FIFO."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from workbench.records.state import FileChange, FileKind, FileState
from workbench.state.cells import escape, unescape
from workbench.workspace.digests import file_digest

CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store"}
"""Left by merely running or looking at code. They are not copied, stored or compared."""
JOURNALS = ("-wal", "-journal")
_SIDE_FILES = (*JOURNALS, "-shm")
_HEADER = b"SQLite format 3\0"
FIFO = "a FIFO"


def walk(root: Path, *, unlock: bool = False) -> Iterator[tuple[str, Path, os.stat_result]]:
    """Each stored path with its file, a folder before what it holds. A database stands for its journals.

    With `unlock`, what an agent made unreadable is opened up, after its mode has been taken.
    """
    waiting = [("", root)]
    while waiting:
        stored, path = waiting.pop()
        try:
            status = path.lstat()
        except FileNotFoundError:
            continue
        if unlock:
            _unlock(path, status)
        yield stored, path, status
        if not stat.S_ISDIR(status.st_mode):
            continue
        for name in sorted((each.name for each in path.iterdir()), reverse=True):
            if name not in CACHES and not _is_side_file(path / name):
                waiting.append((f"{stored}/{escape(os.fsencode(name))}".lstrip("/"), path / name))


def walk_original(root: Path) -> Iterator[tuple[str, Path, os.stat_result]]:
    """Without the .git of a worktree or a submodule, by which git in a copy would reach the user's own."""
    for stored, path, status in walk(root):
        if path.name != ".git" or stat.S_ISDIR(status.st_mode) or _stays_within(root, path):
            yield stored, path, status


def _stays_within(root: Path, pointer: Path) -> bool:
    if not is_regular(pointer):
        return False
    target = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
    return not target.startswith("/") and (pointer.parent / target).resolve().is_relative_to(root)


def read_state(root: Path, path: Path, status: os.stat_result) -> FileState:
    mode = stat.S_IMODE(status.st_mode) & 0o777
    if stat.S_ISLNK(status.st_mode):
        return FileState("link", detail=escape(os.fsencode(link_target(root, path))))
    if stat.S_ISDIR(status.st_mode):
        return FileState("folder", mode)
    if stat.S_ISFIFO(status.st_mode):
        return FileState("special", detail=FIFO)
    if not stat.S_ISREG(status.st_mode):
        return FileState("special", detail="a socket or a device")
    kind: FileKind = "file"
    if is_database(path):
        kind = "database"
    return FileState(kind, mode, status.st_size, file_digest(path))


def link_target(root: Path, link: Path) -> str:
    """One that names a place in the tree by its full path is made relative, so that it stays in any copy."""
    target = os.readlink(link)  # noqa: PTH115 - a Path would tidy the target
    if Path(os.path.normpath(target)).is_relative_to(root):
        return os.path.relpath(target, link.parent)
    return target


def writable_mode(mode: int) -> int:
    """The mode that a fixture's file or folder has in a copy."""
    if stat.S_ISDIR(mode):
        return mode & 0o777 | 0o700
    return mode & 0o777 | 0o600


def is_database(path: Path) -> bool:
    if not is_regular(path):
        return False
    with path.open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER


def is_regular(path: Path) -> bool:
    return not path.is_symlink() and path.is_file()


def journals(database: Path) -> list[Path]:
    """The files beside it that may hold a part of its state."""
    beside = [database.with_name(database.name + suffix) for suffix in JOURNALS]
    found = []
    for path in beside:
        with suppress(FileNotFoundError):  # Closing a connection removes them.
            if is_regular(path) and path.stat().st_size:
                found.append(path)
    return found


def is_git_data(stored: str) -> bool:
    return ".git" in stored.split("/")


def is_git_noise(file: FileChange) -> bool:
    """Even `git status` writes to .git. It is stored and rebuilt, but only its loss is compared."""
    was_lost = file.path.split("/")[-1] == ".git" and file.new is None
    return is_git_data(file.path) and not was_lost


def plain_path(stored: str) -> str:
    return os.fsdecode(unescape(stored))


def _is_side_file(path: Path) -> bool:
    if not path.name.endswith(_SIDE_FILES):
        return False
    try:
        return is_database(path.parent / path.name.rpartition("-")[0])
    except PermissionError:
        return False


def _unlock(path: Path, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode) and status.st_mode & 0o500 != 0o500:
        path.chmod(status.st_mode | 0o500)
    if stat.S_ISREG(status.st_mode) and not status.st_mode & 0o400:
        path.chmod(status.st_mode | 0o400)
