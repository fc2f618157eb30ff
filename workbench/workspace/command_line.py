"""A command as it is written, for an agent or an MCP server: where it starts, and the files that it names."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.records.suite import Scenario
from workbench.workspace.fixtures import Fixtures
from workbench.workspace.placeholders import (
    FIXTURE_PLACEHOLDER,
    fill,
    names_the_fixture,
    own_paths,
    the_fixture,
)
from workbench.workspace.suite import Suite

_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")


def which_program(program: str, folder: Path) -> str | None:
    """A path is taken from the folder. A bare name is looked for on the PATH, then beside this Python."""
    if "/" in program:
        program = str(folder / program)
    search = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    return shutil.which(program, path=search)


def is_script(word: str) -> bool:
    return word.endswith(_SCRIPT_SUFFIXES) and not word.startswith("-")


@dataclass(frozen=True, kw_only=True)
class CommandLine:
    """The words and the `cwd` with their placeholders, and the folders that those stand for in one arm."""

    written: tuple[str, ...]
    cwd: str
    """Relative to the workspace."""
    workspace: Path
    suite: Path
    place: str
    """The file and the table, for errors."""

    @property
    def needs_fixture(self) -> bool:
        return names_the_fixture([*self.written, self.cwd])

    @property
    def starts_in_fixture(self) -> bool:
        """Its relative paths then name the trial's files, and none of the workspace's."""
        return names_the_fixture([self.cwd])

    def words(self, fixture: Any = None) -> list[str]:
        return [self._filled(word, fixture) for word in self.written]

    def folder(self, fixture: Any = None) -> Path:
        return self.workspace / self._filled(self.cwd, fixture)

    def to_run(self, fixture: Any = None) -> list[str]:
        """The words, with the program's whole path if it can be found."""
        word, *arguments = self.words(fixture)
        return [which_program(word, self.folder(fixture)) or word, *arguments]

    def paths(self) -> list[Path]:
        """All that it may name outside the fixture, whether it exists or not."""
        words = self.words()
        for word in self.written:
            if own_paths(word) != [word]:  # As in --config={suite}/agent.json, or in a line for the shell.
                words += [self._filled(path) for path in own_paths(word)]
        paths = [self.folder() / word for word in words]
        return [path for path in paths if not names_the_fixture([str(path)])]

    def check(self, suite: Suite, scenarios: Iterable[Scenario], fixtures: Fixtures) -> None:
        """Raises WorkbenchError if it could not start in one of the scenarios."""
        if any("\0" in word for word in (*self.written, self.cwd)):
            raise WorkbenchError(f"{self.place}: the command holds a NUL character. Remove it.")
        if not self.needs_fixture:
            self._check_with(None)
            return
        place = f"{self.place}: {FIXTURE_PLACEHOLDER}"
        for name in dict.fromkeys(the_fixture(suite, scenario, place) for scenario in scenarios):
            if suite.settings.fixtures[name].setup:
                self._check_with(None)  # What it gives is not known until a trial is set up.
            elif fixtures[name].path:
                self._check_with(fixtures[name].path)
            else:
                raise WorkbenchError(
                    f"{place} stands for fixtures.{name}, which is only a seed. Give it a path or a build."
                )

    def _check_with(self, source: Path | None) -> None:
        """The source is what each trial's fixture is a copy of."""
        fixture = str(source) if source else None
        folder = self.folder(fixture)
        if _is_missing(folder) or os.path.isfile(folder):  # noqa: PTH113 - a word may be too long for a path
            raise WorkbenchError(
                f"{self.place}.cwd: {folder} is no folder. Name one, by a path from the workspace's root "
                "or from {fixture}, {suite} or {workspace}."
            )
        program = self._filled(self.written[0], fixture)
        where = program
        if "/" in program:
            where = str(folder / program)
        if not names_the_fixture([where]) and which_program(program, folder) is None:
            remedy = self._better_path(self.written[0]) or "Write it as a list of words."
            raise WorkbenchError(f"{self.place}: '{program}' is no program that can be run. {remedy}")
        for word in self._scripts():
            script = folder / self._filled(word, fixture)
            if _is_missing(script):
                remedy = self._better_path(word) or "Mend the path."
                raise WorkbenchError(f"{self.place}: {script} does not exist. {remedy}")

    def _scripts(self) -> Iterator[str]:
        """Those that must exist. Any other word may be a file to write, or a path inside a container."""
        for at, (previous, word) in enumerate(pairwise(self.written)):
            if not is_script(word):
                continue
            is_misplaced = self.starts_in_fixture and previous != "-m" and self._better_path(word)
            if at == 0 or own_paths(word) == [word] or is_misplaced:
                yield word

    def _better_path(self, word: str) -> str | None:
        """The remedy for a relative path that was meant to start from another folder."""
        if word.startswith("/"):
            return None
        for placeholder, folder in {"{workspace}": self.workspace, "{suite}": self.suite}.items():
            if folder != self.folder() and os.path.isfile(folder / word):  # noqa: PTH113
                better = f"{placeholder}/{word.removeprefix('./')}"
                return f'The command starts in {self.cwd or "the workspace"}, so write "{better}".'
        return None

    def _filled(self, word: str, fixture: Any = None) -> str:
        return fill(word, suite=self.suite, workspace=self.workspace, fixture=fixture)


def _is_missing(path: Path) -> bool:
    """Nothing is known yet of a path in a fixture that has still to be set up."""
    return not names_the_fixture([str(path)]) and not os.path.exists(path)  # noqa: PTH110
