"""`expected.command`: a program that runs in a copy of the end state, and passes by exiting with 0."""

import asyncio
import os
import re
import signal
import subprocess
import tempfile
from asyncio.subprocess import DEVNULL, STDOUT
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import IO

from workbench.blanking.keys import Keys
from workbench.errors import clipped
from workbench.files.text import slug
from workbench.grading.checks.context import CheckResult, failed, passed, undecided
from workbench.grading.state.context import ScenarioState, StateCheck
from workbench.grading.state.copies import Copy, damage_in
from workbench.records.state import EndState
from workbench.state.copies import copy_name
from workbench.state.describe import left_out
from workbench.state.scratch import scratch_folder
from workbench.system.loop import in_thread
from workbench.system.processes import kill_group, start_group
from workbench.usercode.deadline import Deadline
from workbench.workspace.command_line import which_program
from workbench.workspace.imports import read_source, source_digest
from workbench.workspace.placeholders import FIXTURE_PLACEHOLDER, fill, misspelt_placeholder

_READ_BYTES = 16_000
_SHOWN_CHARACTERS = 1500
_SHOWN_LINES = 20
_KEY_VARIABLE = re.compile(r"(?:^|_)(?:API_?KEY|AUTH_TOKEN)$", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


async def prepare_command(state: ScenarioState) -> StateCheck:
    command = _Command(state)
    command.check_can_start()
    await command.check_has_pytest()
    return command.run


class _Command:
    def __init__(self, state: ScenarioState) -> None:
        self._state = state
        self._suite = state.suite
        self._words = state.scenario.expected.command or []
        self._tests = state.suite.command_files[state.scenario.id].digests
        self._looks = {path: _look(path) for path in self._tests}
        self._fresh: Path | None = None
        """The original of the one fixture that it starts in or beside."""
        if len(state.own) == 1:
            self._fresh = state.fresh_paths.get(state.own[0])
        self._folder: Path | None = None
        """The same, if it is a folder."""
        if self._fresh and self._fresh.is_dir():
            self._folder = self._fresh
        self._program: str | None = None
        """None for one that is in the fixture, and so in each copy."""

    def check_can_start(self) -> None:
        first = self._words[0]
        word = self._filled(first, self._fresh)
        is_in_fixture = FIXTURE_PLACEHOLDER in first or ("/" in word and not word.startswith("/"))
        for argument in self._words:
            self._check_spelling(argument)
            self._check_is_not_the_workspaces(argument)
        if is_in_fixture:
            word = str(self._in_fresh_state(word) or "")
        program = which_program(word, self._suite.folder)
        if program is None:
            raise self._state.fault(
                f"its command starts with '{first}', which is no program that can be run. Write it as a list "
                'of words. For a program that the agent is to write, use ["sh", "-c", "./program"].'
            )
        if not is_in_fixture:
            self._program = str(Path(program).absolute())

    async def check_has_pytest(self) -> None:
        """Without it, `python -m pytest` would fail every trial."""
        is_python = self._program and Path(self._program).name.startswith("python")
        if not is_python or ("-m", "pytest") not in pairwise(self._words):
            return
        if await asyncio.to_thread(_lacks_pytest, self._program):
            raise self._state.fault(
                f"its command needs pytest, which {self._program} does not have. Install it there, or name "
                "the Python that has it."
            )

    async def run(self, end_state: EndState) -> CheckResult:
        async with self._state.shared.processors, self._state.copy(end_state) as copy:
            if edited := self._edited_test():
                return edited
            if self._folder and not all(path.is_dir() for path in copy.values()):
                return failed(damage_in(end_state) or "the folder is gone")
            async with self._start_folder(copy) as folder:
                with tempfile.TemporaryFile() as output:
                    result = await self._run_in(folder, next(iter(copy.values())), output)
        return self._edited_test() or _with_gaps(result, end_state)

    @asynccontextmanager
    async def _start_folder(self, copy: Copy) -> AsyncIterator[Path]:
        """The one fixture's folder, or else a folder that holds each fixture under its name."""
        if len(copy) == 1:
            (path,) = copy.values()
            if self._folder:
                yield path
            else:
                yield path.parent
            return
        async with in_thread(scratch_folder()) as folder:
            for name, path in copy.items():
                (folder / slug(name)).symlink_to(path)
            yield folder

    async def _run_in(self, folder: Path, fixture: Path, output: IO[bytes]) -> CheckResult:
        words = [self._filled(word, fixture) for word in self._words]
        seconds = self._suite.settings.check_timeout
        keys = self._state.shared.keys
        try:
            process = await start_group(
                self._program or words[0],
                *words[1:],
                cwd=folder,
                env=_environment(keys),
                stdin=DEVNULL,
                stdout=output,  # A file, since a child that it leaves running would hold a pipe open.
                stderr=STDOUT,
            )
        except OSError as error:
            problem = f"{self._words[0]} could not be started: {error.strerror}"
            if self._program is None:
                return failed(problem)  # It was there in the fresh fixture.
            return undecided(problem)
        try:
            async with Deadline(seconds).enforced():
                code = await process.wait()
        except TimeoutError:
            code = None
        finally:
            kill_group(process)
            await process.wait()
        said = _end_of(output, keys, folder)
        if code is None:
            # As an error it would drop out of the mean, and an agent's endless loop would cost it nothing.
            return failed(f"it did not end within check_timeout, {seconds:g} s: {said}")
        if code:
            return failed(f"{_ending(code)}: {_last_line_first(said)}")
        return passed(said)

    def _filled(self, word: str, fixture: Path | None) -> str:
        path = str(fixture) if fixture else None
        return fill(word, suite=self._suite.folder, workspace=self._suite.root, fixture=path)

    def _in_fresh_state(self, word: str) -> Path | None:
        """What a path would lead to if the command started in the fixtures as they begin."""
        if word.startswith("/"):
            return Path(word)
        if self._folder:
            return self._folder / word
        first, _, rest = word.removeprefix("./").partition("/")
        if self._fresh and first == copy_name(self._fresh):
            return self._fresh / rest
        for name, path in self._state.fresh_paths.items():
            if not self._fresh and first == slug(name):
                return path / rest
        return None

    def _check_spelling(self, word: str) -> None:
        if misspelt := misspelt_placeholder(word):
            written, meant = misspelt
            raise self._state.fault(f"its command has {written}, which is no placeholder. Write {meant}.")

    def _check_is_not_the_workspaces(self, word: str) -> None:
        """A forgotten {suite} would fail every trial, and blame the agent."""
        if not re.fullmatch(r"(?:\./)?\w[\w./-]*[./][\w-]*", word):
            return
        in_fixture = self._in_fresh_state(word)
        if in_fixture and os.path.exists(in_fixture):  # noqa: PTH110 - a word may be too long for a path
            return
        bases = {"suite": self._suite.folder}
        if (self._suite.root / word).is_relative_to(self._suite.folder):
            bases["workspace"] = self._suite.root  # Its other files, such as README.md, prove nothing.
        for name, base in bases.items():
            if os.path.exists(base / word):  # noqa: PTH110
                raise self._state.fault(
                    f"its command names '{word}', which is in the suite's folder and not in the fixture, "
                    f"where the command starts. Write {{{name}}}/{word}, or {{fixture}}/{word} for the "
                    "agent's own."
                )

    def _edited_test(self) -> CheckResult | None:
        """The grading's fingerprint vouches for the tests as they were when the suite was read."""
        for path, digest in self._tests.items():
            if _look(path) == self._looks[path]:
                continue
            source = read_source(path)
            if source is None or source_digest(source) != digest:
                return undecided(
                    f"{os.path.relpath(path, self._suite.root)} changed after the suite was read. "
                    "Restore it, keep the agent and the tests from writing there, and regrade"
                )
        return None


@cache
def _lacks_pytest(python: str) -> bool:
    asked = "import importlib.util, sys; sys.exit(0 if importlib.util.find_spec('pytest') else 3)"
    return subprocess.run([python, "-c", asked], input="", capture_output=True, check=False).returncode == 3


def _with_gaps(result: CheckResult, end_state: EndState) -> CheckResult:
    """A test may have failed for want of what the agent installed or built."""
    gaps = [left_out(change) for change in end_state.values() if change.ignored_left_out]
    if result.passed is not False or not gaps:
        return result
    return failed(
        f"{result.reason}\nIt ran without the changes to {', '.join(gaps)}, which were too large to store."
    )


def _look(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size


def _environment(keys: Keys) -> dict[str, str]:
    """It runs the agent's code, which has no business with a key."""
    environment = {}
    for name, value in os.environ.items():
        if not _KEY_VARIABLE.search(name) and keys.blank(value) == value:
            environment[name] = value
    environment["PYTHONDONTWRITEBYTECODE"] = "1"
    environment["PYTHONUNBUFFERED"] = "1"  # Or what it printed before a timeout would be lost.
    return environment


def _ending(code: int) -> str:
    if code < 0:
        return f"it was ended by signal {-code} ({signal.strsignal(-code)})"
    return f"it exited with code {code}"


def _last_line_first(said: str) -> str:
    """A table has room for one line of a reason, and tests sum up in their last."""
    earlier, _, last = said.rpartition("\n")
    if not earlier:
        return said
    return f"{clipped(last.strip('= '))}\n{said}"


def _end_of(output: IO[bytes], keys: Keys, folder: Path) -> str:
    size = output.seek(0, os.SEEK_END)
    output.seek(max(0, size - _READ_BYTES))
    text = _COLOUR.sub("", output.read(_READ_BYTES).decode(errors="replace"))
    # The copy's place differs each time, and like failures should read alike.
    text = text.replace(f"{folder}/", "").replace(str(folder), ".")
    text = keys.blank_report(text).strip()
    end = "\n".join(text.splitlines()[-_SHOWN_LINES:])[-_SHOWN_CHARACTERS:]
    if size > _READ_BYTES or not text.replace("\r\n", "\n").startswith(end):
        return f"…{end}"
    return end or "it printed nothing"
