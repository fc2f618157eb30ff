"""A run under the grading before and after an edit, and the trials whose scores differ."""

from collections.abc import Iterator
from dataclasses import dataclass

from workbench.records.run import Run
from workbench.records.trial import Grade


@dataclass(frozen=True)
class Flip:
    """A trial whose score moved, with the criterion that moved it."""

    run: Run
    scenario: str
    trial: int
    criterion: str
    before: bool
    after: bool
    reason_before: str
    reason: str


@dataclass(frozen=True)
class RunEffect:
    """What an edit does to one run."""

    stored: Run
    before: Run
    """The stored run, or a regrade of it in memory if its grading is not the one at git HEAD."""
    after: Run

    def grade_pairs(self) -> Iterator[tuple[Grade, Grade]]:
        """Each trial's grade before and after."""
        for old in self.before.grades():
            if new := self.after.results[old.scenario].grades.get(old.trial):
                yield old, new

    def flips(self) -> Iterator[Flip]:
        for old, new in self.grade_pairs():
            if old.score is None or new.score is None or old.score == new.score:
                continue
            improved = new.score > old.score
            criterion = _cause(worse=old, better=new) if improved else _cause(worse=new, better=old)
            yield Flip(
                run=self.stored,
                scenario=old.scenario,
                trial=old.trial,
                criterion=criterion,
                before=not improved,
                after=improved,
                reason_before=_reason(old, criterion),
                reason=_reason(new, criterion),
            )


def _cause(worse: Grade, better: Grade) -> str:
    """The first criterion that fails only in the worse grade. With none, it was the scoring."""
    still_failing = {criterion.name for criterion in better.failures}
    for criterion in worse.failures:
        if criterion.name not in still_failing:
            return criterion.name
    return "scoring"


def _reason(grade: Grade, name: str) -> str:
    if criterion := grade.criterion(name):
        return criterion.reason
    return grade.reason or "no such criterion, and the others pass"
