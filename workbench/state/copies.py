"""A private copy of a fixture."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workbench.state.scratch import scratch_folder
from workbench.state.tree import is_database, journals, link_target, walk_original, writable_mode


@contextmanager
def fresh_copy(original: Path) -> Iterator[Path]:
    """It has the original's name, can be written to whatever the original's modes, and is then removed."""
    with scratch_folder() as folder:
        copy = folder / copy_name(original)
        copy_tree(original, copy)
        yield copy


def copy_name(original: Path) -> str:
    return Path(os.path.normpath(original.absolute())).name


def copy_tree(original: Path, copy: Path) -> None:
    root = original.resolve()
    for _, path, status in walk_original(root):
        target = copy / path.relative_to(root)
        if stat.S_ISLNK(status.st_mode):
            target.symlink_to(link_target(root, path))
        elif stat.S_ISDIR(status.st_mode):
            target.mkdir()
            target.chmod(writable_mode(status.st_mode))
        elif stat.S_ISFIFO(status.st_mode):
            os.mkfifo(target)
        elif stat.S_ISREG(status.st_mode):
            _copy_file(path, target, status)


def _copy_file(path: Path, target: Path, status: os.stat_result) -> None:
    shutil.copyfile(path, target)
    target.chmod(writable_mode(status.st_mode))
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))  # Build tools go by these.
    if is_database(path):
        for journal in journals(path):
            shutil.copyfile(journal, target.with_name(target.name + journal.name.removeprefix(path.name)))
