"""How far triage has come. A scenario is triaged once it has a cause or a mode; a note is not enough."""

from typing import NamedTuple

from workbench.compare.pairing import Pairing, ScenarioPair
from workbench.store.marks import Marks
from workbench.triage.scenarios import worst_first


class TriageProgress(NamedTuple):
    triaged: int
    total: int

    def __str__(self) -> str:
        return f"{self.triaged:,} of {self.total:,} triaged"


def progress_of(pairing: Pairing, marks: Marks) -> TriageProgress:
    """Of the scenarios in which the candidate failed or errored."""
    names = [pair.id for pair in pairing.pairs if pair.needs_triage]
    with_a_mode = {mark.scenario for mark in marks.trace_marks if mark.mode}
    triaged = sum(name in with_a_mode or marks.cause(name) is not None for name in names)
    return TriageProgress(triaged=triaged, total=len(names))


def failing_or_marked(pairing: Pairing, marks: Marks) -> list[ScenarioPair]:
    """By cause, with those that have none last. Within a cause, worst first."""

    def by_cause(pair: ScenarioPair) -> tuple[bool, str]:
        cause = marks.cause(pair.id)
        return cause is None, cause or ""

    pairs = [
        pair
        for pair in worst_first(pairing)
        if pair.needs_triage or marks.cause(pair.id) or marks.note(pair.id)
    ]
    return sorted(pairs, key=by_cause)
