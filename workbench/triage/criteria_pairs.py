"""The criteria of two trials, lined up so that each has one row."""

from collections import Counter
from typing import NamedTuple

from workbench.records.trial import Criterion, Grade


class CriterionPair(NamedTuple):
    baseline: Criterion | None
    candidate: Criterion | None

    @property
    def telling(self) -> Criterion:
        """The one whose reason is worth reading: a failure, or else one that was not decided."""
        present = [criterion for criterion in (self.candidate, self.baseline) if criterion]
        return min(present, key=lambda criterion: (criterion.passed is not False, criterion.passed is True))

    @property
    def has_failed(self) -> bool:
        return self.telling.passed is False


def pair_criteria(baseline: Grade | None, candidate: Grade | None) -> list[CriterionPair]:
    """Failures first."""
    before = _by_name(baseline)
    after = _by_name(candidate)
    pairs = [CriterionPair(before.get(key), after.get(key)) for key in after | before]
    return sorted(pairs, key=lambda pair: not pair.has_failed)


def _by_name(grade: Grade | None) -> dict[tuple[str, int], Criterion]:
    """An imported trial may have several criteria of one name, so each also has the number of its repeat."""
    seen: Counter[str] = Counter()
    found = {}
    for criterion in grade.criteria if grade else ():
        found[criterion.name, seen[criterion.name]] = criterion
        seen[criterion.name] += 1
    return found
