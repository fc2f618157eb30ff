"""Every check on the end state. Unlike those of grading/checks/table.py, these need the fixtures.

The same facts hold for each, so an entry has no others. Its criterion is named after its key of `Expected`.
It is about the outcome, no breach, and blind to wording. It runs only for a trial that finished, it reads
the end state and nothing else, and `Suite.settings_behind` gives what else its result depends on.
"""

from collections.abc import Awaitable, Callable

from workbench.grading.state.command import prepare_command
from workbench.grading.state.context import ScenarioState, Shared, StateCheck
from workbench.grading.state.end_state import prepare_end_state
from workbench.grading.state.queries import prepare_queries
from workbench.grading.state.reference import work_out
from workbench.records.suite import Scenario

Prepare = Callable[[ScenarioState], Awaitable[StateCheck]]
"""Called once for a scenario. Raises WorkbenchError, before any trial, for a check that cannot work."""

STATE_CHECKS: dict[str, Prepare] = {
    "end_state": prepare_end_state,
    "queries": prepare_queries,
    "command": prepare_command,
}


async def prepare_state_checks(shared: Shared, scenario: Scenario) -> dict[str, StateCheck]:
    """By name, those that the scenario asks for."""
    state = ScenarioState(shared, scenario)
    if reference := scenario.expected.reference:
        state.reference = await work_out(reference, state)
    return {key: await STATE_CHECKS[key](state) for key in scenario.expected.state_keys}
