"""Faults that show in a suite's stored runs. Only trials of a scenario as it stands today count."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from workbench.errors import WorkbenchError, counted, listed
from workbench.health.finding import Finding
from workbench.records.run import Run, ScenarioResult
from workbench.records.suite import Scenario
from workbench.records.trial import Criterion
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

_PATTERNS = ("contains", "not_contains", "equals", "regex", "not_regex")
_SHOWN_REASONS = 3


def _current(
    suite: Suite, runs: Sequence[Run]
) -> Iterator[tuple[Scenario, list[tuple[Run, ScenarioResult]]]]:
    for scenario in suite.scenarios.values():
        seen = suite.stored(scenario, 0).fingerprint
        held = ((run, run.results[scenario.id]) for run in runs if suite.still_grades(scenario, run.grading))
        yield (
            scenario,
            [(run, result) for run, result in held if result.scenario.fingerprint == seen and result.grades],
        )


def _models(results: Sequence[tuple[Run, ScenarioResult]]) -> str:
    return counted(len({run.manifest.model or run.manifest.agent for run, _ in results}), "model")


def always_failing(suite: Suite, runs: Sequence[Run]) -> Iterator[Finding]:
    for scenario, results in _current(suite, runs):
        decided: defaultdict[str, list[Criterion]] = defaultdict(list)
        for criterion in (
            c for _, result in results for grade in result.grades.values() for c in grade.criteria
        ):
            if criterion.passed is not None and criterion.kind != "agent":
                decided[criterion.name].append(criterion)
        for name, verdicts in decided.items():
            if len(verdicts) > 1 and not any(verdict.passed for verdict in verdicts):
                reasons = Counter(verdict.reason for verdict in verdicts).most_common(_SHOWN_REASONS)
                yield Finding(
                    "always-fails",
                    f"{name} fails on all {len(verdicts)} trials of {_models(results)}. Suspect the grader.",
                    scenario.id,
                    name.removeprefix("rubric:") if verdicts[0].kind == "rubric" else None,
                    [f"{times}× {reason}" for reason, times in reasons],
                )


def saturated(suite: Suite, runs: Sequence[Run]) -> Iterator[Finding]:
    for scenario, results in _current(suite, runs):
        graded = [(run, result) for run, result in results if result.scores]
        if (
            len(graded) > 1
            and not scenario.guardrail
            and not any(result.first("failed") for _, result in graded)
        ):
            trials = sum(len(result.scores) for _, result in graded)
            message = (
                f"It passes all {trials} trials of {_models(graded)}, so it tells none apart. "
                f"If it must always pass, make it a guardrail."
            )
            yield Finding("saturated", message, scenario.id)


def noisy_patterns(suite: Suite, runs: Sequence[Run]) -> Iterator[Finding]:
    for scenario, results in _current(suite, runs):
        sole: defaultdict[str, list[str]] = defaultdict(list)
        for grade in (grade for _, result in results if result.flaky for grade in result.grades.values()):
            if len(failures := grade.failures) == 1 and failures[0].name in _PATTERNS:
                sole[failures[0].name].append(failures[0].reason)
        for name, reasons in sole.items():
            message = (
                f"{name} alone fails {counted(len(reasons), 'trial')} of agents that otherwise pass. "
                f"If the wording "
                "varies and the fact does not, grade it with values."
            )
            yield Finding(
                "noisy-pattern", message, scenario.id, evidence=list(dict.fromkeys(reasons))[:_SHOWN_REASONS]
            )


def missing_tools(workspace: Workspace, suite: Suite, runs: Sequence[Run]) -> Iterator[Finding]:
    """Against the newest run's agent: the tools that it declares, or else those that it was seen to call."""
    name = runs[0].manifest.agent if runs else None
    agents = (
        [workspace.config.agents[name]]
        if name in workspace.config.agents
        else workspace.config.agents.values()
    )
    declared = [agent.tools for agent in agents]
    if declared and None not in declared:
        tools, verb = {tool for each in declared for tool in each or ()}, "does not have"
    elif suite.settings.tools or (agents and all(agent.kind == "model" for agent in agents)):
        tools, verb = set(suite.settings.tools), "does not have"
    elif (
        called := _called(runs[0]) if runs and runs[0].results.keys() >= suite.scenarios.keys() else None
    ) is not None:
        tools, verb = called, "never called in its newest run"
    else:
        return
    for scenario in suite.scenarios.values():
        expected = scenario.expected
        wanted = [
            *expected.tools,
            *expected.tool_order,
            *(each.tool for each in expected.tool_args),
            expected.first_tool,
        ]
        if gone := sorted({tool for tool in wanted if tool} - tools):
            message = f"It expects {listed(gone)}, which the agent {verb}. Update the scenario, or retire it."
            yield Finding("missing-tool", message, scenario.id)


def _called(run: Run) -> set[str] | None:
    try:
        called = {call.name for trace in run.all_traces() for call in trace.tool_calls}
    except WorkbenchError:
        return None
    return called if run.state == "finished" else None
