"""What the baseline's arm would take from the working tree, which is the candidate's."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template

from workbench.runner.arm import Arm
from workbench.runner.paired.python_path import (
    PythonPath,
    commands_of_its_checkout,
    find_program,
    is_python,
    python_paths,
)
from workbench.system.git import differs_from
from workbench.workspace.command_line import CommandLine, is_script
from workbench.workspace.placeholders import names_the_fixture
from workbench.workspace.suite import Suite

_INSTALLED = {"site-packages", "dist-packages", "node_modules"}
_INTERPRETERS = {"sh", "bash", "node", "ruby"}
_BUILD_IT = "Give the agent a `prepare` command that builds or installs it in the worktree."
_MAKE_IT_RELATIVE = "Write it relative to the workspace, and commit that."
_RELATIVE_PATH = (
    "PYTHONPATH or an editable install leads there. Make PYTHONPATH relative, as in "
    "PYTHONPATH=src, or give the agent a `prepare` command that makes its own environment."
)


@dataclass(frozen=True)
class Borrowed:
    """Something of the working tree's that the baseline would use."""

    what: str
    remedy: str | None = None
    """Set where borrowing it would hide the change under test, so that the run must not start."""


@dataclass(frozen=True, kw_only=True)
class Checkouts:
    """The candidate's working tree, and the worktree that holds the baseline's commit."""

    working_tree: Path
    """The top of the user's checkout."""
    worktree: Path
    sha: str

    def is_candidates(self, path: Path) -> bool:
        return path.is_relative_to(self.working_tree) and not path.is_relative_to(self.worktree)

    def has_changed(self, path: Path) -> bool:
        return differs_from(self.working_tree, self.sha, path)

    def name(self, path: Path) -> str:
        if path == self.working_tree:
            return "top folder"
        return str(path.relative_to(self.working_tree))


def find_borrowed(arm: Arm, checkouts: Checkouts, candidates_suite: Suite) -> list[Borrowed]:
    if arm.code.url:
        return []
    root = arm.workspace.root
    borrowed: list[Borrowed] = []
    if arm.config.python and not arm.own_command:
        borrowed += _program([arm.config.python], root, checkouts, runs_a_function=True)
    borrowed += _function_files(arm, checkouts)
    borrowed += _named_files([arm.config.system_prompt_file or ""], root, checkouts)
    candidates_urls = {server.url for server in candidates_suite.settings.mcp.values()}
    for name, server in arm.servers().items():
        if server.url and server.url in candidates_urls:
            borrowed.append(Borrowed(f"the MCP server {name}, which both arms call at one url"))
    commands = commands_of_its_checkout(arm)
    for command in commands:
        borrowed += _of_command(command, checkouts)
    for python_path in python_paths(arm):
        borrowed += _python_modules(python_path, checkouts)
        borrowed += _python_folders(python_path, checkouts)
    if not all(is_python(command.written[0]) for command in commands):
        borrowed += _node_modules(arm, checkouts)
    return list(dict.fromkeys(borrowed))


def _of_command(command: CommandLine, checkouts: Checkouts) -> Iterator[Borrowed]:
    words = command.words()
    folder = command.folder()
    if script := _script_in_fixture(command):
        yield Borrowed(f"{script}, from the fixture", "Keep it outside the fixture, and commit that.")
    yield from _program(words, folder, checkouts)
    yield from _named_files([str(folder), *words[1:]], folder, checkouts)


def _script_in_fixture(command: CommandLine) -> str | None:
    """Both arms get copies of the working tree's fixture."""
    program, *arguments = command.words()
    run = []
    if "/" in program:
        run.append(program)
    if is_python(program) or Path(program).name in _INTERPRETERS:
        run += [word for word in arguments[:1] if is_script(word)]
    for word in run:
        if names_the_fixture([str(command.folder() / word)]):
            return word
    return None


def _program(
    words: list[str], folder: Path, checkouts: Checkouts, *, runs_a_function: bool = False
) -> Iterator[Borrowed]:
    word, *arguments = words
    program = find_program(word, folder)
    if program is None:
        return
    if not checkouts.is_candidates(program):
        program = program.resolve()
    if not checkouts.is_candidates(program):
        return
    what = f"program {checkouts.name(program)}"
    is_interpreter = runs_a_function or is_python(program)
    is_installed = "node_modules" in program.parts or (program.parent.parent / "pyvenv.cfg").exists()
    runs_own_file = any(os.path.exists(folder / each) for each in arguments)  # noqa: PTH110 - a word may be too long for a path
    if is_interpreter or (is_installed and runs_own_file):
        yield Borrowed(f"{what}, with the packages installed for it")
    else:
        yield Borrowed(what, f"{_BUILD_IT} Name it by a path relative to the workspace.")


