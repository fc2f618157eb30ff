"""What a trial works on: set up before the first turn, and torn down however the trial ends."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from workbench.errors import listed
from workbench.providers.base import ProviderError
from workbench.records.state import EndState
from workbench.records.suite import Scenario
from workbench.trial.tools import Toolbox, Tools
from workbench.usercode.function import UserFunctions
from workbench.workspace.fixture_watch import FixtureWatch
from workbench.workspace.fixtures import Fixtures, fixture_paths
from workbench.workspace.suite import Suite

if TYPE_CHECKING:
    from workbench.state.own import OwnFixtures, OwnState


@dataclass(frozen=True)
class World:
    """What one trial is given: its fixtures' paths and seeds, by name, and tools that work on them."""

    paths: dict[str, Any]
    seeds: dict[str, int]
    tools: Tools
    snapshot: Callable[[], Awaitable[EndState]] | None = None
    """Takes the end state. None where the trial has no fixture of its own."""


class Environment(Protocol):
    """Gives each trial of one arm its world."""

    def open(self, scenario: Scenario, number: int) -> AbstractAsyncContextManager[World]:
        """Entering is the setup, and leaving the teardown. A ProviderError from either errors the trial."""


class FixtureWritten(ProviderError):
    def __init__(self, fixtures: list[str]) -> None:
        super().__init__(f"the fixture {listed(fixtures)} was written to during the run")


class SharedFixtures:
    """The environment in which all trials read the same fixtures, and none should write to them.

    A trial that may have met a changed fixture is errored. One that wrote to it while alone stands.
    Of a fixture in `own`, each trial gets a copy or a setup, and only the original must stay as it is.
    """

    def __init__(
        self,
        fixtures: Fixtures,
        watch: FixtureWatch,
        toolbox: Toolbox,
        read_by_tools: set[str],
        own: "OwnFixtures | None" = None,
    ) -> None:
        self._own = own
        self._fixtures = fixtures
        self._watch = watch
        self._toolbox = toolbox
        self._read_by_tools = read_by_tools
        self._lone_writers: set[tuple[str, int]] = set()

    @property
    def written(self) -> set[str]:
        """The fixtures that have been seen to change."""
        return self._watch.written

    @asynccontextmanager
    async def open(self, scenario: Scenario, number: int) -> AsyncIterator[World]:
        with self._watch.in_use() as use:
            if changed := await self._changed(scenario):
                raise FixtureWritten(changed)
            async with self._own_state(scenario, number) as own:
                yield self._world(scenario, own)
            # A cancelled trial only gives up its use. It has no result that a write could spoil.
            changed = await self._changed(scenario)
        # An end state is a difference from the original, so not even a lone writer's can be trusted.
        lost_original = own is not None and any(name in own.copies for name in changed)
        if changed and (use.had_company or lost_original):
            raise FixtureWritten(changed)
        if changed:
            self._lone_writers.add((scenario.id, number))

    async def changed_by_others(self, scenario: Scenario, number: int) -> list[str]:
        """The fixtures of a finished trial that a check can no longer trust."""
        if (scenario.id, number) in self._lone_writers:
            return []
        return await self._changed(scenario)

    def _own_state(self, scenario: Scenario, number: int) -> AbstractAsyncContextManager["OwnState | None"]:
        if self._own is None:
            return nullcontext()
        return self._own.open(self._names(scenario), scenario.id, number)

    def _world(self, scenario: Scenario, own: "OwnState | None") -> World:
        seeds = {}
        for name in scenario.fixtures:
            seed = self._fixtures[name].state.seed
            if seed is not None:
                seeds[name] = seed
        reachable = {name: self._fixtures[name].path for name in self._names(scenario)}
        paths: dict[str, Any] = fixture_paths(self._fixtures, scenario)
        if own is None or not own.values:
            return World(paths, seeds, Tools(self._toolbox, reachable))
        paths |= {name: value for name, value in own.values.items() if name in paths}
        return World(paths, seeds, Tools(self._toolbox, reachable | own.copies), snapshot=own.end_state)

    async def _changed(self, scenario: Scenario) -> list[str]:
        return await self._watch.changed(self._names(scenario))

    def _names(self, scenario: Scenario) -> list[str]:
        return [*scenario.fixtures, *sorted(self._read_by_tools)]


async def open_environment(
    *,
    suite: Suite,
    scenarios: Sequence[Scenario],
    fixtures: Fixtures,
    watch: FixtureWatch,
    toolbox: Toolbox,
    read_by_tools: set[str],
    functions: UserFunctions,
    cache: Path,
) -> SharedFixtures:
    """Raises WorkbenchError, before any trial, for a fixture that cannot work."""
    await watch.add(fixtures)
    if not any(suite.settings.fixtures[name].is_per_trial for name in fixtures):
        return SharedFixtures(fixtures, watch, toolbox, read_by_tools)
    from workbench.state.own import OwnFixtures

    own = OwnFixtures(suite, fixtures, functions)
    await own.start()
    return SharedFixtures(fixtures, watch, toolbox, read_by_tools, own)
