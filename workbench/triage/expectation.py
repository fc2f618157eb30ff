"""The tool calls that a scenario expects, from its checks, its end state or its imported task."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from workbench.errors import WorkbenchError
from workbench.records.run import Run, ScenarioResult
from workbench.records.setup import ExpectedAction
from workbench.records.trace import ToolCall, TraceAddress
from workbench.triage.calls import calls_made


@dataclass(frozen=True)
class Expectation:
    actions: list[ExpectedAction]
    is_whole: bool
    """It names every call that changes something, so any other call is extra."""
    forbidden: Sequence[str] = field(default=())
    witness: TraceAddress | None = None
    """The trial whose calls stand for a reference that is written in SQL."""


def expectation_of(scenario: str, runs: Sequence[Run]) -> Expectation | None:
    """One for all the runs, so that they are held to the same. None where nothing says what to call."""
    having = [run for run in runs if scenario in run.results]
    for run in having:
        if run.grading.suite:
            continue
        if (actions := _imported_actions(run, run.results[scenario])) is not None:
            return Expectation(actions, is_whole=True)
    for run in having:
        if expected := run.grading.expected.get(scenario):
            return _from_criteria(expected, scenario, having)
    return None


def _imported_actions(run: Run, result: ScenarioResult) -> list[ExpectedAction] | None:
    if result.scenario.actions is None and run.manifest.source == "tau2-bench" and run.manifest.setup is None:
        return _as_first_released(result)
    return result.scenario.actions


def _as_first_released(result: ScenarioResult) -> list[ExpectedAction] | None:
    """The first release kept a tau2 task's actions only in its criteria, as `called NAME ARGUMENTS`."""
    for grade in result.grades.values():
        names = [criterion.name.partition(" ")[0] for criterion in grade.criteria]
        if "database" not in names:
            continue  # The simulation ended before it was checked.
        actions = []
        for name, criterion in zip(names, grade.criteria, strict=True):
            if name == "action":
                tool, _, arguments = criterion.reason.partition(" ")[2].partition(" ")
                actions.append(ExpectedAction(tool, ToolCall("", tool, arguments).parsed() or {}))
        return actions
    return None


def _from_criteria(expected: dict[str, Any], scenario: str, runs: Sequence[Run]) -> Expectation | None:
    end_state = expected.get("end_state")
    actions = []
    witness = None
    is_whole = end_state == "unchanged"
    if isinstance(end_state, dict) and "calls" in end_state:
        actions = [ExpectedAction(call["tool"], call.get("arguments", {})) for call in end_state["calls"]]
        is_whole = True
    elif isinstance(end_state, dict) and (found := _witness(scenario, runs)):
        witness, actions = found
        is_whole = True
    actions += _of_tool_checks(expected, actions)
    forbidden = expected.get("forbidden_tools", [])
    if not (actions or is_whole or forbidden):
        return None
    return Expectation(actions, is_whole, forbidden, witness)


def _of_tool_checks(expected: dict[str, Any], known: list[ExpectedAction]) -> list[ExpectedAction]:
    """Several checks may ask for one call, which is expected once."""
    known_tools = Counter(action.tool for action in known)
    actions = [
        ExpectedAction(wanted["tool"], wanted.get("equals") or {})
        for wanted in expected.get("tool_args", ())
        if wanted["tool"] not in known_tools
    ]
    named = Counter(expected.get("tools", ())) | Counter(expected.get("tool_order", ()))
    if first := expected.get("first_tool"):
        named |= Counter([first])
    unmet = named - known_tools - Counter(action.tool for action in actions)
    return actions + [ExpectedAction(tool) for tool in unmet.elements()]


def _witness(scenario: str, runs: Sequence[Run]) -> tuple[TraceAddress, list[ExpectedAction]] | None:
    """A trial that passed `end_state` shows which calls leave the right state."""
    for run in runs:
        for grade in run.results[scenario].grades.values():
            criterion = grade.criterion("end_state")
            if criterion is None or not criterion.passed:
                continue
            try:
                trace = run.trace(scenario, grade.trial)
            except WorkbenchError:
                break
            if trace.tool_calls_unknown:
                continue
            calls = {made.call.canonical(): made.call for made in calls_made(trace) if not made.met_an_error}
            actions = [ExpectedAction(call.name, call.parsed() or {}) for call in calls.values()]
            return run.address(scenario, grade.trial), actions
    return None
