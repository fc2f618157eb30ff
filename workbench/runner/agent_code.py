"""The workspace's files that an agent is made of."""

import os
from collections.abc import Iterator
from pathlib import Path

from workbench.records.config import AgentConfig
from workbench.usercode.function import entry_file
from workbench.workspace.imports import Imports, find_imports, read_source
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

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


def agent_entries(home: Workspace, config: AgentConfig, tools_from: Suite) -> list[tuple[Path, Path]]:
    """The files of the functions that are called for it, each with the folder that it runs in."""
    if config.kind == "python":
        return [(entry_file(config.entry or "", home.root), home.root)]
    if config.kind != "model":
        return []
    entries = []
    if entry := home.config.providers[config.provider or ""].entry:
        entries.append((entry_file(entry, home.root), home.root))
    for name, tool in tools_from.settings.tools.items():
        if tool.python and (config.tools is None or name in config.tools):
            folder = tools_from.entry_folder(tool.python)
            entries.append((entry_file(tool.python, folder), folder))
    return entries


def command_imports(root: Path, command: list[str]) -> Iterator[tuple[Path, Imports]]:
    """For each Python script or `-m` module of a command: the first folder on its path, and its imports."""
    for before, word in zip(["", *command], command, strict=False):
        if before == "-m":
            source = f"import {word}.__main__".encode()
            yield root, find_imports(root / "__main__.py", root, root, source=source)
        elif word.endswith(".py") and read_source(root / word) is not None:
            yield (root / word).parent, find_imports(root / word, root, root)


def agent_modules(home: Workspace, config: AgentConfig, tools_from: Suite) -> str:
    """A digest that needs no git."""
    root = home.root
    code = Imports(root)
    for file, folder in agent_entries(home, config, tools_from):
        code.sources[file] = read_source(file) or b""
        code.sources |= find_imports(file, folder, root).sources
    if config.kind == "command":
        command = config.command or []
        for _, imports in command_imports(root, command):
            code.sources |= imports.sources
        for file in _files_in_its_language(home, command):
            code.sources[file] = read_source(file) or b""
    return code.digest()


def _files_in_its_language(home: Workspace, command: list[str]) -> Iterator[Path]:
    named = {Path(word).suffix for word in command} - {".py"}
    suffixes = {suffix for language in _LANGUAGES if language & named for suffix in language}
    if not suffixes:
        return
    for folder, subfolders, names in os.walk(home.root):
        if "pyvenv.cfg" in names or Path(folder) == home.runs:
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name not in _INSTALLED]
        yield from (Path(folder, name) for name in names if Path(name).suffix in suffixes)
