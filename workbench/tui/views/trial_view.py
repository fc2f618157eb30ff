"""One trial of each arm, chosen to show the difference: a passing baseline beside a failing candidate."""

from collections.abc import Iterator

from rich.text import Text

from workbench.errors import explain
from workbench.records.manifest import StoredScenario
from workbench.records.run import Run
from workbench.records.state import EndState
from workbench.records.trace import Trace
from workbench.records.trial import Grade
from workbench.report.arms import ALONE, BASELINE, CANDIDATE
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, WARN, trial_signs
from workbench.report.traces import criterion_lines, goal_line, outcome_line, trial_notices
from workbench.triage.align import StepPair
from workbench.triage.end_state import align_states, state_steps
from workbench.triage.trials import first_to_read, read_trace
from workbench.tui.views.trace_layout import SIDE_BY_SIDE_FROM
from workbench.tui.views.wrap import Line, two_columns, wrap_all, wrap_hanging

_REASON_CHARACTERS = 4000


class Side:
    """One arm's trials of a scenario, with one of them open."""

    def __init__(self, role: str, run: Run | None, scenario: str) -> None:
        self.role = role
        self.run = run
        self.result = run.results.get(scenario) if run else None
        self.grade: Grade | None = None
        self.trace: Trace | None = None
        if self.result is None:
            self.problem = "It is not in this run."
        elif grade := first_to_read(self.result, is_baseline=role == BASELINE):
            self._open(grade)
        else:
            self.problem = "No trial has landed yet."

    @property
    def tool_calls_unknown(self) -> bool:
        return self.trace is not None and self.trace.tool_calls_unknown

    @property
    def end_state(self) -> EndState | None:
        return self.trace.end_state if self.trace else None

    def step(self, trials: int) -> None:
        if self.result and self.grade:
            grades = list(self.result.grades.values())
            position = grades.index(self.grade) + trials
            self._open(grades[position % len(grades)])

    def lines(self) -> Iterator[Text]:
        yield self._heading()
        if self.result and self.grade:
            yield from trial_notices(self.result.trials.get(self.grade.trial), self.trace)
            yield from criterion_lines(self.grade, _REASON_CHARACTERS)
        if self.problem:
            yield safe(self.problem, WARN)

    def _open(self, grade: Grade) -> None:
        assert self.run
        self.grade = grade
        try:
            self.trace, self.problem = read_trace(self.run, grade)
        except OSError as error:  # A command would end here, and a screen must not.
            self.trace = None
            self.problem = explain(error)

    def _heading(self) -> Text:
        heading = Text()
        heading.append(f"{self.role} ", MUTED if self.role == BASELINE else f"bold {ACCENT}")
        if self.run:
            heading.append(safe(self.run.name, "bold"))
        heading.append(" ")
        heading.append(trial_signs(self.result))
        if self.grade:
            heading.append(f"  trial {self.grade.trial} ", MUTED)
            heading.append(outcome_line(self.grade))
        return heading


class TrialView:
    """What the Scenario screen shows: one scenario, with a trial of each arm."""

    def __init__(self, candidate: Run, baseline: Run | None, scenario: str) -> None:
        self.scenario = scenario
        self.candidate = Side(CANDIDATE if baseline else ALONE, candidate, scenario)
        self.baseline = Side(BASELINE, baseline, scenario)
        self.simulated = candidate.is_simulated

    @property
    def stored_scenario(self) -> StoredScenario | None:
        result = self.candidate.result or self.baseline.result
        if result:
            return result.scenario
        return None

    @property
    def has_state(self) -> bool:
        return bool(self.candidate.end_state or self.baseline.end_state)

    def state_pairs(self) -> list[StepPair]:
        if self.baseline.grade is None:
            return [StepPair(None, step) for step in state_steps(self.candidate.end_state or {})]
        return align_states(self.baseline.end_state, self.candidate.end_state)

    @property
    def tags(self) -> list[str]:
        scenario = self.stored_scenario
        if scenario is None:
            return []
        if scenario.guardrail:
            return ["guardrail", *scenario.tags]
        return list(scenario.tags)


def grade_panes(view: TrialView, note: str, width: int) -> list[Line]:
    """The question or the goal, the triage note, and each arm's criteria."""
    top = []
    scenario = view.stored_scenario
    about_two_lines = 2 * width - 20
    if scenario and scenario.input:
        question = " ⏎ ".join(scenario.input)
        top.append(safe(question[:about_two_lines], "italic"))
    if scenario and scenario.user_goal:
        top.append(goal_line(scenario.user_goal, most=about_two_lines + width))
    if note:
        top.append(safe(f"Note: {note}", ACCENT))
    if view.baseline.run is None:
        return wrap_all(top, width) + wrap_hanging(view.candidate.lines(), width)
    if width >= SIDE_BY_SIDE_FROM:
        return wrap_all(top, width) + two_columns(view.baseline.lines(), view.candidate.lines(), width)
    return wrap_all(top, width) + wrap_hanging([*view.candidate.lines(), *view.baseline.lines()], width)
