"""What a check on the end state is prepared from."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path

from workbench.blanking.keys import Keys
from workbench.errors import WorkbenchError, listed
from workbench.grading.checks.context import CheckResult
from workbench.grading.state.copies import Copy, copy_of
from workbench.records.state import EndState
from workbench.records.suite import Scenario
from workbench.state.own import OwnFixtures
from workbench.state.tree import is_database
from workbench.usercode.function import UserFunctions
from workbench.workspace.fixture_watch import FixtureWatch
from workbench.workspace.fixtures import Fixtures
from workbench.workspace.suite import Suite

StateCheck = Callable[[EndState], Awaitable[CheckResult]]
"""Is given one trial's change to each of its scenario's own fixtures. Raises StateGone."""


class Shared:
    """What the checks of all of a grader's scenarios share."""

    def __init__(self, suite: Suite, fixtures: Fixtures, functions: UserFunctions, keys: Keys) -> None:
        self.suite = suite
        self.fixtures = fixtures
        self.functions = functions
        self.keys = keys
        self.own = OwnFixtures(suite, fixtures, functions)
        self.watch = FixtureWatch()
        """On the shared fixtures that a reference's tools can reach."""
        self.processors = asyncio.Semaphore(max(2, os.cpu_count() or 1))
        """Running out of time fails a command, so commands must not hold each other up."""


@dataclass
class ScenarioState:
    """One scenario's own fixtures."""

    shared: Shared
    scenario: Scenario
    reference: EndState | None = None
    """What a right trial leaves, where `end_state` says."""

    @property
    def suite(self) -> Suite:
        return self.shared.suite

    @property
    def own(self) -> list[str]:
        return self.suite.own_fixtures(self.scenario)

    @property
    def fresh_paths(self) -> dict[str, Path]:
        """The originals of those that are files. They are only to be read."""
        paths = {}
        for name in self.own:
            if path := self.shared.fixtures[name].path:
                paths[name] = path
        return paths

    def copy(self, end_state: EndState) -> AbstractAsyncContextManager[Copy]:
        return copy_of(end_state, self.shared.fixtures)

    def database(self, key: str, named: str | None) -> str:
        """The fixture that SQL is for: the one named, or else the only one that is a database."""
        paths = self.fresh_paths
        names = [named] if named else list(paths)
        databases = [name for name in names if _can_take_sql(paths[name])]
        if not databases:
            raise self.fault(
                f"{key} has sql, and {listed(names)} is no SQLite file. "
                "Make the database a fixture of its own, or use a command or a Python check."
            )
        if len(databases) > 1:
            raise self.fault(
                f'{key} has sql that could be for {listed(databases)}. Add fixture = "{databases[0]}".'
            )
        return databases[0]

    def fault(self, problem: str) -> WorkbenchError:
        return self.suite.fault(self.scenario, problem)


def _can_take_sql(path: Path) -> bool:
    """A database with no table yet is an empty file."""
    return is_database(path.resolve()) or (path.is_file() and not path.stat().st_size)
