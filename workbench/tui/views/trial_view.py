"""One trial of each arm, chosen to show the difference: a passing baseline beside a failing candidate."""

from collections.abc import Iterator

from rich.text import Text

from workbench.errors import WorkbenchError, explain
from workbench.records.run import Run
from workbench.records.trace import Trace
from workbench.records.trial import Grade
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, WARN, trial_signs
from workbench.report.traces import criterion_lines, outcome_line
from workbench.tui.views.trace_layout import SIDE_BY_SIDE_FROM
from workbench.tui.views.wrap import Line, two_columns, wrap_all

_REASON_CHARACTERS = 4000


class Side:
    def __init__(self, role: str, run: Run | None, scenario: str, prefer_passing: bool) -> None:
        self.role, self.run = role, run
        self.result = run.results.get(scenario) if run else None
        self.grade: Grade | None = None
        self.trace: Trace | None = None
        self.problem = "It is not in this run." if self.result is None else "No trial has landed yet."
        if self.result:
            self._open((self.result.first("passed") if prefer_passing else None) or self.result.worst)

    def step(self, trials: int) -> None:
        if self.result and self.grade:
            grades = list(self.result.grades.values())
            self._open(grades[(grades.index(self.grade) + trials) % len(grades)])

    def _open(self, grade: Grade | None) -> None:
        if grade and self.run:
            self.grade, self.trace, self.problem = grade, None, ""
            try:
                self.trace = self.run.trace(grade.scenario, grade.trial)
            except (WorkbenchError, OSError) as error:
                self.problem = explain(error)

    def lines(self) -> Iterator[Text]:
        name = Text.assemble(
            (f"{self.role} ", f"bold {ACCENT}" if self.role != "baseline" else MUTED),
            safe(self.run.name if self.run else "", "bold"),
        )
        trial = (
            Text.assemble((f"  trial {self.grade.trial} ", MUTED), outcome_line(self.grade))
            if self.grade
            else ""
        )
        yield Text.assemble(name, " ", trial_signs(self.result), trial)
        if self.grade:
            yield from criterion_lines(self.grade, _REASON_CHARACTERS)
        if self.problem:
            yield safe(self.problem, WARN)


class TrialView:
    def __init__(self, candidate: Run, baseline: Run | None, scenario: str) -> None:
        self.scenario = scenario
        self.candidate = Side("candidate" if baseline else "run", candidate, scenario, prefer_passing=False)
        self.baseline = Side("baseline", baseline, scenario, prefer_passing=True)
        self.simulated = candidate.is_simulated

    @property
    def tags(self) -> list[str]:
        result = self.candidate.result or self.baseline.result
        return [*["guardrail"] * result.scenario.guardrail, *result.scenario.tags] if result else []


def grade_panes(view: TrialView, note: str, width: int) -> list[Line]:
    result = view.candidate.result or view.baseline.result
    top = (
        [safe(" ⏎ ".join(result.scenario.input)[: 2 * width - 20], "italic")]
        if result and result.scenario.input
        else []
    )
    top += [safe(f"Note: {note}", ACCENT)] if note else []
    if view.baseline.run is None:
        return wrap_all([*top, *view.candidate.lines()], width)
    if width > SIDE_BY_SIDE_FROM - 1:
        return wrap_all(top, width) + two_columns(view.baseline.lines(), view.candidate.lines(), width)
    return wrap_all([*top, *view.candidate.lines(), *view.baseline.lines()], width)
