"""The little that the workbench asks of git."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from workbench.errors import WorkbenchError

# Stored runs and labels are results, and no part of the code under test.
_CODE = (
    ":/",
    ":(exclude)runs",
    ":(exclude,glob)suites/*/labels.jsonl",
    ":(exclude,glob)suites/*/.gitattributes",
)
# What `git rev-parse --local-env-vars` lists, written out because git may not be installed. It also lists
# GIT_CONFIG_PARAMETERS and GIT_CONFIG_COUNT, which carry settings that git keeps in another repository too.
_REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
}


def without_repository_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Without the variables by which git points a hook at the user's repository and commit."""
    return {name: value for name, value in environment.items() if name not in _REPOSITORY_VARIABLES}


def git(folder: Path, *arguments: str) -> str:
    text = _git_bytes(folder, *arguments).decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _git_bytes(folder: Path, *arguments: str) -> bytes:
    environment = without_repository_variables(os.environ)
    environment["GIT_OPTIONAL_LOCKS"] = "0"  # Or even `git status` would rewrite the user's index.
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, env=environment)
    except FileNotFoundError:
        raise WorkbenchError("git is not installed, or not on the PATH. Install it.") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise WorkbenchError(f"git {arguments[0]} failed in {folder}: {said}")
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


def commits_between(folder: Path, older: str, newer: str) -> list[str] | None:
    """Each commit that only `newer` has, as its short SHA and subject. None where git lacks either."""
    if not (commit_of(folder, older) and commit_of(folder, newer)):
        return None
    log = ask_git(
        folder, "log", "--no-show-signature", "--format=%h %s", "--end-of-options", f"{older}..{newer}"
    )
    if log is None:
        return None
    return [line for line in log.split("\n") if line]


def is_dirty(root: Path) -> bool:
    return bool(ask_git(root, "status", "--porcelain", "--", *_CODE))


def code_state(root: Path) -> str | None:
    """The commit, and every uncommitted change to a tracked file."""
    sha = commit_of(root)
    if not sha:
        return None
    changes = ask_git(root, "diff", "--no-ext-diff", "HEAD", "--", *_CODE) or ""
    return sha + changes


def code_differs_from(root: Path, sha: str) -> bool:
    """Whether a tracked file is not as that commit has it. False where git does not know the commit."""
    return _any_differs(root, sha, _CODE)


def differs_from(root: Path, sha: str, path: Path) -> bool:
    """The same, for one file or folder."""
    return _any_differs(root, sha, [f":(literal){path}"])


def _any_differs(root: Path, sha: str, pathspecs: Sequence[str]) -> bool:
    return bool(ask_git(root, "diff", "--name-only", sha, "--", *pathspecs))


def text_at_head(path: Path) -> str | None:
    return ask_git(path.parent, "show", f"HEAD:./{path.name}")


def bytes_at_head(root: Path, path: Path) -> bytes | None:
    try:
        return _git_bytes(root, "cat-file", "blob", f"HEAD:./{path.relative_to(root)}")
    except WorkbenchError:
        return None


def edited_since_head(root: Path) -> set[Path]:
    """The tracked files under `root` that were changed, added or removed."""
    names = ask_git(root, "diff", "--name-only", "--no-renames", "--relative", "-z", "HEAD") or ""
    return {root / name for name in names.split("\0") if name}


def converted_files(folder: Path) -> set[Path]:
    """The files under it whose line ends depend on a checkout's core.autocrlf."""
    converted = set()
    for line in (ask_git(folder, "ls-files", "--eol", "-z") or "").split("\0"):
        details, _, name = line.partition("\t")
        if details.startswith("i/lf") and "attr/-text" not in details and "eol=" not in details:
            converted.add(folder / name)
    return converted


def changed_files(root: Path, paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if ask_git(root, "status", "--porcelain", "--", f":(literal){path}")]


def commit_only(root: Path, paths: Sequence[Path], message: str) -> str:
    """Commit these files, and leave whatever else is staged as it is."""
    names = [f":(literal){path}" for path in paths]
    git(root, "add", "--", *names)
    git(root, "commit", "--only", "--message", message, "--", *names)
    return git(root, "rev-parse", "--short", "HEAD").strip()
