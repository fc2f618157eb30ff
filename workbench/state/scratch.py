"""Private folders for copies. They are outside any repository, and none outlives the workbench."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.system.locks import is_locked
from workbench.system.processes import removed_if_killed
from workbench.system.reaper import remove_tree

_PREFIX = "workbench-copy-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=_home()))
    with removed_if_killed(folder):
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)  # It tells `sweep` that the folder is in use.
            yield folder
        finally:
            remove_tree(folder)
            os.close(handle)


def sweep() -> None:
    """Removes the copies of a workbench that died together with its reaper, as in a power cut."""
    for folder in _home().glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.is_symlink() or folder.stat().st_uid != os.getuid():
                continue
            # An empty one may be about to be locked.
            if any(folder.iterdir()) and not is_locked(folder):
                remove_tree(folder)


def _home() -> Path:
    """From within a repository, git and coding agents would look upward and work on that."""
    for name in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
        folder = Path(name).resolve()
        in_repository = any((above / ".git").exists() for above in (folder, *folder.parents))
        if not in_repository and os.access(folder, os.W_OK):
            return folder
    raise WorkbenchError(
        f"A writable fixture is copied to the temp folder, and {tempfile.gettempdir()} is in a git "
        "repository. Set TMPDIR to a folder outside any."
    )
