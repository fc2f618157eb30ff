"""The fixtures that each trial has to itself, whether they are copied or set up."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError, explain
from workbench.providers.base import ProviderError
from workbench.records.state import EndState, FixtureChange
from workbench.state.copies import fresh_copy
from workbench.state.difference import difference
from workbench.state.gone import StateGone
from workbench.state.ignore_check import ignore_problem
from workbench.state.made import MadeFixture
from workbench.state.original import read_original
from workbench.state.scratch import sweep
from workbench.system.loop import in_thread, uncancelled
from workbench.usercode.function import UserFunctions
from workbench.workspace.fixtures import Fixtures, fixture_place
from workbench.workspace.suite import Suite


@dataclass
class OwnState:
    """One trial's own fixtures."""

    values: dict[str, Any] = field(default_factory=dict)
    """What the agent gets for each: its copy's path as text, or what its setup returned."""
    copies: dict[str, Path] = field(default_factory=dict)
    readers: dict[str, Callable[[], Awaitable[FixtureChange]]] = field(default_factory=dict)

    async def end_state(self) -> EndState:
        """Raises ProviderError."""
        changes = {}
        for name, read in self.readers.items():
            try:
                changes[name] = await read()
            except (StateGone, OSError) as error:
                raise ProviderError(f"the end state of the fixture {name}: {explain(error)}") from None
        return changes


class OwnFixtures:
    """Gives a trial, or a reference that a trial is compared with, fresh state."""

    def __init__(self, suite: Suite, fixtures: Fixtures, functions: UserFunctions) -> None:
        self._suite = suite
        self._originals: dict[str, Path] = {}
        self._made: dict[str, MadeFixture] = {}
        for name, ready in fixtures.items():
            declared = suite.settings.fixtures[name]
            if declared.setup:
                self._made[name] = MadeFixture(suite, name, ready.state.content or "", functions)
            elif declared.writable and ready.path:
                self._originals[name] = ready.path

    async def start(self) -> None:
        """Raises WorkbenchError for a fixture that cannot work."""
        if self._originals:
            await asyncio.to_thread(sweep)
        for name, path in self._originals.items():
            try:
                await asyncio.to_thread(read_original, path)
            except OSError as error:
                raise WorkbenchError(f"{fixture_place(self._suite, name)}: {explain(error)}") from None
        for name in (*self._originals, *self._made):
            declared = self._suite.settings.fixtures[name]
            if problem := await asyncio.to_thread(ignore_problem, declared, self._originals.get(name)):
                raise WorkbenchError(f"{fixture_place(self._suite, name)}.ignore: {problem}")
        for made in self._made.values():
            await made.start()

    @asynccontextmanager
    async def open(self, names: Iterable[str], scenario: str, number: int) -> AsyncIterator[OwnState]:
        """Of `names`, it takes those that are a trial's own. Raises ProviderError."""
        state = OwnState()
        async with AsyncExitStack() as stack:
            for name in dict.fromkeys(names):
                if name in self._made:
                    made = await stack.enter_async_context(self._made[name].open(scenario, number))
                    state.values[name] = made.value
                    state.readers[name] = partial(self._made[name].change, made)
                elif name in self._originals:
                    copy = await self._copy(name, stack)
                    state.values[name] = str(copy)
                    state.copies[name] = copy
                    state.readers[name] = partial(self._difference, name, copy)
            yield state

    async def _copy(self, name: str, stack: AsyncExitStack) -> Path:
        try:
            return await stack.enter_async_context(in_thread(fresh_copy(self._originals[name])))
        except OSError as error:
            raise ProviderError(f"the fixture {name} could not be copied: {explain(error)}") from None

    async def _difference(self, name: str, copy: Path) -> FixtureChange:
        ignore = self._suite.settings.fixtures[name].ignore
        # The copy must not be removed under the thread.
        return await uncancelled(asyncio.to_thread(difference, self._originals[name], copy, ignore))
