"""The guard on every path that a person names for output."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.files.documents import parse_toml
from workbench.files.text import read_text
from workbench.store import layout
from workbench.store.labels import LABELS_FILE
from workbench.store.pins import PINS_FILE
from workbench.workspace.folders import CACHE_FOLDER, CONFIG_FILE, RUNS_FOLDER
from workbench.workspace.placeholders import fill, own_paths
from workbench.workspace.root import SUITE_FILE, SUITES_FOLDER

_RUN_FILES = (
    layout.MANIFEST,
    layout.SCENARIOS,
    layout.TRIALS,
    layout.TRACES,
    layout.MARKS,
    layout.MODES,
    layout.NOTE,
    layout.PINNED,
    layout.STOP_REQUEST,
    layout.GRADINGS,
)
_NOT_PATHS = ("tool_args", "results", "parameters", "params", "arguments", "metadata", "history", "equals")
"""Keys whose contents are a tool's or a model's, where a `path` is no file of the workspace."""


@dataclass(frozen=True)
class _OwnFile:
    """A file or folder that must not be written over. It need not exist yet."""

    path: Path
    what: str


def check_output(output: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write over a file of any workspace, or over a file that the command reads."""
    target = _real(output)
    for own in _own_files(output, target):
        if _holds(own.path, target):
            raise WorkbenchError(f"{output} is {own.what}, so nothing was written. Name another file.")
    if any(_holds(each, target) for each in inputs):
        raise WorkbenchError(f"{output} is the file being read, so nothing was written. Name another file.")


def _own_files(output: Path, target: Path) -> Iterator[_OwnFile]:
    for folder in target.parents:
        if (folder / layout.MANIFEST).is_file() and (folder / layout.GRADINGS).is_dir():
            for name in _RUN_FILES:
                yield _OwnFile(folder / name, "part of a stored run")
    # A link may lead out of the workspace that names it, or into another.
    places = [Path.cwd(), *Path.cwd().parents, *output.absolute().parents, *target.parents]
    for root in dict.fromkeys(places):
        if (root / CONFIG_FILE).is_file():
            yield from _workspace_files(root, target)


def _workspace_files(root: Path, target: Path) -> Iterator[_OwnFile]:
    yield _OwnFile(root / CONFIG_FILE, "the workspace's configuration")
    yield _OwnFile(root / RUNS_FOLDER / PINS_FILE, "the workspace's list of pins")
    yield _OwnFile(root / RUNS_FOLDER / ".gitignore", "what keeps traces out of git")
    yield _OwnFile(root / CACHE_FOLDER, "part of the workspace's cache")
    if target.suffix == ".py" and target.exists() and _holds(root, target):
        yield _OwnFile(target, "code of the workspace")
    suites = [suite_file.parent for suite_file in root.glob(f"{SUITES_FOLDER}/*/{SUITE_FILE}")]
    yield from _named_files(root / CONFIG_FILE, root, suites, target)
    for folder in suites:
        yield _OwnFile(folder / LABELS_FILE, f"where the suite {folder.name} keeps its labels")
        yield _OwnFile(folder / ".gitattributes", f"part of the suite {folder.name}")
        # A suite reads every TOML file in its folder, so a new one would join it.
        if target.suffix == ".toml" and _holds(folder, target):
            yield _OwnFile(target, f"part of the suite {folder.name}")
        for part in folder.rglob("*.toml"):
            yield _OwnFile(part, f"part of the suite {folder.name}")
            yield from _named_files(part, root, [folder], target)


def _named_files(toml: Path, root: Path, suites: list[Path], target: Path) -> Iterator[_OwnFile]:
    """Tables, fixtures, prompts and code. Not validated, so that a faulty suite is guarded too."""
    if not target.exists():
        return
    try:
        document = parse_toml(read_text(toml), toml)
    except WorkbenchError as error:
        raise WorkbenchError(f"{error} Until then {target}, which it may name, is not replaced.") from None
    for key, name in set(_paths_in(document)):
        for path in _readings(name, root, suites):
            # A fixture may be a folder. A folder among a command's arguments is often the whole workspace.
            may_be_folder = key == "path" or (key == "command" and _is_below_a_placeholder(name))
            # Not Path's own tests, which fail on a word that is too long for a path.
            if os.path.isfile(path) or (may_be_folder and os.path.exists(path)):  # noqa: PTH110, PTH113
                yield _OwnFile(path, f"named in {toml}")


def _is_below_a_placeholder(name: str) -> bool:
    """As the folder of hidden tests in `pytest {suite}/hidden` is."""
    return own_paths(name) == [name] and len(Path(name).parts) > 1


def _readings(name: str, root: Path, suites: list[Path]) -> Iterator[Path]:
    """Each place that the name may stand for."""
    for suite in [*suites, root]:
        path = fill(name, suite=suite, workspace=root)
        yield suite / path
        yield root / path


def _paths_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each path that a TOML value names, after the key that it stands under."""
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            if inner_key not in _NOT_PATHS:
                yield from _paths_in(inner, inner_key)
        yield from _paths_from_cwd(value)
    elif isinstance(value, list):
        for inner in value:
            yield from _paths_in(inner, key)
    elif isinstance(value, str):
        if key in ("entry", "python", "build", "setup", "snapshot", "teardown"):
            yield key, value.rpartition(":")[0] or value
        elif key in ("path", "file", "system_prompt_file", "command", "prepare"):
            yield key, value
            for inner in own_paths(value):
                yield key, inner


def _paths_from_cwd(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if isinstance(table.get("cwd"), str) and isinstance(table.get("command"), list):
        for word in table["command"]:
            yield "cwd", f"{table['cwd']}/{word}"


def _holds(own: Path, target: Path) -> bool:
    """Whether the target is that file or lies in that folder, however either is spelled or linked."""
    if target.is_relative_to(_real(own)):
        return True
    return own.exists() and target.exists() and own.samefile(target)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
