"""Naming failure modes: marking a trace with one, counting them, and renaming or merging them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from workbench.errors import WorkbenchError, counted, listed, suggest
from workbench.records.label import Cause, TraceMark
from workbench.records.manifest import now
from workbench.records.run import Run
from workbench.store import layout
from workbench.store.marks import Marks
from workbench.tasks.open_run import OpenRun
from workbench.tasks.run_report import RunReport
from workbench.triage.modes import FailuresRead, ModeCount, clean_mode, count_modes, failures_read
from workbench.triage.places import scenario_named
from workbench.triage.steps import steps_of
from workbench.workspace.root import Workspace

__all__ = ["LONGEST_MODE", "MarkRequest", "Marked", "ModeBook", "Modes", "mark_run", "modes_of"]

LONGEST_MODE = 80


@dataclass(frozen=True)
class Modes:
    counts: list[ModeCount]
    candidate: FailuresRead
    baseline: FailuresRead | None


def modes_of(report: RunReport) -> Modes:
    candidate = report.chosen_runs.candidate
    baseline = report.chosen_runs.baseline
    read = failures_read(report.run, candidate.marks)
    if baseline is None or not report.has_deltas:
        return Modes(count_modes(None, candidate.marks), read, None)
    return Modes(
        count_modes(baseline.marks, candidate.marks), read, failures_read(baseline.run, baseline.marks)
    )


class ModeBook:
    """The modes of some open runs, and of the other stored runs of their suite, which share their names."""

    def __init__(self, workspace: Workspace | None, opened: Sequence[OpenRun]) -> None:
        self._marks = [each.marks for each in opened]
        for marks in self._marks:
            marks.poll()
        if workspace:
            self._marks += _marks_of_other_runs(workspace, [each.run for each in opened])

    def names(self) -> Counter[str]:
        """Each with the number of traces that have it."""
        return Counter(mark.mode for marks in self._marks for mark in marks.trace_marks if mark.mode)

    def spelled(self, name: str) -> str:
        spelling = clean_mode(name, self.names())
        if len(spelling) > LONGEST_MODE:
            raise WorkbenchError(
                f"A mode's name has at most {LONGEST_MODE} characters. Put the rest in the note."
            )
        return spelling

    def mark(
        self, opened: OpenRun, scenario: str, trial: int, mode: str, note: str | None, step: int | None
    ) -> TraceMark:
        """What is None stays as the trace's earlier mark of this mode had it."""
        mark = TraceMark(at=now(), scenario=scenario, trial=trial, mode=self.spelled(mode))
        if earlier := _mark_on(opened.marks, scenario, trial, mark.mode):
            mark = replace(earlier, at=mark.at)
        if note is not None:
            mark.note = note
        if step is not None:
            mark.step = step
        mark.is_taken_off = not (mark.mode or mark.note)
        opened.marks.add(mark)
        return mark

    def take_off(self, opened: OpenRun, scenario: str, trial: int, mode: str) -> TraceMark:
        earlier = _mark_on(opened.marks, scenario, trial, self.spelled(mode))
        if earlier is None:
            raise WorkbenchError(f"Trial {trial} of '{scenario}' has no such mark, so none was taken off.")
        mark = replace(earlier, at=now(), is_taken_off=True)
        opened.marks.add(mark)
        return mark

    def would_merge(self, old: str, new: str) -> bool:
        return self.spelled(new) in self.names() and self.spelled(new) != self.spelled(old)

    def rename(self, old: str, new: str) -> int:
        """A name that is taken merges the two. Returns how many traces had the old name."""
        old = self.spelled(old)
        names = self.names()
        if old not in names:
            raise WorkbenchError(f"No trace has the mode '{old}'. {suggest(old, names)}")
        if self.spelled(new) == old:
            new = clean_mode(new)  # Only its case changes.
        else:
            new = self.spelled(new)
        if not new:
            raise WorkbenchError("The new name is empty. Give the mode a name.")
        if new != old:
            for marks in self._marks:
                _rename_in(marks, old, new)
        return names[old]


