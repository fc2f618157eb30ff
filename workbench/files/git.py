"""The little that the workbench asks of git."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from workbench.errors import WorkbenchError

# Stored runs and labels are results, and no part of the code under test.
_CODE = (
    ":/",
    ":(exclude)runs",
    ":(exclude,glob)suites/*/labels.jsonl",
    ":(exclude,glob)suites/*/.gitattributes",
)


def git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            encoding="utf-8-sig",
            errors="replace",
            # Without this, even `git status` rewrites the user's index.
            env=os.environ | {"GIT_OPTIONAL_LOCKS": "0"},
        )
    except FileNotFoundError:
        raise WorkbenchError("git is not installed, or not on the PATH. Install it.") from None
    if done.returncode:
        raise WorkbenchError(f"git {arguments[0]} failed in {folder}: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def ask_git(folder: Path, *arguments: str) -> str | None:
    """None where there is no git, no repository or no such thing in it."""
    try:
        return git(folder, *arguments)
    except WorkbenchError:
        return None


def commit_of(folder: Path, ref: str = "HEAD") -> str | None:
    answer = ask_git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return answer.strip() if answer else None


def is_dirty(root: Path) -> bool:
    return bool(ask_git(root, "status", "--porcelain", "--", *_CODE))


def code_state(root: Path) -> str | None:
    """The commit, and every uncommitted change to a tracked file."""
    return (sha := commit_of(root)) and sha + (
        ask_git(root, "diff", "--no-ext-diff", "HEAD", "--", *_CODE) or ""
    )


def text_at_head(path: Path) -> str | None:
    return ask_git(path.parent, "show", f"HEAD:./{path.name}")


def changed_files(root: Path, paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if ask_git(root, "status", "--porcelain", "--", f":(literal){path}")]


def commit_only(root: Path, paths: Sequence[Path], message: str) -> str:
    """Commit these files, and leave whatever else is staged as it is."""
    names = [f":(literal){path}" for path in paths]
    git(root, "add", "--", *names)
    git(root, "commit", "--only", "--message", message, "--", *names)
    return git(root, "rev-parse", "--short", "HEAD").strip()
