"""The person's own editor."""

import os
import shlex
import subprocess
from pathlib import Path

from workbench.errors import WorkbenchError

_TAKE_PLUS_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx")


def open_in_editor(path: Path, line: int) -> None:
    """Returns when the editor does."""
    try:
        command = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
        if Path(command[0]).name in ("code", "cursor"):
            command += ["--wait", "--goto", f"{path}:{line}"]
        else:
            command += [f"+{line}"] * (Path(command[0]).name in _TAKE_PLUS_LINE) + [str(path)]
        subprocess.run(command, check=False)
    except (OSError, ValueError, IndexError):
        raise WorkbenchError(
            f"Your editor could not be started. Set EDITOR, or open {path} at line {line}."
        ) from None
