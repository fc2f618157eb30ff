"""Failure modes: what people named in the traces that they read, counted for each arm."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.records.label import TraceMark
from workbench.records.run import Run
from workbench.store.marks import Marks


@dataclass
class ModeCount:
    """A mode, with its mark on each trace that has it."""

    name: str
    baseline: list[TraceMark] = field(default_factory=list)
    candidate: list[TraceMark] = field(default_factory=list)

    @property
    def example(self) -> str:
        return next((mark.note for mark in (*self.candidate, *self.baseline) if mark.note), "")


class FailuresRead(NamedTuple):
    """A mode is counted only among the traces that somebody read, so its count means little without this."""

    read: int
    failures: int
    marked: int
    """Traces with any mark, whether or not they failed."""


def clean_mode(name: str, known: Iterable[str] = ()) -> str:
    """One spelling for a name, however it was typed."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    return next((each for each in known if each.casefold() == name.casefold()), name)


def count_modes(baseline: Marks | None, candidate: Marks) -> list[ModeCount]:
    """The commonest first."""
    counts: dict[str, ModeCount] = {}
    for mark in candidate.trace_marks:
        counts.setdefault(mark.mode.casefold(), ModeCount(mark.mode)).candidate.append(mark)
    for mark in baseline.trace_marks if baseline else ():
        counts.setdefault(mark.mode.casefold(), ModeCount(mark.mode)).baseline.append(mark)
    counts.pop("", None)
    return sorted(
        counts.values(), key=lambda count: (-len(count.candidate) - len(count.baseline), count.name)
    )


def failures_read(run: Run, marks: Marks) -> FailuresRead:
    """A trace counts as read once it has a mode or a note of its own."""
    marked = {(mark.scenario, mark.trial) for mark in marks.trace_marks}
    read = 0
    for scenario, trial in marked:
        result = run.results.get(scenario)
        if result and trial in result.grades and result.grades[trial].outcome == "failed":
            read += 1
    return FailuresRead(read=read, failures=run.counts.failed, marked=len(marked))


def modes_on(scenario: str, marks: Marks) -> list[str]:
    return list(dict.fromkeys(mark.mode for mark in marks.on_scenario(scenario) if mark.mode))
