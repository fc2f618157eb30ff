"""Starting a suite that has no scenarios yet, and giving it a judge."""

from pathlib import Path
from typing import Any

import tomlkit

from workbench.errors import WorkbenchError
from workbench.files.text import read_text, slug, write_keeping_line_ends, write_whole
from workbench.workspace.root import SUITE_FILE, Workspace, parse_config

_EMPTY = "# Rubrics go under [rubrics.NAME], and scenarios under [[scenarios]].\n"


def create_suite(workspace: Workspace, name: str) -> Path:
    if not name or name != slug(name):
        raise WorkbenchError(f"A suite's name is that of its folder. Try '{slug(name)}'.")
    folder = workspace.suites / name
    if folder.exists():
        raise WorkbenchError(f"{folder} exists already. Give the new suite another name.")
    folder.mkdir(parents=True)
    write_whole(folder / SUITE_FILE, _EMPTY)
    return folder


def could_borrow_a_judge(workspace: Workspace, suite: str) -> bool:
    """There are judges, but every one is kept for other suites."""
    return bool(workspace.config.judges) and not workspace.config.for_suite(suite).judges


def lend_judge(workspace: Workspace, index: int, suite: str) -> None:
    """Adds the suite to the `suites` of one of the workspace's judges."""
    path = workspace.config_path
    text = read_text(path)
    if parse_config(text, path).judges != workspace.config.judges:
        raise WorkbenchError(f"The judges in {path} were changed meanwhile. Try again.")
    document: Any = tomlkit.parse(text)
    document["judges"][index]["suites"] = [*workspace.config.judges[index].suites, suite]
    write_keeping_line_ends(path, tomlkit.dumps(document))
