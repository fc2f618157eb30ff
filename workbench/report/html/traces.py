"""A changed scenario, with one trial of each arm."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rich.text import Text

from workbench.compare.pairing import ScenarioPair
from workbench.errors import clipped, counted
from workbench.report.diffs import diff_heading, diff_lines, styled_diff
from workbench.report.safe import one_line, safe
from workbench.report.styles import BAD, MUTED, WARN, delta_text, trial_signs
from workbench.report.traces import criterion_lines, outcome_line, step_body, step_title, trial_notices
from workbench.report.trial_view import Side, TrialView
from workbench.tasks.run_report import RunReport
from workbench.triage.end_state import state_steps
from workbench.triage.places import Place
from workbench.triage.steps import Step

_STEP_CHARACTERS = 4000
_MOST_STEPS = 200
_FOLDED_FROM = 240
_PREVIEW_CHARACTERS = 110
_MOST_DIFF_LINES = 200


@dataclass(frozen=True)
class ShownStep:
    number: int
    kind: str
    title: Text
    body: Text
    preview: str = ""
    """Set for a step that starts folded."""
    remark: str = ""
    is_at_fault: bool = False


@dataclass(frozen=True)
class ShownTrial:
    role: str
    heading: Text
    lines: list[Text]
    passed: list[Text]
    """The criteria that held, which start folded."""
    steps: list[ShownStep]


@dataclass(frozen=True)
class ShownScenario:
    id: str
    trials: Text
    delta: Text
    why: str
    task: str
    sides: list[ShownTrial]


def shown_scenario(report: RunReport, pair: ScenarioPair) -> ShownScenario:
    view = TrialView(report.chosen_runs, Place(report.run.id, pair.id))
    trials = trial_signs(pair.candidate)
    if report.has_deltas:
        trials = Text.assemble(trial_signs(pair.baseline), (" → ", MUTED), trials)
    lead = view.lead
    why = lead.grade.reason if lead.grade else ""
    if lead.faults:
        why = str(lead.faults[0])
    if why and lead is view.baseline:
        why = f"The baseline: {why}"
    scenario = pair.scenario
    return ShownScenario(
        id=one_line(pair.id),
        trials=trials,
        delta=delta_text(pair.delta, 0) if report.has_deltas else Text(),
        why=one_line(why, 200),
        task=clipped(scenario.task or scenario.user_goal or "\n".join(scenario.input), _STEP_CHARACTERS),
        sides=[_shown_trial(view, side) for side in view.sides],
    )


def _shown_trial(view: TrialView, side: Side) -> ShownTrial:
    assert side.run
    heading = safe(side.run.name, "bold")
    lines = [safe(f"{fault} (step {fault.step})" if fault.step else str(fault), BAD) for fault in side.faults]
    passed: list[Text] = []
    grade = side.grade
    if grade and side.result:
        heading = Text.assemble(heading, (f"  trial {grade.trial}  ", MUTED), outcome_line(grade))
        held = tuple(criterion for criterion in grade.criteria if criterion.passed)
        others = tuple(criterion for criterion in grade.criteria if not criterion.passed)
        lines += criterion_lines(replace(grade, criteria=others), _STEP_CHARACTERS)
        lines += trial_notices(side.result.trials.get(grade.trial), side.trace)
        passed = criterion_lines(replace(grade, criteria=held, error=""), _STEP_CHARACTERS)
    if side.trace is None:
        # The store's own message names a path, which means nothing to a reader elsewhere.
        lines.append(Text("No trace is stored for it." if side.grade else side.problem, WARN))
    return ShownTrial(side.role, heading, lines, passed, list(_shown_steps(view, side)))


def _shown_steps(view: TrialView, side: Side) -> Iterator[ShownStep]:
    steps = [step for pair in view.pairs if (step := side.step_in(pair))]
    steps.sort(key=lambda step: step.number)
    if len(steps) > _MOST_STEPS:
        half = _MOST_STEPS // 2
        left_out = f"{counted(len(steps) - _MOST_STEPS, 'step')} left out"
        steps = [*steps[:half], Step("note", "…", left_out, identity=""), *steps[-half:]]
    for step in steps:
        yield _shown_step(step)
    for step in state_steps(side.end_state or {}):
        if step.kind != "change":
            yield _shown_step(step)
            continue
        lines = [clipped(line, _STEP_CHARACTERS) for line in diff_lines(step)]
        shown = styled_diff(lines[:_MOST_DIFF_LINES])
        if rest := lines[_MOST_DIFF_LINES:]:
            shown.append(Text(f"… {counted(len(rest), 'more line')}", MUTED))
        yield ShownStep(0, "call", diff_heading(step), Text("\n").join(shown))


def _shown_step(step: Step) -> ShownStep:
    if len(step.text) <= _STEP_CHARACTERS:
        body = step_body(step)
    else:
        body = step_body(step, _STEP_CHARACTERS)
        body.append(f" … {len(step.text) - _STEP_CHARACTERS:,} more characters", MUTED)
    is_aside = step.kind in ("result", "reasoning") or step.title in ("system", "context")
    preview = ""
    if is_aside and len(step.text) > _FOLDED_FROM:
        preview = one_line(step.text, _PREVIEW_CHARACTERS)
    kind = "user" if step.is_said_by("user") else step.kind
    return ShownStep(
        step.number, kind, step_title(step), body, preview, one_line(step.remark), step.is_at_fault
    )
