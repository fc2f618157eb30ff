"""From a trial's criteria to its outcome and its score."""

from collections.abc import Sequence

from workbench.records.suite import SuiteFile
from workbench.records.trial import FULL_SCORE, Criterion, Grade, Trial


def is_settled(criteria: Sequence[Criterion], settings: SuiteFile) -> bool:
    """Whether the trial scores nothing, whatever its other criteria turn out to be."""
    all_must_pass = settings.scoring == "all"
    return any(each.passed is False and (all_must_pass or each.kind == "agent") for each in criteria)


def score(trial: Trial, criteria: Sequence[Criterion], settings: SuiteFile) -> Grade:
    grade = Grade(trial.scenario, trial.trial, "failed", criteria=tuple(criteria))
    undecided = [criterion for criterion in criteria if criterion.passed is None]
    if is_settled(criteria, settings):
        grade.score = 0.0
    elif undecided:
        grade.outcome = "errored"
        grade.error = f"{undecided[0].name}: {undecided[0].reason}"
    elif all(criterion.passed for criterion in criteria):
        grade.outcome = "passed"
        grade.score = FULL_SCORE
    else:
        grade.score = _partial_credit(criteria, settings)
    return grade


def _partial_credit(criteria: Sequence[Criterion], settings: SuiteFile) -> float:
    earned = sum(settings.weights.get(each.name, 1.0) for each in criteria if each.passed)
    possible = sum(settings.weights.get(each.name, 1.0) for each in criteria)
    return round(FULL_SCORE * (earned / possible), 9)
