"""The workspace's files that an `expected.command` names. They are its tests, and so part of the grading."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from workbench.records.fingerprint import fingerprint
from workbench.system.git import ask_git
from workbench.workspace.imports import SourceReader, find_imports, source_digest

FolderLister = Callable[[Path], list[Path]]
"""Gives the files under a folder, at any depth."""

_NAMED = re.compile(r"\{(suite|workspace)\}")
# Where a path may end in a longer word, as in a line for the shell or pytest's `file.py::test`.
_PATH_END = re.compile(r"""[\s"';&|<>():,]|$""")
_PATTERN = re.compile(r"[^/]*[*?\[${].*")
_MADE_BY_TOOLS = ("__pycache__", "node_modules")
_LABELS = "labels.jsonl"


@dataclass
class CommandFiles:
    """What one command names, and a digest of each file that it stands for."""

    root: Path
    named: list[Path] = field(default_factory=list)
    missing: list[Path] = field(default_factory=list)
    digests: dict[Path, str] = field(default_factory=dict)

    def digest(self) -> str:
        return fingerprint({os.path.relpath(path, self.root): each for path, each in self.digests.items()})


def named_paths(command: Sequence[str], suite: Path, root: Path) -> list[Path]:
    """Without the workspace as a whole and installed programs, which differ from run to run."""
    paths = []
    for word in command:
        for found in _NAMED.finditer(word):
            base = suite if found[1] == "suite" else root
            path = _path_in(word[found.end() :], base)
            if not root.is_relative_to(path) and not _is_installed(path, root):
                paths.append(path)
    return list(dict.fromkeys(paths))


def files_under(folder: Path) -> list[Path]:
    """Without hidden files and caches, which running the tests may well leave there."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_left_out(Path(parent, name))]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return files


def files_at_head(folder: Path) -> list[Path]:
    """A folder that git does not track is listed as it stands, and so are the files that git ignores."""
    tracked = _git_names(folder, "ls-tree", "-r", "-z", "--name-only", "HEAD")
    present = set(files_under(folder))
    if not tracked:
        return list(present)
    new = _git_names(folder, "ls-files", "-z", "--others", "--exclude-standard")
    removed = {path for path in tracked if not path.exists() and not path.name.startswith(".")}
    return list((present - new) | removed)


class CommandFileReader:
    """Reads each path once, since all of a suite's scenarios may name one folder."""

    def __init__(self, suite: Path, root: Path, read: SourceReader, list_folder: FolderLister) -> None:
        self._suite = suite
        self._root = root
        self._read = read
        self._list_folder = list_folder
        self._known: dict[Path, dict[Path, str] | None] = {}

    def files_of(self, command: Sequence[str], parts: Sequence[Path]) -> CommandFiles:
        """`parts` hold the scenarios, which have fingerprints of their own."""
        files = CommandFiles(self._root, named_paths(command, self._suite, self._root))
        for path in files.named:
            if path not in self._known:
                self._known[path] = self._digests(path, parts)
            digests = self._known[path]
            if digests is None:
                files.missing.append(path)
            else:
                files.digests |= digests
        return files

    def _digests(self, named: Path, parts: Sequence[Path]) -> dict[Path, str] | None:
        if named.is_dir():
            left_out = {*parts, self._suite / _LABELS}
            paths = [path for path in self._list_folder(named) if path not in left_out]
        elif self._read(named) is not None:
            paths = [named]
        else:
            return None
        digests = {}
        for path in [*paths, *self._conftests(named)]:
            source = self._read(path)
            if source is None:
                continue
            digests[path] = source_digest(source)
            if path.suffix == ".py":
                imports = find_imports(path, self._suite, self._root, self._read, source)
                digests |= {module: source_digest(text) for module, text in imports.sources.items()}
        return digests

    def _conftests(self, named: Path) -> Iterator[Path]:
        """pytest loads these unasked."""
        for folder in named.parents:
            if folder.is_relative_to(self._suite):
                yield folder / "conftest.py"


def _path_in(rest: str, base: Path) -> Path:
    """The longest beginning of `rest` that names something, or else the shortest."""
    if not rest.startswith("/"):
        return base
    spellings = [rest[: end.start()] for end in _PATH_END.finditer(rest)]
    for spelling in reversed(spellings):
        if os.path.exists(f"{base}{spelling}"):  # noqa: PTH110 - a text may be too long for a path
            return _joined(base, spelling)
    return _joined(base, _PATTERN.sub("", spellings[0]))


def _joined(base: Path, spelling: str) -> Path:
    return Path(os.path.normpath(f"{base}{spelling}"))


def _is_installed(path: Path, root: Path) -> bool:
    inside = [folder for folder in path.parents if folder.is_relative_to(root)]
    return any(folder.name == "node_modules" or _is_environment(folder) for folder in inside)


def _is_left_out(folder: Path) -> bool:
    return folder.name.startswith(".") or folder.name in _MADE_BY_TOOLS or _is_environment(folder)


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists()


def _git_names(folder: Path, *arguments: str) -> set[Path]:
    return {folder / name for name in (ask_git(folder, *arguments) or "").split("\0") if name}
