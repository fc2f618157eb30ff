"""State that is no file: a fixture's own functions make it for each trial, read it and remove it."""

import json
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.providers.base import ProviderError
from workbench.records.state import FixtureChange
from workbench.state.difference import snapshot_difference
from workbench.system.loop import uncancelled
from workbench.system.processes import run_if_killed
from workbench.usercode.deadline import Deadline
from workbench.usercode.function import (
    BlameUnclear,
    FunctionFailed,
    UserFunctions,
    entry_file,
    entry_function,
)
from workbench.workspace.fixtures import fixture_place
from workbench.workspace.suite import Suite

_KEEPER = Path(__file__).with_name("keeper.py")
_GRACE_SECONDS = 30
"""How long Ctrl-C waits for a setup or a teardown."""
_IMPORT_SECONDS = 300
_CALLED_AS = {
    "setup": "setup(), and may name scenario, trial and seed",
    "snapshot": "snapshot(state), with what the setup returned",
    "teardown": "teardown(state), with what the setup returned",
}


@dataclass
class MadeState:
    """One trial's state."""

    context: dict[str, Any]
    value_json: str = "null"
    process: int | None = None
    """The one that ran the setup. None until that has returned."""
    first_snapshot: Any = None

    @property
    def value(self) -> Any:
        """What the setup returned."""
        return json.loads(self.value_json)


class MadeFixture:
    """A fixture with a `setup`. A fault in its functions is a ProviderError, which errors the trial."""

    def __init__(self, suite: Suite, name: str, digest: str, functions: UserFunctions) -> None:
        self._suite = suite
        self._name = name
        self._digest = digest
        self._fixture = suite.settings.fixtures[name]
        assert self._fixture.setup
        self._folder = suite.entry_folder(self._fixture.setup)
        self._keeper = functions.get(f"{_KEEPER}:call", self._folder)
        self._seconds = max(suite.settings.timeout, suite.settings.check_timeout)

    async def start(self) -> None:
        """Raises WorkbenchError for a function that cannot be imported or called."""
        for step, called_as in _CALLED_AS.items():
            if not getattr(self._fixture, step):
                continue
            _, *rest = self._request(step, MadeState(self._context("", 0)))
            try:
                await self._keeper.call(Deadline(_IMPORT_SECONDS), "load", *rest)
            except (FunctionFailed, BlameUnclear, TimeoutError) as error:
                raise WorkbenchError(
                    f"{fixture_place(self._suite, self._name)}.{step}: {getattr(self._fixture, step)} cannot "
                    f"be used: {str(error) or 'importing it timed out'}. It is called as {called_as}."
                ) from None

    @asynccontextmanager
    async def open(self, scenario: str, number: int) -> AsyncIterator[MadeState]:
        state = MadeState(self._context(scenario, number))
        async with AsyncExitStack() as stack:
            # A setup that is under way is let finish, since only its result says what to tear down.
            await uncancelled(self._set_up(state, stack), _GRACE_SECONDS)
            if self._fixture.snapshot:
                state.first_snapshot = await self._snapshot(state)
                self._check_is_a_snapshot(state.first_snapshot)
            yield state

    async def change(self, state: MadeState) -> FixtureChange:
        """Raises StateGone for a snapshot that is too large."""
        if await self._call("alive", ["alive", "", "", {}, []]) != state.process:
            # Whatever the setup started ended with it, so the agent may have met an outage.
            raise ProviderError(f"the process that set up the fixture {self._name} ended during the trial")
        if not self._fixture.snapshot:
            return FixtureChange(fixture=self._digest)
        return snapshot_difference(self._digest, state.first_snapshot, await self._snapshot(state))

    async def _set_up(self, state: MadeState, stack: AsyncExitStack) -> None:
        answer = await self._call("setup", self._request("setup", state))
        state.value_json = answer["json"]
        state.process = answer["process"]
        if self._fixture.teardown:
            self._owe_teardown(state, stack)
        if "problem" in answer:
            raise ProviderError(f"the setup of the fixture {self._name} failed: {answer['problem']}")

    def _owe_teardown(self, state: MadeState, stack: AsyncExitStack) -> None:
        request = self._request("teardown", state)
        words = [sys.executable, "-B", "-P", str(_KEEPER)]
        stack.enter_context(
            run_if_killed(words, cwd=self._folder, stdin=json.dumps(request), seconds=self._seconds)
        )

        async def tear_down(kind: object, error: BaseException | None, traceback: object) -> None:
            if error is None:
                await uncancelled(self._call("teardown", request), _GRACE_SECONDS)
                return
            with suppress(ProviderError):  # It must not hide the first fault, or swallow a cancellation.
                await uncancelled(self._call("teardown", request), _GRACE_SECONDS)

        stack.push_async_exit(tear_down)

    async def _snapshot(self, state: MadeState) -> Any:
        answer = await self._call("snapshot", self._request("snapshot", state))
        return json.loads(answer["json"])

    def _check_is_a_snapshot(self, snapshot: Any) -> None:
        """A function that forgets to return would show every trial as having changed nothing."""
        if snapshot is None:
            raise ProviderError(
                f"the snapshot of the fixture {self._name} returned nothing. "
                f"Have {self._fixture.snapshot} return the state as JSON, such as {{}} while it is empty"
            )

    def _context(self, scenario: str, number: int) -> dict[str, Any]:
        return {"scenario": scenario, "trial": number, "seed": self._fixture.seed}

    def _request(self, step: str, state: MadeState) -> list[Any]:
        entry = getattr(self._fixture, step)
        file = entry_file(entry, self._suite.entry_folder(entry))
        given = [] if step == "setup" else [state.value]
        return [step, str(file), entry_function(entry), state.context, given]

    async def _call(self, step: str, request: list[Any]) -> Any:
        # A teardown that another trial's crash cut short is still owed.
        repeatable = step == "teardown"
        try:
            return await self._keeper.call(Deadline(self._seconds), *request, repeatable=repeatable)
        except (FunctionFailed, BlameUnclear) as error:
            why = str(error)
        except TimeoutError:
            why = f"it took over {self._seconds:g} s"
        if step == "alive":
            step = "process"
        raise ProviderError(f"the {step} of the fixture {self._name} failed: {why}")
