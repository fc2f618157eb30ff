"""Making a rubric, from nothing or from a failure mode, and having scenarios graded by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.calibration.from_mode import (
    MarkedTrace,
    failing_labels,
    marked_traces,
    proposed_name,
    proposed_text,
)
from workbench.calibration.queue import LabelQueue, default_author
from workbench.calibration.scope import runs_of
from workbench.grading.regrade import RegradeRequest
from workbench.records.manifest import NATIVE
from workbench.records.run import Run
from workbench.store.labels import add_labels, read_labels
from workbench.store.reader import load_run
from workbench.tasks.open_run import OpenRun
from workbench.workspace.edit_rubrics import add_rubric, lacking, list_in_every_scenario
from workbench.workspace.edit_suite import set_rubric_text
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

__all__ = [
    "NewRubric",
    "Reach",
    "RubricDraft",
    "Suite",
    "draft_from_mode",
    "grade_every_scenario",
    "lacking",
    "queue_on",
    "reach_of",
    "request_with",
    "set_rubric_text",
]

_MOST_OFFERED = 8


@dataclass(frozen=True)
class NewRubric:
    """A rubric that has been saved."""

    suite: Suite
    name: str
    labels: int
    unreadable: int
    """Marked traces whose text is gone, and which so gave no label."""
    left_out: list[str] | None
    """The rows of tables that could not take it. None unless every scenario was to."""


@dataclass(frozen=True)
class RubricDraft:
    """What a person starts from. Nothing is written until `save`."""

    suite: Suite
    author: str
    mode: str = ""
    name: str = ""
    text: str = ""
    marked: Sequence[MarkedTrace] = ()

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(each.mark.note for each in self.marked if each.mark.note))

    def save(self, name: str, text: str, *, on_every_scenario: bool) -> NewRubric:
        folder = self.suite.folder
        # All is read first, so that a damaged file stops this before anything is written.
        held = {label.example.id for label in read_labels(folder) if label.author == self.author}
        failing = list(failing_labels(self.marked, name, text, self.author))
        suite = add_rubric(folder, name, text, on_every_scenario=on_every_scenario)
        if new := [label for label in failing if label.example.id not in held]:
            add_labels(folder, new)
        return NewRubric(
            suite=suite,
            name=name,
            labels=len(new),
            unreadable=len(self.marked) - len(failing),
            left_out=lacking(suite, name) if on_every_scenario else None,
        )


def draft_from_mode(workspace: Workspace, folder: Path, mode: str, runs: Sequence[OpenRun]) -> RubricDraft:
    suite = load_suite(folder)
    return RubricDraft(
        suite=suite,
        author=default_author(workspace),
        mode=mode,
        name=proposed_name(suite, mode),
        text=proposed_text(mode),
        marked=marked_traces(workspace, suite, mode, [(each.run, each.marks) for each in runs]),
    )


def queue_on(workspace: Workspace, rubric: NewRubric, runs: Sequence[OpenRun]) -> LabelQueue:
    author = default_author(workspace)
    return LabelQueue(workspace, rubric.suite, author, rubric.name, runs=[each.run for each in runs])


@dataclass(frozen=True)
class Reach:
    """What a rubric could grade."""

    suite: Suite
    imports: list[Run]
    """The stored imports in view, or else the suite's newest."""
    lacking: list[str]
    """The scenarios that do not list it."""


def reach_of(workspace: Workspace, folder: Path, rubric: str, in_view: Sequence[Run]) -> Reach:
    suite = load_suite(folder)
    folders = [run.folder for run in in_view if run.folder and run.manifest.source != NATIVE]
    if not folders:
        folders = [run.folder for run in runs_of(workspace, suite) if run.manifest.source != NATIVE]
    imports = [load_run(each) for each in dict.fromkeys(folders[:_MOST_OFFERED])]
    return Reach(suite, imports, lacking(suite, rubric))


def request_with(run: Run, suite: Suite, rubric: str) -> RegradeRequest:
    """To grade an import with one more rubric than the suite has graded it with so far."""
    kept = []
    if run.grading.suite == suite.name:
        kept = [name for name in run.grading.rubrics if name in suite.rubrics and name != rubric]
    return RegradeRequest(suite=suite.name, rubrics=[*kept, rubric])


def grade_every_scenario(folder: Path, rubric: str) -> list[str]:
    """Returns the rows of tables that could not take it."""
    return lacking(list_in_every_scenario(folder, rubric), rubric)
