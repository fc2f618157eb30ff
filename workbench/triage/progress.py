"""How far triage has come. A scenario is triaged once it is marked with a cause; a note is not enough."""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.compare.pairing import Pairing, ScenarioPair
from workbench.store.marks import Marks
from workbench.triage.scenarios import worst_first


class TriageProgress(NamedTuple):
    triaged: int
    total: int


def progress_of(pairs: Sequence[ScenarioPair], marks: Marks) -> TriageProgress:
    triaged = sum(marks.cause(pair.id) is not None for pair in pairs)
    return TriageProgress(triaged=triaged, total=len(pairs))


def needing_triage(pairing: Pairing) -> list[ScenarioPair]:
    return [pair for pair in pairing.pairs if pair.needs_triage]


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
