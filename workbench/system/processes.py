"""Starting a process so that it, and all that it starts, ends no later than the workbench."""

import asyncio
import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from asyncio.subprocess import Process
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from workbench.system.git import without_repository_variables


class _Reaper:
    """Tells the one process of `reaper.py` what is left to clear up."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._duties: set[str] = set()
        self._lock = threading.Lock()
        atexit.register(self._dismiss)

    def start(self) -> None:
        with self._lock:
            if self._process and self._process.poll() is None:
                return
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", str(Path(__file__).with_name("reaper.py"))],
                bufsize=0,
                cwd="/",
                env=without_repository_variables(os.environ),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # A signal to the workbench's own group must not reach it.
            )
            for duty in self._duties:
                self._tell(f"+{duty}")

    def watch(self, kind: str, subject: object) -> None:
        duty = json.dumps([kind, subject])
        with self._lock:
            self._duties.add(duty)
            self._tell(f"+{duty}")

    def forget(self, kind: str, subject: object) -> None:
        duty = json.dumps([kind, subject])
        with self._lock:
            self._duties.discard(duty)
            self._tell(f"-{duty}")

    def _tell(self, line: str) -> None:
        assert self._process and self._process.stdin
        with suppress(BrokenPipeError):  # Someone ended it. The next `start` tells a new one.
            self._process.stdin.write(f"{line}\n".encode())

    def _dismiss(self) -> None:
        """Waits for it, since a container may have no init process that would."""
        if self._process and self._process.stdin:
            self._process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)


_reaper = _Reaper()


async def start_group(*command: str, **options: Any) -> Process:
    """As `asyncio.create_subprocess_exec`. The caller owes a `kill_group`."""
    # Under a git hook, user code that ran git would write to the user's commit.
    options["env"] = without_repository_variables(options.get("env", os.environ))
    if "cwd" in options:  # Or a baseline that trusts $PWD would read the working tree.
        options["env"]["PWD"] = str(options["cwd"])
    _reaper.start()
    process = await asyncio.create_subprocess_exec(*command, start_new_session=True, **options)
    _reaper.watch("group", process.pid)
    return process


def kill_group(process: Process) -> None:
    """End a process of `start_group`, with all that it started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    _reaper.forget("group", process.pid)


@contextmanager
def removed_if_killed(folder: Path) -> Iterator[None]:
    """If the workbench dies within this block, the folder is removed."""
    with _duty("folder", str(folder)):
        yield


@contextmanager
def run_if_killed(words: list[str], *, cwd: Path, stdin: str, seconds: float) -> Iterator[None]:
    """If the workbench dies within this block, the command is run, after its processes have been ended."""
    with _duty("command", {"words": words, "cwd": str(cwd), "input": stdin, "seconds": seconds}):
        yield


@contextmanager
def _duty(kind: str, subject: object) -> Iterator[None]:
    _reaper.start()
    _reaper.watch(kind, subject)
    try:
        yield
    finally:
        _reaper.forget(kind, subject)
