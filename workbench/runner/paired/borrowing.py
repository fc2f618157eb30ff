"""What the baseline's arm would take from the working tree, which is the candidate's."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template

from workbench.runner.agent_code import agent_entries
from workbench.runner.paired.python_path import find_program, is_python, python_paths
from workbench.runner.plan import Arm
from workbench.system.git import ask_git

_INSTALLED = {"site-packages", "dist-packages", "node_modules"}
_BUILD_IT = "Give the agent a `prepare` command that builds or installs it in the worktree."
_RELATIVE_PATH = (
    "PYTHONPATH or an editable install leads there. Make PYTHONPATH relative, as in "
    "PYTHONPATH=src, or give the agent a `prepare` command that makes its own environment."
)


@dataclass(frozen=True)
class Loan:
    what: str
    remedy: str | None = None
    """Set where the loan would hide the change under test, so that the run must not start."""


@dataclass(frozen=True)
class Trees:
    working: Path
    """The top of the user's checkout."""
    worktree: Path
    sha: str

    def lends(self, path: Path) -> bool:
        return path.is_relative_to(self.working) and not path.is_relative_to(self.worktree)

    def differ_in(self, path: Path) -> bool:
        return bool(ask_git(self.working, "diff", "--name-only", self.sha, "--", f":(literal){path}"))

    def name(self, path: Path) -> str:
        return "top folder" if path == self.working else str(path.relative_to(self.working))


def find_loans(arm: Arm, trees: Trees) -> list[Loan]:
    if arm.config.kind == "http":
        return []
    loans = [*_program(arm, trees), *_named_files(arm, trees), *_python_modules(arm, trees)]
    if arm.config.command and not is_python(arm.config.command[0]):
        loans += _node_modules(arm, trees)
    return list(dict.fromkeys(loans))


def _program(arm: Arm, trees: Trees) -> Iterator[Loan]:
    config, root = arm.config, arm.home.root
    word, *arguments = config.command or [config.python or ""]
    program = find_program(word, root) if word else None
    if program is None:
        return
    if not trees.lends(program):
        program = program.resolve()
    if not trees.lends(program):
        return
    what = f"program {trees.name(program)}"
    is_installed = "node_modules" in program.parts or (program.parent.parent / "pyvenv.cfg").exists()
    runs_own_file = any(os.path.exists(root / each) for each in arguments)  # noqa: PTH110 - a word may be too long for a path
    if config.kind == "python" or is_python(program) or (is_installed and runs_own_file):
        yield Loan(f"{what}, with the packages installed for it")
    else:
        yield Loan(what, f"{_BUILD_IT} Name it by a path relative to the workspace.")


def _named_files(arm: Arm, trees: Trees) -> Iterator[Loan]:
    """Reached by an absolute path, or through a link."""
    config, root = arm.config, arm.home.root
    remedy = "Write it relative to the workspace, and commit that."
    for file, _ in agent_entries(arm.home, config, arm.tools_from):
        path = file.resolve()
        if trees.lends(path):
            is_under_test = config.kind == "python" or trees.differ_in(path)
            yield Loan(trees.name(path), remedy if is_under_test else None)
    for word in (config.system_prompt_file or "", *(config.command or [])[1:]):
        path = Path(os.path.realpath(root / word))
        if trees.lends(path):
            yield Loan(trees.name(path), remedy)
            continue
        # A shell fills in variables such as $GITHUB_WORKSPACE.
        expanded = Template(word).safe_substitute(os.environ | {"PWD": str(root)})
        for named in re.findall(rf"{re.escape(str(trees.working))}/[^\s'\":;]*", expanded):
            if trees.lends(Path(named)):
                is_changed_file = Path(named).is_file() and trees.differ_in(Path(named))
                yield Loan(trees.name(Path(named)), remedy if is_changed_file else None)


def _python_modules(arm: Arm, trees: Trees) -> Iterator[Loan]:
    for found in python_paths(arm):
        for name, path in found.modules.items():
            if trees.lends(path) and _INSTALLED.isdisjoint(path.parts) and not _is_in_a_python(path, trees):
                hides_the_change = found.is_certain and trees.differ_in(path)
                remedy = _RELATIVE_PATH if hides_the_change else None
                yield Loan(f"module {name} ({trees.name(path)})", remedy)
        for folder in found.searched:
            if not trees.lends(folder) or not folder.is_dir() or _is_in_a_python(folder, trees):
                continue
            what = f"{trees.name(folder)} on Python's path"
            if not found.is_wrapped:
                yield Loan(f"{what}, for modules that the commit lacks")
            elif folder != trees.working and trees.differ_in(folder):
                yield Loan(what, _RELATIVE_PATH)
            else:
                yield Loan(what)


def _is_in_a_python(path: Path, trees: Trees) -> bool:
    """Whether it belongs to an interpreter or an environment that is kept inside the working tree."""
    inside = [folder for folder in path.parents if trees.working in folder.parents]
    return any((folder / "bin" / "python3").exists() for folder in inside)


def _node_modules(arm: Arm, trees: Trees) -> Iterator[Loan]:
    """Node looks in every folder above a script, and the worktree lies under the working tree."""
    above = [folder / "node_modules" for folder in (arm.home.root, *arm.home.root.parents)]
    own = [folder for folder in above if folder.is_relative_to(trees.worktree) and folder.is_dir()]
    named = [Path(each) for each in os.environ.get("NODE_PATH", "").split(os.pathsep) if each]
    for folder in (*above, *named):
        if not folder.is_dir() or not trees.lends(folder.resolve()):
            continue
        if not own:
            yield Loan(f"packages in {trees.name(folder.resolve())}")
        for package in sorted([*folder.glob("*"), *folder.glob("@*/*")]):
            target = package.resolve()
            has_own = folder not in own and any((each / package.relative_to(folder)).exists() for each in own)
            is_linked_source = trees.lends(target) and _INSTALLED.isdisjoint(target.parts)
            if is_linked_source and not has_own:
                yield Loan(f"package {trees.name(target)}", _BUILD_IT if trees.differ_in(target) else None)
