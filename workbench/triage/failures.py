"""Failed trials, grouped by the criterion that they failed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from workbench.compare.pairing import ScenarioPair
from workbench.records.run import ScenarioResult

# These stand for the criterion of a trial that has no failed one.
_ERRORED = "(errored)"
_LOW_SCORE = "(score)"


@dataclass
class FailureGroup:
    """The candidate's trials that failed one criterion first."""

    criterion: str
    trials: int = 0
    baseline_trials: int = 0
    scenarios: list[str] = field(default_factory=list)
    example: str = ""
    """The reason of one of them."""


def group_failures(pairs: Sequence[ScenarioPair]) -> list[FailureGroup]:
    """The largest group first."""
    groups: dict[str, FailureGroup] = {}
    baseline_trials: Counter[str] = Counter()
    for pair in pairs:
        for criterion, reasons in reasons_by_criterion(pair.candidate).items():
            if criterion not in groups:
                groups[criterion] = FailureGroup(criterion)
            group = groups[criterion]
            group.trials += len(reasons)
            group.scenarios.append(pair.id)
            group.example = group.example or reasons[0]
        for criterion, reasons in reasons_by_criterion(pair.baseline).items():
            baseline_trials[criterion] += len(reasons)
    for criterion, group in groups.items():
        group.baseline_trials = baseline_trials[criterion]
    return sorted(groups.values(), key=lambda group: (-group.trials, group.criterion))


def reasons_by_criterion(result: ScenarioResult | None) -> dict[str, list[str]]:
    """Each failed or errored trial counts once, under the first criterion that it failed."""
    if result is None:
        return {}
    found: dict[str, list[str]] = {}
    for grade in result.grades.values():
        if grade.outcome == "errored":
            found.setdefault(_ERRORED, []).append(grade.error)
        elif grade.outcome != "passed" and (failures := grade.failures):
            found.setdefault(failures[0].name, []).append(failures[0].reason)
        elif grade.outcome == "failed":
            found.setdefault(_LOW_SCORE, []).append(grade.reason)
    return found
