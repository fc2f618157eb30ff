"""Running the checks that need more than the trace: those on the end state, and the user's Python."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from workbench.blanking.keys import Keys
from workbench.grading.checks.context import CheckResult, failed, undecided
from workbench.grading.checks.custom import given_to_check, run_custom_check
from workbench.grading.checks.kept import CANNOT_TELL
from workbench.records.state import EndState
from workbench.records.suite import Scenario
from workbench.records.trace import Trace
from workbench.records.trial import Criterion, Trial
from workbench.state.gone import StateGone
from workbench.usercode.function import UserFunction, UserFunctions
from workbench.workspace.fixtures import Fixtures, fixture_paths
from workbench.workspace.suite import Suite

if TYPE_CHECKING:  # A suite with no state of its own does without these.
    from workbench.grading.state.context import Shared, StateCheck

_Run = Callable[[EndState], Awaitable[CheckResult]]


class FixtureChecks:
    """They are given the end state that is stored with the trace, and never the fixture as it began."""

    def __init__(self, *, suite: Suite, fixtures: Fixtures, functions: UserFunctions, keys: Keys) -> None:
        self._suite = suite
        self._fixtures = fixtures
        self._functions = functions
        self._keys = keys
        self._shared: Shared | None = None
        self._state_checks: dict[str, dict[str, StateCheck]] = {}

    async def prepare(self, scenario: Scenario) -> None:
        """Raises WorkbenchError, before anything is spent, for a check that cannot work."""
        for entry in scenario.expected.python:
            await self._function(entry).start()
        if scenario.expected.state_keys:
            from workbench.grading.state.table import prepare_state_checks

            self._state_checks[scenario.id] = await prepare_state_checks(await self._share(), scenario)

    async def run(
        self,
        scenario: Scenario,
        trial: Trial,
        trace: Trace,
        kept: Mapping[str, Criterion],
        *,
        needs_state: bool,
    ) -> list[Criterion]:
        """With `needs_state`, it raises StateGone where a check would be undecided for that reason."""
        checks: dict[str, _Run] = dict(self._state_checks.get(scenario.id, {}))
        for name, entry in scenario.expected.python_checks.items():
            checks[name] = partial(self._run_python, entry, scenario, trial, trace)
        criteria = []
        for name, check in checks.items():
            if name in kept:
                criteria.append(kept[name])
                continue
            try:
                result = await self._run_one(check, self._end_state(scenario, trace))
            except StateGone as gone:
                if needs_state:
                    raise
                result = undecided(f"the end state cannot be graded: {gone}")
            criteria.append(Criterion(name, "check", result.passed, result.reason))
        return criteria

    async def _run_one(self, check: _Run, end_state: EndState) -> CheckResult:
        if any(change.was_blanked for change in end_state.values()):
            return undecided(CANNOT_TELL)
        return await check(end_state)

    def _end_state(self, scenario: Scenario, trace: Trace) -> EndState:
        """Also of a fixture that was writable during the trial, and no longer is. Raises StateGone."""
        stored = trace.end_state or {}
        for name in self._suite.own_fixtures(scenario):
            if name not in stored:
                raise StateGone(
                    f"no end state of {name} is stored, as when a run is imported or is from before the "
                    "fixture was writable"
                )
        return {name: stored[name] for name in scenario.fixtures if name in stored}

    async def _run_python(
        self, entry: str, scenario: Scenario, trial: Trial, trace: Trace, end_state: EndState
    ) -> CheckResult:
        function = self._function(entry)
        seconds = self._suite.settings.check_timeout
        paths = fixture_paths(self._fixtures, scenario)
        if not end_state:
            return await run_custom_check(
                function, given_to_check(scenario, trial, trace, paths, {}), seconds
            )
        from workbench.grading.state.copies import copy_of, damage_in
        from workbench.grading.state.plain import plain_state

        async with copy_of(end_state, self._fixtures) as copy:
            paths |= {name: str(path) for name, path in copy.items() if self._fixtures[name].path}
            given = given_to_check(scenario, trial, trace, paths, plain_state(end_state))
            result = await run_custom_check(function, given, seconds)
        if result.passed is None and (damage := damage_in(end_state)):
            return failed(f"{damage}, and {result.reason}")  # As an error, it would cost the agent nothing.
        return result

    def _function(self, entry: str) -> UserFunction:
        return self._functions.get(entry, self._suite.entry_folder(entry))

    async def _share(self) -> "Shared":
        from workbench.grading.state.context import Shared

        if self._shared is None:
            self._shared = Shared(self._suite, self._fixtures, self._functions, self._keys)
            await self._shared.own.start()
        return self._shared
