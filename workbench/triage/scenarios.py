"""Finding the scenarios worth reading: filters, orders, and failures grouped by criterion."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import inf

from workbench.compare.pairing import Pairing, ScenarioPair
from workbench.records.run import Run


def _has(outcome: str) -> Callable[[ScenarioPair], bool]:
    return lambda pair: bool(pair.candidate and pair.candidate.first(outcome))


STATES: dict[str, Callable[[ScenarioPair], bool]] = {
    "regressed": lambda pair: (pair.delta or 0) < 0,
    "fixed": lambda pair: (pair.delta or 0) > 0,
    "failing": _has("failed"),
    "flaky": lambda pair: bool(pair.candidate and pair.candidate.flaky),
    "errored": _has("errored"),
    "skipped": _has("skipped-same-family"),
    "guardrail": lambda pair: pair.guardrail,
}


def _worst(pair: ScenarioPair) -> tuple[bool, float, float, str]:
    mean = pair.mean
    breached = (
        pair.guardrail
        and pair.candidate is not None
        and any(g.failures for g in pair.candidate.grades.values())
    )
    errored = mean is None and pair.candidate is not None and bool(pair.candidate.grades)
    return not breached, pair.delta or 0.0, -1 if errored else inf if mean is None else mean, pair.id


ORDERS: dict[str, Callable[[ScenarioPair], tuple[object, ...]]] = {
    "worst first": _worst,
    "best first": lambda pair: (-(pair.delta or 0.0), -(pair.mean or 0.0), pair.id),
    "lowest score": lambda pair: (inf if pair.mean is None else pair.mean, pair.id),
    "name": lambda pair: (pair.id,),
}


@dataclass(frozen=True)
class ScenarioFilter:
    state: str | None = None
    text: str = ""
    """Words that must all match; `is:flaky`, `tag:joins` and `cluster:revenue` narrow by field."""
    cluster: str | None = None
    """The id of any of its scenarios."""
    tag: str | None = None
    criterion: str | None = None
    order: str = "worst first"

    @property
    def narrows(self) -> bool:
        return self != ScenarioFilter(order=self.order)


def select(pairing: Pairing, selection: ScenarioFilter) -> list[ScenarioPair]:
    pairs: Iterable[ScenarioPair] = pairing.pairs
    if selection.cluster is not None:
        held = (c.pairs for c in pairing.clusters if c.holds(selection.cluster))
        pairs = next(held, [])
    if selection.state:
        pairs = filter(STATES[selection.state], pairs)
    if selection.tag is not None:
        pairs = (pair for pair in pairs if selection.tag in pair.tags)
    if selection.criterion is not None:
        pairs = (pair for pair in pairs if selection.criterion in _failed_criteria(pair))
    for word in selection.text.casefold().split():
        pairs = filter(_matcher(word, pairing), pairs)
    return sorted(pairs, key=ORDERS[selection.order])


def next_failure(run: Run, order: Sequence[str], current: str, step: int) -> str | None:
    at = order.index(current)
    others = [*order[at + 1 :], *order[:at]][::step]
    return next(
        (
            name
            for name in others
            if name in run.results and ScenarioPair(run.results[name], None).needs_triage
        ),
        None,
    )


def _matcher(word: str, pairing: Pairing) -> Callable[[ScenarioPair], bool]:
    kind, _, wanted = word.partition(":")
    if kind == "is" and wanted in STATES:
        return STATES[wanted]
    if kind == "tag" and wanted:
        return lambda pair: any(tag.casefold().startswith(wanted) for tag in pair.tags)
    if kind == "cluster" and wanted:
        members = {
            pair.id for c in pairing.clusters if c.name.casefold().startswith(wanted) for pair in c.pairs
        }
        return lambda pair: pair.id in members
    return lambda pair: word in " ".join([pair.id, pair.reason, *pair.tags, *pair.scenario.input]).casefold()


@dataclass
class FailureGroup:
    criterion: str = ""
    trials: int = 0
    baseline_trials: int = 0
    scenarios: list[str] = field(default_factory=list)
    example: str = ""


def group_failures(pairs: Sequence[ScenarioPair]) -> list[FailureGroup]:
    """Each failed or errored trial counts once, under the first criterion that it failed."""
    groups: defaultdict[str, FailureGroup] = defaultdict(FailureGroup)
    before: Counter[str] = Counter()
    for pair in pairs:
        for name, reasons in _failed_criteria(pair).items():
            group = groups[name]
            group.criterion, group.example = name, group.example or reasons[0]
            group.trials += len(reasons)
            group.scenarios.append(pair.id)
        before.update({name: len(reasons) for name, reasons in _failed_criteria(pair, baseline=True).items()})
    for name, group in groups.items():
        group.baseline_trials = before[name]
    return sorted(groups.values(), key=lambda group: (-group.trials, group.criterion))


def _failed_criteria(pair: ScenarioPair, baseline: bool = False) -> dict[str, list[str]]:
    result = pair.baseline if baseline else pair.candidate
    found: dict[str, list[str]] = {}
    for grade in result.grades.values() if result else ():
        if grade.outcome == "errored":
            found.setdefault("(errored)", []).append(grade.error)
        elif grade.outcome != "passed" and (failures := grade.failures):
            found.setdefault(failures[0].name, []).append(failures[0].reason)
        elif grade.outcome == "failed":
            found.setdefault("(score)", []).append(grade.reason)
    return found
