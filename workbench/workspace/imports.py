"""The workspace's modules that a Python file imports, found by reading and never by running it."""

import ast
import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from workbench.records.fingerprint import fingerprint
from workbench.system.git import bytes_at_head, edited_since_head

SourceReader = Callable[[Path], bytes | None]
"""Gives None where there is no such file."""

_IMPORT_FUNCTIONS = ("import_module", "__import__")
_PATH_CHANGES = (b"sys.path", b"addsitedir")


def read_source(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def reader_at_head(root: Path) -> SourceReader:
    """A file that git does not track is read as it stands."""
    edited = edited_since_head(root)

    def read(path: Path) -> bytes | None:
        if path in edited:
            return bytes_at_head(root, path)
        return read_source(path)

    return read


def plain_source(source: bytes) -> bytes:
    """The same on every checkout: no byte order mark, and one kind of line end."""
    return source.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def parse_source(source: bytes) -> ast.Module | None:
    """None for code that this Python cannot read. Loading it reports that, with the line."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError):
            return None


def source_digest(source: bytes) -> str:
    return fingerprint(plain_source(source).decode(errors="surrogateescape"))


@dataclass
class Imports:
    """All that a file imports, directly or not."""

    root: Path
    sources: dict[Path, bytes] = field(default_factory=dict)
    """The workspace's own modules."""
    names: set[str] = field(default_factory=set)
    """Every top-level name, the workspace's or not."""
    changes_path: bool = False

    def digest(self) -> str:
        by_name = {}
        for path, source in self.sources.items():
            by_name[os.path.relpath(path, self.root)] = source_digest(source)
        return fingerprint(by_name)


def find_imports(
    file: Path, folder: Path, root: Path, read: SourceReader = read_source, source: bytes | None = None
) -> Imports:
    """`folder` is where the file is run. `source` stands in for its content.

    The environment is never asked, so that every machine finds the same modules.
    """
    search = _Search(root, [file.parent, folder], read)
    if source is None:
        source = read(file) or b""
    search.follow(file, source)
    return search.found


class _ImportName(NamedTuple):
    """Something that may be a module."""

    level: int
    """The number of leading dots."""
    name: str


class _Search:
    """Follows imports from file to file, and gathers them in `found`."""

    def __init__(self, root: Path, path: list[Path], read: SourceReader) -> None:
        self.found = Imports(root)
        self._read = read
        self._path = path
        # Where PYTHONPATH or an editable install usually points.
        self._likely = [root, root / "src"]
        self._added: list[Path] = []

    def follow(self, file: Path, source: bytes) -> None:
        waiting = [(file, source)]
        while waiting:
            file, source = waiting.pop()
            for path, imported in self._imported_by(file, source).items():
                if path not in self.found.sources:
                    self.found.sources[path] = imported
                    waiting.append((path, imported))

    def _imported_by(self, file: Path, source: bytes) -> dict[Path, bytes]:
        tree = parse_source(source)
        if tree is None:
            return {}
        if any(change in source for change in _PATH_CHANGES):
            self.found.changes_path = True
            self._added += _folders_named(tree, file, self.found.root)
        modules: dict[Path, bytes] = {}
        for level, name in dict.fromkeys(_import_names(tree, file)):
            parts = [part for part in name.split(".") if part.isidentifier() or level == 0]
            if level:
                modules |= self._relative(file, level, parts)
            elif all(parts) and "/" not in name:
                self.found.names.add(parts[0])
                modules |= self._absolute(parts)
        return modules

    def _relative(self, file: Path, level: int, parts: list[str]) -> dict[Path, bytes]:
        package = file.parent
        for _ in range(level - 1):
            package /= ".."
        package = _normal(package)
        return self._existing([package / "__init__.py"]) | self._below(package, parts)

    def _absolute(self, parts: list[str]) -> dict[Path, bytes]:
        modules: dict[Path, bytes] = {}
        for folder in self._path + self._likely:
            modules = self._below(folder, parts)
            if modules:
                break
        # An added folder may come first or last, so its modules count as well.
        for folder in self._added:
            modules |= self._below(folder, parts)
        return modules

    def _below(self, folder: Path, parts: list[str]) -> dict[Path, bytes]:
        """The module, and each package on the way to it."""
        candidates = []
        for part in parts:
            candidates += [folder / part / "__init__.py", folder / f"{part}.py"]
            folder /= part
        return self._existing(candidates)

    def _existing(self, candidates: list[Path]) -> dict[Path, bytes]:
        modules = {}
        for candidate in candidates:
            path = _normal(candidate)
            source = self._read(path)
            if source is not None:
                modules[path] = source
        return modules


def _import_names(tree: ast.Module, file: Path) -> Iterator[_ImportName]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield _ImportName(level=0, name=alias.name)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            for alias in node.names:
                yield _ImportName(level=node.level, name=prefix + alias.name)
        elif isinstance(node, ast.Call) and node.args and _called_name(node) in _IMPORT_FUNCTIONS:
            for text in _texts(node.args[0]):
                name = text.lstrip(".")
                yield _ImportName(level=len(text) - len(name), name=name)
        elif isinstance(node, ast.Assign) and file.name == "__init__.py" and _sets_all(node):
            for text in _texts(node.value):  # `import *` loads these.
                yield _ImportName(level=1, name=text)


def _called_name(call: ast.Call) -> str | None:
    if isinstance(call.func, ast.Attribute):
        return call.func.attr
    if isinstance(call.func, ast.Name):
        return call.func.id
    return None


def _sets_all(node: ast.Assign) -> bool:
    return any(isinstance(target, ast.Name) and target.id == "__all__" for target in node.targets)


def _texts(node: ast.AST) -> list[str]:
    """The string literals under a node that could be a name, in the order written."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.isprintable():
        return [node.value]
    texts = []
    for child in ast.iter_child_nodes(node):
        texts += _texts(child)
    return texts


def _folders_named(tree: ast.Module, file: Path, root: Path) -> list[Path]:
    """The workspace's folders that a file which changes sys.path may have put on it."""
    spellings = {""}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr):
            texts = [text.strip("/") for text in _texts(node)]
            spellings.update(texts)
            spellings.add("/".join(texts))
    folders: set[Path] = set()
    for base in _normal(file).parents:
        if base.is_relative_to(root):
            folders.update(_normal(base / spelling) for spelling in spellings)
    inside = [folder for folder in folders if folder.is_relative_to(root)]
    return sorted(folder for folder in inside if os.path.isdir(folder))  # noqa: PTH112 - a text may be too long for a path


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))
