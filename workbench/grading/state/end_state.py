"""`expected.end_state`: the trial left its fixtures as the reference leaves fresh ones."""

import asyncio

from workbench.errors import clipped
from workbench.grading.checks.context import CheckResult, failed, passed
from workbench.grading.state.context import ScenarioState, StateCheck
from workbench.records.state import EndState, FixtureChange
from workbench.state.mismatches import mismatches

_SHOWN_LINES = 12
_LINE_CHARACTERS = 400


async def prepare_end_state(state: ScenarioState) -> StateCheck:
    async def run(end_state: EndState) -> CheckResult:
        lines = await differences(state, state.reference or {}, end_state)
        if lines:
            return failed(_bounded(lines))
        if state.reference is None:
            return passed("nothing was changed")
        return passed("it is as the reference leaves it")

    return run


async def differences(state: ScenarioState, expected: EndState, actual: EndState) -> list[str]:
    """Of the fixtures in `actual`. One that `expected` leaves out should be unchanged. Raises StateGone."""
    lines = []
    for name in state.own:
        fixture = state.suite.settings.fixtures[name]
        if name not in actual or (fixture.setup and not fixture.snapshot):
            continue
        original = state.shared.fixtures[name].path
        wanted = expected.get(name, FixtureChange())
        found = await asyncio.to_thread(mismatches, original, wanted, actual[name], fixture.ignore)
        if len(state.own) > 1:
            found = [f"{name}: {line}" for line in found]
        lines += found
    return lines


def _bounded(lines: list[str]) -> str:
    shown = [clipped(line, _LINE_CHARACTERS) for line in lines[:_SHOWN_LINES]]
    if len(lines) > _SHOWN_LINES:
        shown.append(f"and {len(lines) - _SHOWN_LINES:,} more")
    return ";\n".join(shown)
