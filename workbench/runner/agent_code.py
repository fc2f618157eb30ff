"""The workspace's files that an agent is made of."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from workbench.trial.agents.base import AgentCode, FunctionFile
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


def python_scripts(root: Path, command: list[str]) -> Iterator[Script]:
    for previous, word in pairwise(["", *command]):
        if previous == "-m":
            source = f"import {word}.__main__".encode()
            yield Script(root, find_imports(root / "__main__.py", root, root, source=source))
        elif word.endswith(".py") and read_source(root / word) is not None:
            yield Script((root / word).parent, find_imports(root / word, root, root))


def modules_digest(workspace: Workspace, functions: list[FunctionFile], agent: AgentCode) -> str:
    """A digest, which needs no git, of these functions, the agent's files and all that they import."""
    root = workspace.root
    command = agent.command or []
    code = Imports(root)
    for function in functions:
        code.sources[function.file] = read_source(function.file) or b""
        code.sources |= find_imports(function.file, function.folder, root).sources
    for script in python_scripts(root, command):
        code.sources |= script.imports.sources
    for file in (*agent.files, *_files_in_its_language(workspace, command)):
        code.sources[file] = read_source(file) or b""
    return code.digest()


def _files_in_its_language(workspace: Workspace, command: list[str]) -> Iterator[Path]:
    named = {Path(word).suffix for word in command} - {".py"}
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
