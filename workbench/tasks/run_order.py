"""The list of runs in groups by suite, and the orders that a group can have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf

from workbench.tasks.listing import RunEntry
from workbench.tasks.standing import Standing, Standings
from workbench.triage.natural_order import natural_key

__all__ = ["DEFAULT_ORDER", "ORDERS", "RankedRun", "SuiteGroup", "grouped"]

_MOST_IN_A_TREND = 12


@dataclass(frozen=True)
class RankedRun:
    entry: RunEntry
    standing: Standing | None
    """None until it has been worked out."""

    @property
    def delta(self) -> float | None:
        return self.standing.estimate.delta if self.standing and self.standing.estimate else None

    @property
    def cost(self) -> float | None:
        return self.standing.cost if self.standing else None


def _least_first(value: float | None, sign: int = 1) -> float:
    return inf if value is None else sign * value


DEFAULT_ORDER = "newest"
ORDERS: dict[str, Callable[[list[RankedRun]], list[RankedRun]]] = {
    "newest": lambda runs: runs,
    "best change": lambda runs: sorted(runs, key=lambda run: _least_first(run.delta, -1)),
    "worst change": lambda runs: sorted(runs, key=lambda run: _least_first(run.delta)),
    "highest mean": lambda runs: sorted(runs, key=lambda run: _least_first(run.entry.run.summary.mean, -1)),
    "cheapest": lambda runs: sorted(runs, key=lambda run: _least_first(run.cost)),
    "name": lambda runs: sorted(runs, key=lambda run: natural_key(run.entry.run.manifest.name)),
}


@dataclass(frozen=True)
class SuiteGroup:
    suite: str | None
    runs: list[RankedRun]
    trend: list[float]
    """The means of its latest whole runs that can be compared, oldest first."""


def grouped(entries: Sequence[RunEntry], standings: Standings, order: str) -> list[SuiteGroup]:
    """The entries come newest first, and so the suite with the newest run does."""
    by_suite: dict[str | None, list[RankedRun]] = {}
    for entry in entries:
        by_suite.setdefault(entry.suite_name, []).append(RankedRun(entry, standings.of(entry)))
    return [SuiteGroup(suite, ORDERS[order](runs), _trend(runs)) for suite, runs in by_suite.items()]


def _trend(newest_first: list[RankedRun]) -> list[float]:
    """Only a pin, and runs that the gate let through against it, are known to have means on one scale."""
    compared = [run for run in newest_first if run.delta is not None and run.entry.baseline]
    if not compared or compared[0].entry.baseline is None:
        return []
    baseline = compared[0].entry.baseline.id
    means = []
    for run in newest_first:
        is_against_it = run.delta is not None and run.entry.baseline and run.entry.baseline.id == baseline
        mean = run.entry.run.summary.mean
        if mean is not None and (is_against_it or run.entry.run.id == baseline):
            means.append(mean)
    return means[:_MOST_IN_A_TREND][::-1]
