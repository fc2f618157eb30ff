"""The workspace's files that an agent is made of."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from workbench.trial.agents.base import FunctionFile
from workbench.workspace.command_line import CommandLine
from workbench.workspace.imports import Imports, find_imports, read_source
from workbench.workspace.root import Workspace

# Imports are followed only in Python. For these, every file of the script's language counts.
_LANGUAGES = (
    {".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"},
    {".sh", ".bash", ".py"},
    {".rb"},
    {".go"},
    {".php"},
    {".pl", ".pm"},
)
_INSTALLED = ("node_modules", "__pycache__")


@dataclass(frozen=True)
class Script:
    """A Python script or `-m` module that a command runs."""

    first_on_path: Path
    imports: Imports


def python_scripts(command: CommandLine) -> Iterator[Script]:
    root = command.workspace
    folder = root if command.starts_in_fixture else command.folder()
    for previous, word in pairwise(command.written):
        if previous == "-m":
            source = f"import {word}.__main__".encode()
            yield Script(command.folder(), find_imports(folder / "__main__.py", folder, root, source=source))
    for path in command.paths():
        if path.suffix == ".py" and read_source(path) is not None:
            yield Script(path.parent, find_imports(path, folder, root))


def modules_digest(
    workspace: Workspace, functions: list[FunctionFile], commands: list[CommandLine], files: Iterable[Path]
) -> str:
    """A digest, which needs no git, of these functions, scripts and files, and of all that they import."""
    root = workspace.root
    code = Imports(root)
    for function in functions:
        code.sources[function.file] = read_source(function.file) or b""
        code.sources |= find_imports(function.file, function.folder, root).sources
    for command in commands:
        for script in python_scripts(command):
            code.sources |= script.imports.sources
    for file in (*files, *_files_in_their_languages(workspace, commands)):
        code.sources[file] = read_source(file) or b""
    return code.digest()


def _files_in_their_languages(workspace: Workspace, commands: list[CommandLine]) -> Iterator[Path]:
    named = {path.suffix for command in commands for path in command.paths()} - {".py"}
    suffixes: set[str] = set()
    for language in _LANGUAGES:
        if language & named:
            suffixes |= language
    if not suffixes:
        return
    for folder, subfolders, names in os.walk(workspace.root):
        if "pyvenv.cfg" in names or Path(folder) == workspace.runs:
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name not in _INSTALLED]
        yield from (Path(folder, name) for name in names if Path(name).suffix in suffixes)
