"""Where an arm's Python really finds its modules, given PYTHONPATH and what is installed."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.errors import WorkbenchError, clipped
from workbench.runner.agent_code import python_scripts
from workbench.runner.arm import Arm
from workbench.workspace.command_line import CommandLine, which_program
from workbench.workspace.imports import Imports, find_imports

_PROBE_SECONDS = 120


@dataclass(frozen=True)
class PythonPath:
    """Where one interpreter looks for modules, and where it finds those that the agent imports."""

    searched: list[Path]
    """The folders that the environment adds."""
    modules: dict[str, Path]
    is_certain: bool
    """False where the code changes sys.path, and so may find its modules elsewhere."""
    is_wrapped: bool = False
    """Another program starts Python, if any does, so what it imports is unknown."""


def is_python(program: str | Path) -> bool:
    return Path(program).name.startswith(("python", "pypy"))


def find_program(program: str, folder: Path) -> Path | None:
    """Links stay, since a virtual environment's python is one."""
    found = which_program(program, folder)
    if not found:
        return None
    return Path(os.path.normpath(Path(found).absolute()))


def commands_of_its_checkout(arm: Arm) -> list[CommandLine]:
    """A commit that lacks the suite has the working tree's servers, and a note says so."""
    return [command for command in arm.commands() if command.workspace == arm.workspace.root]


def python_paths(arm: Arm) -> Iterator[PythonPath]:
    """One for each program of the arm that is, or may start, Python."""
    root = arm.workspace.root
    if python := find_program(arm.config.python or sys.executable, root):
        for function in arm.functions():
            imports = find_imports(function.file, function.folder, root)
            yield _ask(python, function.folder, [function.file.parent, function.folder], imports)
    for command in commands_of_its_checkout(arm):
        yield from _paths_of_command(command)


def _paths_of_command(command: CommandLine) -> Iterator[PythonPath]:
    root = command.workspace
    program = find_program(command.words()[0], command.folder())
    python = _python_for(program, root)
    if python is None:
        return
    folder = command.folder()
    if not folder.is_dir():
        folder = root  # The trial's copy does not exist yet.
    scripts = []
    if program and is_python(program):
        scripts = list(python_scripts(command))
    for script in scripts:
        yield _ask(python, folder, [script.first_on_path], script.imports)
    if not scripts:
        yield replace(_ask(python, folder, [folder], Imports(root)), is_wrapped=True)


def _python_for(program: Path | None, root: Path) -> Path | None:
    """The program itself, or else the Python that it would most likely start."""
    if program is None:
        return find_program("python3", root)
    if is_python(program):
        return program
    return find_program("./python3", program.parent) or find_program("python3", root)


def _ask(python: Path, folder: Path, path: list[Path], imports: Imports) -> PythonPath:
    question = json.dumps({"path": [str(each) for each in path], "names": sorted(imports.names)})
    try:
        done = subprocess.run(
            [python, "-B", Path(__file__).with_name("import_probe.py")],
            input=question,
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _no_answer(python, str(error)) from None
    try:
        answer = json.loads(done.stdout.rpartition("\n")[2])
    except ValueError:
        raise _no_answer(python, done.stderr.strip().rpartition("\n")[2]) from None
    return PythonPath(
        searched=[(folder / place).resolve() for place in answer["searched"]],
        modules={name: (folder / place).resolve() for name, place in answer["modules"].items()},
        is_certain=not imports.changes_path,
    )


def _no_answer(python: Path, why: str) -> WorkbenchError:
    return WorkbenchError(
        f"--paired-with: {python} did not say where it finds its modules: {clipped(why)}. "
        "Check that it runs, and is Python 3.8 or later."
    )
