"""The program that clears up after the workbench, once the workbench has gone, however it went.

It reads a line for each duty that begins, `+["group", 123]`, and the same with `-` for each that is done. Its
input closes when the workbench dies, even of SIGKILL. It runs as a script, and imports nothing of the
workbench.
"""

import json
import os
import signal
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any


def main() -> None:
    lines: dict[str, None] = {}
    for line in sys.stdin:
        if not line.endswith("\n"):
            break
        if line.startswith("+"):
            lines[line[1:]] = None
        else:
            lines.pop(line[1:], None)
    duties = [json.loads(line) for line in lines]
    for group in _of_kind("group", duties):
        _kill(group)
    for folder in _of_kind("folder", duties):
        remove_tree(Path(folder))
    _run_all(_of_kind("command", duties))


def remove_tree(path: Path) -> None:
    """Whatever its modes and depth, and without following a link."""
    for _ in range(3):  # A process that was just killed may still add a file.
        with suppress(OSError):
            _remove(path)
        if path.is_dir() and not path.is_symlink():  # It may be nested deeper than a path can be long.
            import subprocess

            with suppress(OSError):
                subprocess.run(["rm", "-rf", "--", path], stderr=subprocess.DEVNULL, check=False)
        if not os.path.lexists(path):
            return
        time.sleep(0.05)


def _remove(top: Path) -> None:
    waiting = [top]
    folders = []
    while waiting:
        path = waiting.pop()
        if not stat.S_ISDIR(path.lstat().st_mode):
            path.unlink()
            continue
        path.chmod(0o700)
        folders.append(path)
        waiting += path.iterdir()
    for folder in reversed(folders):
        folder.rmdir()


def _of_kind(kind: str, duties: list[list[Any]]) -> list[Any]:
    return [duty[1] for duty in duties if duty[0] == kind]


def _kill(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _run_all(commands: list[dict[str, Any]]) -> None:
    if not commands:
        return
    import subprocess

    for command in commands:
        with suppress(OSError):
            process = subprocess.Popen(
                command["words"], cwd=command["cwd"], stdin=subprocess.PIPE, start_new_session=True
            )
            with suppress(subprocess.TimeoutExpired):
                process.communicate(command["input"].encode(), command["seconds"])
            _kill(process.pid)


if __name__ == "__main__":
    main()