def _function_files(arm: Arm, checkouts: Checkouts) -> Iterator[Borrowed]:
    """Reached by an absolute path, or through a link."""
    for function in arm.functions():
        path = function.file.resolve()
        if not checkouts.is_candidates(path):
            continue
        if function == arm.code.own_function or checkouts.has_changed(path):
            yield Borrowed(checkouts.name(path), _MAKE_IT_RELATIVE)
        else:
            yield Borrowed(checkouts.name(path))


def _named_files(words: list[str], folder: Path, checkouts: Checkouts) -> Iterator[Borrowed]:
    for word in words:
        path = Path(os.path.realpath(folder / word))
        if checkouts.is_candidates(path):
            yield Borrowed(checkouts.name(path), _MAKE_IT_RELATIVE)
        else:
            yield from _paths_in_shell_line(word, folder, checkouts)


def _paths_in_shell_line(line: str, folder: Path, checkouts: Checkouts) -> Iterator[Borrowed]:
    # A shell fills in variables such as $GITHUB_WORKSPACE.
    expanded = Template(line).safe_substitute(os.environ | {"PWD": str(folder)})
    for named in re.findall(rf"{re.escape(str(checkouts.working_tree))}/[^\s'\":;]*", expanded):
        path = Path(named)
        if not checkouts.is_candidates(path):
            continue
        if path.is_file() and checkouts.has_changed(path):
            yield Borrowed(checkouts.name(path), _MAKE_IT_RELATIVE)
        else:
            yield Borrowed(checkouts.name(path))


def _python_modules(python_path: PythonPath, checkouts: Checkouts) -> Iterator[Borrowed]:
    for name, path in python_path.modules.items():
        if not _is_candidates_source(path, checkouts) or _is_in_a_python(path, checkouts):
            continue
        what = f"module {name} ({checkouts.name(path)})"
        if python_path.is_certain and checkouts.has_changed(path):
            yield Borrowed(what, _RELATIVE_PATH)
        else:
            yield Borrowed(what)


def _python_folders(python_path: PythonPath, checkouts: Checkouts) -> Iterator[Borrowed]:
    for folder in python_path.searched:
        if not checkouts.is_candidates(folder) or not folder.is_dir() or _is_in_a_python(folder, checkouts):
            continue
        what = f"{checkouts.name(folder)} on Python's path"
        if not python_path.is_wrapped:
            yield Borrowed(f"{what}, for modules that the commit lacks")
        elif folder != checkouts.working_tree and checkouts.has_changed(folder):
            yield Borrowed(what, _RELATIVE_PATH)
        else:
            yield Borrowed(what)


def _is_candidates_source(path: Path, checkouts: Checkouts) -> bool:
    return checkouts.is_candidates(path) and _INSTALLED.isdisjoint(path.parts)


def _is_in_a_python(path: Path, checkouts: Checkouts) -> bool:
    """Whether it belongs to an interpreter or an environment that is kept inside the working tree."""
    inside = [folder for folder in path.parents if checkouts.working_tree in folder.parents]
    return any((folder / "bin" / "python3").exists() for folder in inside)


def _node_modules(arm: Arm, checkouts: Checkouts) -> Iterator[Borrowed]:
    """Node looks in every folder above a script, and the worktree lies under the working tree."""
    root = arm.workspace.root
    above = [folder / "node_modules" for folder in [root, *root.parents]]
    own = [folder for folder in above if folder.is_relative_to(checkouts.worktree) and folder.is_dir()]
    on_node_path = [Path(each) for each in os.environ.get("NODE_PATH", "").split(os.pathsep) if each]
    for folder in above + on_node_path:
        if not folder.is_dir() or not checkouts.is_candidates(folder.resolve()):
            continue
        if not own:
            yield Borrowed(f"packages in {checkouts.name(folder.resolve())}")
        yield from _linked_packages(folder, own, checkouts)


def _linked_packages(folder: Path, own: list[Path], checkouts: Checkouts) -> Iterator[Borrowed]:
    """Links to the candidate's source, but for packages that the baseline's `own` folders also have."""
    for package in sorted([*folder.glob("*"), *folder.glob("@*/*")]):
        if folder not in own and any((each / package.relative_to(folder)).exists() for each in own):
            continue
        target = package.resolve()
        if not _is_candidates_source(target, checkouts):
            continue
        what = f"package {checkouts.name(target)}"
        if checkouts.has_changed(target):
            yield Borrowed(what, _BUILD_IT)
        else:
            yield Borrowed(what)
