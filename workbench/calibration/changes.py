"""Changing a label. Once a judge's verdict could be seen, the answer that was given blind is kept too."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from workbench.errors import WorkbenchError
from workbench.grading.judge import cached_verdicts, judge_settings
from workbench.records.label import Label, rubric_version
from workbench.records.manifest import Grading, now
from workbench.records.trace import Trace
from workbench.store.labels import add_labels, read_answers
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


def is_stale(suite: Suite, label: Label) -> bool:
    rubric = suite.rubrics.get(label.example.rubric)
    return rubric is not None and label.rubric_version != rubric_version(rubric.text)


def is_past_blind(workspace: Workspace, suite: Suite, label: Label) -> bool:
    """Whether it counts in the figures, and a judge's verdict on its trace may have been seen."""
    example = label.example
    if example.selection == "picked" or example.rubric not in suite.rubrics:
        return False
    # The cache cannot be asked about a wording that is gone.
    if label.blind is not None or example.judge_passed is not None or is_stale(suite, label):
        return True
    trace = Trace(example.scenario, example.trial or 0, example.messages)
    for judge in workspace.config.judges:
        with suppress(WorkbenchError):  # A judge whose file has gone has no replies to find.
            grading = Grading(created="", judge_settings=judge_settings(workspace, judge))
            if any(cached_verdicts(workspace, grading, suite.rubrics[example.rubric].text, [trace])):
                return True
    return False


def keeping_first_answer(workspace: Workspace, suite: Suite, earlier: Label, later: Label) -> Label:
    """`later` as it is stored in place of `earlier`. An answer to another wording is a first one again."""
    if later.rubric_version != earlier.rubric_version or later.example.selection == "picked":
        return later
    first = earlier.first_answer
    if later.passed != first and is_past_blind(workspace, suite, earlier):
        return replace(later, blind=first)
    return replace(later, blind=None)


def replace_labels(
    workspace: Workspace, suite: Suite, by: str, seen: Sequence[Label], wanted: Sequence[Label]
) -> list[Label]:
    """All or none. `seen` are the labels that the person started from. Returns them as they then are."""
    times = {(label.example.id, label.author): label.at for label in read_answers(suite.folder)}
    result = []
    new = []
    for earlier, later in zip(seen, wanted, strict=True):
        if times.get((earlier.example.id, earlier.author), earlier.at) != earlier.at:
            raise WorkbenchError("This label was changed elsewhere, so nothing was written. Open it again.")
        if later == earlier:
            result.append(earlier)
            continue
        signed = replace(later, at=now(), changed_by=None if by == earlier.author else by)
        new.append(keeping_first_answer(workspace, suite, earlier, signed))
        result.append(new[-1])
    if new:
        add_labels(suite.folder, new)
    return result
