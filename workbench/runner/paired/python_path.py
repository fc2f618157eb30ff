"""Where an arm's Python really finds its modules, given PYTHONPATH and what is installed."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.errors import WorkbenchError, clipped
from workbench.runner.agent_code import agent_entries, command_imports
from workbench.runner.plan import Arm
from workbench.trial.agents.command import which_program
from workbench.workspace.imports import Imports, find_imports

_PROBE_SECONDS = 120


@dataclass(frozen=True)
class PythonPath:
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
    return Path(os.path.normpath(Path(found).absolute())) if found else None


def python_paths(arm: Arm) -> Iterator[PythonPath]:
    """One for each program of the arm that is, or may start, Python."""
    config, root = arm.config, arm.home.root
    python = find_program(config.python or sys.executable, root)
    for file, folder in agent_entries(arm.home, config, arm.tools_from):
        if python:
            yield _ask(python, folder, [file.parent, folder], find_imports(file, folder, root))
    if config.kind != "command" or not config.command:
        return
    program = find_program(config.command[0], root)
    runs_python = program is not None and is_python(program)
    python = program if runs_python else _python_beside(program) or find_program("python3", root)
    if python is None:
        return
    scripts = list(command_imports(root, config.command)) if runs_python else []
    for first, imports in scripts:
        yield _ask(python, root, [first], imports)
    if not scripts:
        yield replace(_ask(python, root, [root], Imports(root)), is_wrapped=True)


def _python_beside(program: Path | None) -> Path | None:
    return find_program("./python3", program.parent) if program else None


def _ask(python: Path, folder: Path, path: list[Path], imports: Imports) -> PythonPath:
    question = json.dumps({"path": list(map(str, path)), "names": sorted(imports.names)})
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
