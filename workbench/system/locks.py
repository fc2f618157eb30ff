"""Locks on the very files and folders that they guard. A killed process lets go by itself.

They are `flock` locks, as every release takes them, so two releases can share a workspace. A lock library
would want a lock file of its own, and has no shared lock with which to ask whether a run is live.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_TRIES = 25
_SECONDS_BETWEEN_TRIES = 0.01


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a file or a folder against other writers, waiting for them if need be."""
    handle = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def lock_unless_held(path: Path) -> int | None:
    """A handle that holds the file until it is closed, or None if another process holds it."""
    handle = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    for _ in range(_TRIES):  # `is_locked` holds the lock for an instant.
        if _try_lock(handle, fcntl.LOCK_EX):
            return handle
        time.sleep(_SECONDS_BETWEEN_TRIES)
    os.close(handle)
    return None


def is_locked(path: Path) -> bool:
    handle = os.open(path, os.O_RDONLY)
    try:
        return not _try_lock(handle, fcntl.LOCK_SH)
    finally:
        os.close(handle)


def _try_lock(handle: int, kind: int) -> bool:
    try:
        fcntl.flock(handle, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
