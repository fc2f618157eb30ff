"""All that can be found of one trial: its passages, and the names that filters ask for."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from workbench.records.label import TraceMark
from workbench.records.manifest import StoredScenario
from workbench.records.trace import Trace
from workbench.records.trial import Grade, Trial
from workbench.search.query import MODE, OUTCOME, ROLE, TAG, TOOL
from workbench.search.text import as_read, fold
from workbench.store.marks import Marks
from workbench.triage.steps import Step, steps_of

_SYSTEM_TITLES = ("system", "developer", "context")


class Passage(NamedTuple):
    """A text in which a word or a phrase is looked for."""

    source: str
    """A message's role, or reasoning, call, result, end state, reason, note, mode or scenario."""
    text: str
    step: int | None = None
    """Its own number if it is a step. For a note or a mode, the step that was marked."""
    name: str = ""
    """The tool of a call or a result, or the mode."""

    @property
    def is_step(self) -> bool:
        return self.step is not None and self.source not in ("note", "mode")

    @property
    def tool(self) -> str:
        """Folded, and empty unless it is a call or a result."""
        if self.source in ("call", "result"):
            return fold(self.name)
        return ""


class Document(NamedTuple):
    scenario: str
    trial: int
    outcome: str | None
    """None until the trial is graded."""
    names: list[tuple[str, str]]
    """Each is a filter's kind, and a folded name that passes it."""
    passages: list[Passage]


class Row(NamedTuple):
    """What a run holds about a trial, apart from its trace."""

    scenario: StoredScenario
    trial: Trial
    grade: Grade | None
    note: str
    marks: list[TraceMark]


def rows_of(
    scenario: StoredScenario, trials: Mapping[int, Trial], grades: Mapping[int, Grade], marks: Marks
) -> list[Row]:
    note = marks.note(scenario.id)
    return [
        Row(scenario, trials[number], grades.get(number), note, marks.on_trace(scenario.id, number))
        for number in sorted(trials)
    ]


def document_of(row: Row, trace: Trace | None) -> Document:
    names = _names_beside_trace(row)
    passages: list[Passage] = []
    if trace:
        passages += map(_step_passage, steps_of(trace))
        names += [(ROLE, passage.source) for passage in passages]
        names += [(TOOL, fold(call.name)) for call in trace.tool_calls]
        passages += _state_passages(trace)
    passages += _passages_beside_trace(row)
    outcome = row.grade.outcome if row.grade else None
    return Document(row.scenario.id, row.trial.trial, outcome, sorted(set(names)), passages)


def _names_beside_trace(row: Row) -> list[tuple[str, str]]:
    names = [(TAG, fold(tag)) for tag in row.scenario.tags]
    names += [(MODE, fold(mark.mode)) for mark in row.marks if mark.mode]
    if row.grade:
        names.append((OUTCOME, row.grade.outcome))
    return names


def _passages_beside_trace(row: Row) -> list[Passage]:
    passages = []
    for mark in row.marks:
        if mark.mode:
            passages.append(
                Passage("mode", f"{mark.mode}: {mark.note}".removesuffix(": "), mark.step, mark.mode)
            )
        else:
            passages.append(Passage("note", mark.note, mark.step))
    passages += [Passage("reason", reason) for reason in _reasons(row)]
    if row.note:
        passages.append(Passage("note", row.note))
    scenario = row.scenario
    for text in (*scenario.input, scenario.user_goal, scenario.id):
        if text:
            passages.append(Passage("scenario", text))
    return passages


def _reasons(row: Row) -> list[str]:
    """Errors and failures first."""
    reasons = [row.trial.error]
    if row.grade:
        reasons.append(row.grade.error)
        for criterion in sorted(row.grade.criteria, key=lambda criterion: criterion.passed is not False):
            reasons.append(f"{criterion.name}: {criterion.reason}")
    return [reason for reason in reasons if reason]


def _step_passage(step: Step) -> Passage:
    if step.kind == "call":
        return Passage("call", f"{step.title} {as_read(step.text, is_json=True)}", step.number, step.title)
    if step.kind == "result":
        return Passage("result", as_read(step.text), step.number, step.title)
    if step.kind == "reasoning":
        return Passage("reasoning", step.text, step.number)
    if step.title in _SYSTEM_TITLES:
        return Passage("system", step.text, step.number)
    return Passage(step.title, as_read(step.text), step.number)


def _state_passages(trace: Trace) -> Iterator[Passage]:
    if not trace.end_state:
        return
    # Imported here, since most runs have no state.
    from workbench.triage.end_state import fixture_steps

    for name, change in trace.end_state.items():
        for step in fixture_steps(name, change).changes:
            yield Passage("end state", f"{step.title}\n{step.text}")
