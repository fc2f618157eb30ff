"""What an explanation needs of each graded trace, kept small so that 100,000 of them fit in memory."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workbench.errors import WorkbenchError, explain
from workbench.records.run import Run
from workbench.records.trace import Trace
from workbench.records.trial import Trial
from workbench.triage.calls import calls_made
from workbench.triage.deviations import Action, deviations_of
from workbench.triage.expectation import Expectation, expectation_of
from workbench.triage.steps import is_side_call

_LONGEST_HABIT = 300
"""In characters. A longer call is not one that an agent makes word for word in many scenarios."""


@dataclass(frozen=True, slots=True)
class Conduct:
    """What the agent did in one trial."""

    trial: int
    passed: bool
    turns: int
    length: int
    was_cut_off: bool
    calls_are_known: bool
    tools: tuple[str, ...]
    calls: tuple[tuple[str, str], ...]
    """The tool and the arguments of each short call, with key order and spacing taken out."""
    met_a_tool_error: bool
    repeated_a_call: bool
    deviations: tuple[Action, ...] | None
    """None where there is nothing to hold its calls to."""


ConductByScenario = dict[str, list[Conduct]]


class ConductReader:
    """Reads the graded traces of runs that are explained together. An outage is no one's conduct."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        self._expectations: dict[str, Expectation | None] = {}
        self.problems: list[str] = []

    def expectation(self, scenario: str) -> Expectation | None:
        if scenario not in self._expectations:
            self._expectations[scenario] = expectation_of(scenario, self._runs)
        return self._expectations[scenario]

    def read(self, run: Run, scenario: str) -> list[Conduct]:
        result = run.results.get(scenario)
        if result is None or run.traces.is_missing:
            return []
        graded = [grade.trial for grade in result.grades.values() if grade.score is not None]
        trials = [result.trials[number] for number in graded if number in result.trials]
        trials = [trial for trial in trials if trial.has_trace and trial.status != "errored"]
        try:
            return list(self._conducts(run, trials))
        except (WorkbenchError, OSError) as error:
            self.problems.append(explain(error))
            return []

    def _conducts(self, run: Run, trials: list[Trial]) -> Iterator[Conduct]:
        for trial, trace in zip(trials, run.traces.read(trials), strict=True):
            grade = run.results[trial.scenario].grades[trial.trial]
            yield _conduct(trial, trace, grade.outcome == "passed", self._deviations(run, trace))

    def _deviations(self, run: Run, trace: Trace) -> tuple[Action, ...] | None:
        expectation = self.expectation(trace.scenario)
        if expectation is None or trace.tool_calls_unknown:
            return None
        if expectation.witness == run.address(trace.scenario, trace.trial):
            return None  # It could not depart from itself.
        return tuple(deviation.action for deviation in deviations_of(trace, expectation))


def _conduct(trial: Trial, trace: Trace, passed: bool, deviations: tuple[Action, ...] | None) -> Conduct:
    replies = [reply for reply in trace.replies if not is_side_call(reply)]
    made = calls_made(trace)
    calls = Counter((each.call.name, each.call.canonical().removeprefix(each.call.name)) for each in made)
    ended_early = trial.status == "agent-fault" or trial.reached_max_turns
    return Conduct(
        trial=trial.trial,
        passed=passed,
        turns=len(replies),
        length=sum(len(reply.content) for reply in replies),
        was_cut_off=ended_early or any(reply.cut_off for reply in replies),
        calls_are_known=not trace.tool_calls_unknown,
        tools=tuple({sys.intern(tool) for tool, _ in calls}),
        calls=tuple(
            (sys.intern(tool), sys.intern(arguments))
            for tool, arguments in calls
            if len(arguments) <= _LONGEST_HABIT
        ),
        met_a_tool_error=any(each.met_an_error for each in made),
        repeated_a_call=len(calls) < len(made),
        deviations=deviations,
    )
