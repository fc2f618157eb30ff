"""One trial of each arm, chosen to show the difference, and their steps as a reader is shown them."""

from functools import cached_property

from workbench.errors import explain
from workbench.records.label import TraceMark
from workbench.records.manifest import StoredScenario
from workbench.records.state import EndState
from workbench.records.trace import Trace
from workbench.records.trial import Grade
from workbench.report.arms import ALONE, BASELINE, CANDIDATE
from workbench.tasks.open_run import OpenRun
from workbench.tasks.run_report import ChosenRuns
from workbench.triage.align import StepPair, align, is_reworded
from workbench.triage.end_state import align_states, state_steps
from workbench.triage.expectation import expectation_of
from workbench.triage.places import Place
from workbench.triage.steps import Step
from workbench.triage.trials import first_to_read, read_trace
from workbench.triage.turning_point import Fault, faults_of, with_faults, with_parting_call


class Side:
    """One arm's trials of a scenario, with one of them open."""

    def __init__(self, role: str, opened: OpenRun | None, scenario: str) -> None:
        self.role = role
        self.opened = opened
        self.run = opened.run if opened else None
        self.result = self.run.results.get(scenario) if self.run else None
        self.grade: Grade | None = None
        self.trace: Trace | None = None
        self.faults: list[Fault] = []
        self.problem = "No trial has landed yet."
        if self.result is None:
            self.problem = "It is not in this run."

    @property
    def has_failed(self) -> bool:
        return self.grade is not None and self.grade.outcome == "failed"

    @property
    def tool_calls_unknown(self) -> bool:
        return self.trace is not None and self.trace.tool_calls_unknown

    @property
    def end_state(self) -> EndState | None:
        return self.trace.end_state if self.trace else None

    @property
    def marks(self) -> list[TraceMark]:
        """Those on the open trial."""
        if self.opened is None or self.grade is None:
            return []
        return self.opened.marks.on_trace(self.grade.scenario, self.grade.trial)

    def step_in(self, pair: StepPair) -> Step | None:
        return pair.baseline if self.role == BASELINE else pair.candidate

    def open(self, grade: Grade | None) -> None:
        if grade is None or self.run is None:
            return
        self.grade = grade
        try:
            self.trace, self.problem = read_trace(self.run, grade)
        except OSError as error:  # A command would end here, and a screen must not.
            self.trace = None
            self.problem = explain(error)


