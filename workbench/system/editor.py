"""The person's own editor."""

import os
import shlex
import subprocess
from pathlib import Path

from workbench.errors import WorkbenchError

_TAKE_GOTO = ("code", "cursor")
_TAKE_PLUS_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx")


def open_in_editor(path: Path, line: int) -> None:
    """Returns when the editor does."""
    try:
        command = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
        command += _arguments(Path(command[0]).name, path, line)
        subprocess.run(command, check=False)
    except (OSError, ValueError, IndexError):
        raise WorkbenchError(
            f"Your editor could not be started. Set EDITOR, or open {path} at line {line}."
        ) from None


def _arguments(editor: str, path: Path, line: int) -> list[str]:
    if editor in _TAKE_GOTO:
        return ["--wait", "--goto", f"{path}:{line}"]
    if editor in _TAKE_PLUS_LINE:
        return [f"+{line}", str(path)]
    return [str(path)]