def _rename_in(marks: Marks, old: str, new: str) -> None:
    changes = []
    for mark in marks.trace_marks:
        if mark.mode != old:
            continue
        renamed = replace(mark, at=now(), mode=new)
        if other := _mark_on(marks, mark.scenario, mark.trial, new):
            renamed.note = "; ".join(note for note in dict.fromkeys((other.note, mark.note)) if note)
            renamed.step = other.step or mark.step
        changes += [renamed, replace(mark, at=now(), is_taken_off=True)]
    if changes:
        marks.add(*changes)


def _mark_on(marks: Marks, scenario: str, trial: int, mode: str) -> TraceMark | None:
    return next((mark for mark in marks.on_trace(scenario, trial) if mark.mode == mode), None)


def _marks_of_other_runs(workspace: Workspace, runs: Sequence[Run]) -> Iterator[Marks]:
    own = {run.folder.resolve() for run in runs if run.folder}
    suites = {run.manifest.suite for run in runs}
    for path in sorted(workspace.runs.glob(f"[!.]*/{layout.MODES}")):
        with suppress(WorkbenchError):  # Another run's damage must not stop the marking of this one.
            if path.parent.resolve() not in own and layout.read_manifest(path.parent).suite in suites:
                yield Marks(path.parent)


@dataclass(frozen=True, kw_only=True)
class MarkRequest:
    scenario: str
    trial: int | None = None
    mode: str | None = None
    note: str | None = None
    step: int | None = None
    cause: Cause | None = None
    takes_off: bool = False

    @property
    def is_on_a_trace(self) -> bool:
        return self.mode is not None or self.trial is not None or self.step is not None


@dataclass(frozen=True)
class Marked:
    run: Run
    scenario: str
    cause: Cause | None
    scenario_note: str
    on_trace: TraceMark | None


def mark_run(workspace: Workspace | None, opened: OpenRun, request: MarkRequest) -> Marked:
    """A cause is the scenario's. A note is too, unless a mode, a trial or a step is named."""
    run = opened.run
    layout.stored_folder(run)
    scenario = scenario_named(request.scenario, [run])
    marks = opened.marks
    cause = request.cause or marks.cause(scenario)
    note = marks.note(scenario)
    on_trace = None
    if request.is_on_a_trace:
        on_trace = _mark_trace(ModeBook(workspace, [opened]), opened, scenario, request)
    elif request.takes_off:
        cause = None
        note = ""
    elif request.note is not None:
        note = request.note
    if (cause, note) != (marks.cause(scenario), marks.note(scenario)):
        marks.set(scenario, cause, note)
    return Marked(run, scenario, cause, note, on_trace)


def _mark_trace(book: ModeBook, opened: OpenRun, scenario: str, request: MarkRequest) -> TraceMark:
    if request.mode is not None and not request.mode.strip():
        raise WorkbenchError("--mode is empty. Give the failure a name, or leave the flag out.")
    trial = _trial_to_mark(opened.run, scenario, request.trial)
    if request.takes_off:
        return book.take_off(opened, scenario, trial, request.mode or "")
    if request.mode is None and request.note is None:
        raise WorkbenchError("--trial and --step say where a mode or a note goes. Add --mode or --note.")
    if request.step is not None:
        steps = len(steps_of(opened.run.trace(scenario, trial)))
        if request.step > steps:
            raise WorkbenchError(
                f"--step {request.step}: trial {trial} of '{scenario}' has {counted(steps, 'step')}. "
                "`workbench show` numbers them."
            )
    return book.mark(opened, scenario, trial, request.mode or "", request.note, request.step)


def _trial_to_mark(run: Run, scenario: str, trial: int | None) -> int:
    """Unless one is named, the one that the Scenario screen opens on."""
    result = run.results[scenario]
    if result.worst is None:
        raise WorkbenchError(f"No trial of '{scenario}' has landed in {run.name}. Mark it once one has.")
    if trial is None:
        return result.worst.trial
    if trial not in result.grades:
        numbers = listed([str(number) for number in result.grades], 12)
        raise WorkbenchError(f"--trial {trial}: '{scenario}' has no such trial. Choose from: {numbers}.")
    return trial