class TrialView:
    """One scenario, with a trial of each arm. `lead` is the side to read first, which marks go to."""

    def __init__(self, chosen_runs: ChosenRuns, place: Place) -> None:
        self.chosen_runs = chosen_runs
        self.scenario = place.scenario
        self.candidate = Side(
            CANDIDATE if chosen_runs.baseline else ALONE, chosen_runs.candidate, place.scenario
        )
        self.baseline = Side(BASELINE, chosen_runs.baseline, place.scenario)
        self.sides = [side for side in (self.baseline, self.candidate) if side.run]
        self._runs = chosen_runs.runs
        self.expectation = expectation_of(place.scenario, self._runs)
        self.first_lead = self._open_trials(place)
        self.lead = self.first_lead
        self._align()

    def _open_trials(self, place: Place) -> Side:
        named = self.baseline if self.chosen_runs.is_in_baseline(place) else self.candidate
        before, after = first_to_read(self.baseline.result, self.candidate.result)
        self.baseline.open(before)
        self.candidate.open(after)
        if named.result and place.trial in named.result.grades:
            named.open(named.result.grades[place.trial])
            return named
        if self.candidate.grade is None and self.baseline.grade:
            return self.baseline
        if self.baseline.has_failed and after and after.outcome == "passed":
            return self.baseline
        return self.candidate

    def step_trial(self, side: Side, trials: int) -> None:
        if side.result and side.grade:
            grades = list(side.result.grades.values())
            position = grades.index(side.grade) + trials
            side.open(grades[position % len(grades)])
            self._align()

    def other_than(self, side: Side) -> Side:
        return self.candidate if side is self.baseline else self.baseline

    def _align(self) -> None:
        telling = self.chosen_runs.telling_actions() if self.expectation else []
        for side in self.sides:
            side.faults = faults_of(side.trace, side.grade, self.expectation, telling)
        pairs = align(self.baseline.trace, self.candidate.trace)
        self.pairs = with_faults(pairs, self.baseline.faults, self.candidate.faults)
        outcomes = {side.grade.outcome for side in self.sides if side.grade}
        is_explained = any(fault.step for side in self.sides for fault in side.faults)
        is_unknown = any(side.tool_calls_unknown for side in self.sides)
        if outcomes == {"passed", "failed"} and self.has_two_traces and not (is_explained or is_unknown):
            self.pairs = with_parting_call(self.pairs, self.scenario, self._runs)

    @property
    def has_two_traces(self) -> bool:
        return self.baseline.trace is not None and self.candidate.trace is not None

    @property
    def is_reworded(self) -> bool:
        """Then hardly a step is shared, and one column cannot hold both."""
        before = [pair.baseline for pair in self.pairs if pair.baseline]
        after = [pair.candidate for pair in self.pairs if pair.candidate]
        return is_reworded(before, after)

    def listed(self, *, both: bool) -> list[StepPair]:
        """Both sides' steps, or else the lead's alone."""
        if both:
            return self.pairs
        return [StepPair(None, step) for pair in self.pairs if (step := self.lead.step_in(pair))]

    def index_of(self, side: Side, number: int, *, both: bool) -> int:
        """Where a side's step is in `listed`. For one that is not there, where it would be."""
        position = 0
        for index, pair in enumerate(self.pairs):
            step = side.step_in(pair)
            if step and step.number == number:
                position = index
        if both:
            return position
        return max(0, sum(self.lead.step_in(pair) is not None for pair in self.pairs[: position + 1]) - 1)

    def turning_point(self, *, both: bool) -> int | None:
        """The lead's most telling fault, or else any marked call."""
        for side in (self.lead, self.other_than(self.lead)):
            if numbers := [fault.step for fault in side.faults if fault.step]:
                return self.index_of(side, numbers[0], both=both)
        for pair in self.pairs:
            for side in self.sides:
                step = side.step_in(pair)
                if step and step.remark:
                    return self.index_of(side, step.number, both=both)
        return None

    def opening(self, *, both: bool) -> int | None:
        """Where to start reading: at a mark, at a call that is known to matter, or at the last reply."""
        if marked := [mark.step for mark in self.lead.marks if mark.step]:
            return self.index_of(self.lead, min(marked), both=both)
        is_a_guess = any(step.may_be_harmless for pair in self.pairs for step in pair.steps)
        if not is_a_guess and (index := self.turning_point(both=both)) is not None:
            return index
        for pair in reversed(self.pairs):
            step = self.lead.step_in(pair)
            if step and step.is_said_by("assistant"):
                return self.index_of(self.lead, step.number, both=both)
        return None

    def lead_step_at(self, index: int, *, both: bool) -> Step | None:
        """The lead's step at that place in `listed`, or else the last one before it."""
        for pair in reversed(self.listed(both=both)[: index + 1]):
            step = self.lead.step_in(pair) if both else pair.candidate
            if step:
                return step
        return None

    @cached_property
    def stored_scenario(self) -> StoredScenario | None:
        result = self.candidate.result or self.baseline.result
        if result:
            return result.scenario
        return None

    @property
    def has_state(self) -> bool:
        return bool(self.candidate.end_state or self.baseline.end_state)

    def state_pairs(self, *, both: bool) -> list[StepPair]:
        if both:
            return align_states(self.baseline.end_state, self.candidate.end_state)
        return [StepPair(None, step) for step in state_steps(self.lead.end_state or {})]

    @property
    def tags(self) -> list[str]:
        scenario = self.stored_scenario
        if scenario is None:
            return []
        if scenario.guardrail:
            return ["guardrail", *scenario.tags]
        return list(scenario.tags)
