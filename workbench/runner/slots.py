"""The room that a command's jobs share: how many run at once, and what they may cost in all."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from workbench.errors import WorkbenchError
from workbench.records.trial import Grade, Trial

_UNKNOWN_BEFORE_STOPPING = 3


class CostCapReached(Exception):
    """No job is under way, and another would pass the cap."""


@dataclass
class _Spending:
    """One arm's. Arms are kept apart, since one may cost a hundred times what another does."""

    under_way: int = 0
    known_jobs: int = 0
    known_total: float = 0.0
    apart: float = 0.0
    """What was spent on jobs that say nothing of what a whole trial costs."""
    partly_known: list[float] = field(default_factory=list)
    unpriced: Counter[str] = field(default_factory=Counter)

    @property
    def usual(self) -> float:
        return self.known_total / self.known_jobs if self.known_jobs else 0.0

    @property
    def committed(self) -> float:
        """An unknown cost, and that of a job under way, counts as a usual one."""
        estimated = sum(max(part, self.usual) for part in self.partly_known) + self.under_way * self.usual
        return self.known_total + self.apart + estimated

    def count(self, trial: Trial | None, grade: Grade) -> None:
        costs = {"judge": grade.judge_cost}
        if trial:
            costs |= {"agent": trial.cost, "simulated user": trial.user_cost}
        total = sum(cost for cost in costs.values() if cost)
        unknown = [payer for payer, cost in costs.items() if cost is None]
        if trial is None or trial.status == "errored":
            self.apart += total
        elif not unknown:
            self.known_total += total
            self.known_jobs += 1
        else:
            self.partly_known.append(total)
            # An agent that crashed reports no usage, and a price would not mend that.
            if trial.status == "completed" or trial.calls:
                self.unpriced.update(unknown)

    def check_costs_are_known(self) -> None:
        for payer, jobs in self.unpriced.items():
            if jobs >= _UNKNOWN_BEFORE_STOPPING and jobs > self.known_jobs:
                raise WorkbenchError(
                    f"what the {payer} costs is unknown, so --max-cost cannot hold. Give it a price in "
                    "workbench.toml, have its usage recorded or reported, or leave the flag out"
                )


class CostCap:
    """Admits a job only if it and those under way are expected to fit, so that no paid work is cut off."""

    def __init__(self, dollars: float) -> None:
        self._dollars = dollars
        self._by_run: defaultdict[str, _Spending] = defaultdict(_Spending)
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def admitted(self, run_id: str) -> AsyncIterator[None]:
        spending = self._by_run[run_id]
        async with self._changed:
            await self._changed.wait_for(lambda: self._is_idle() or self._has_room(spending))
            spending.check_costs_are_known()
            if not self._has_room(spending):
                raise CostCapReached(f"{self._dollars:g}")
            spending.under_way += 1
        try:
            yield
        finally:
            spending.under_way -= 1
            async with self._changed:
                self._changed.notify_all()

    def count(self, run_id: str, trial: Trial | None, grade: Grade) -> None:
        """`trial` is None for a job that only graded."""
        self._by_run[run_id].count(trial, grade)

    def _is_idle(self) -> bool:
        return not any(spending.under_way for spending in self._by_run.values())

    def _has_room(self, spending: _Spending) -> bool:
        # The average of a few trials is trusted for no more than as many again.
        if spending.under_way >= max(1, spending.known_jobs):
            return False
        committed = sum(each.committed for each in self._by_run.values())
        return committed + spending.usual <= self._dollars * (1 + 1e-9)


class Slots:
    """Jobs get a slot in the order in which they ask, so the runs that share these are interleaved."""

    def __init__(self, concurrency: int, max_cost: float | None = None) -> None:
        self.concurrency = concurrency
        self.cap = CostCap(max_cost) if max_cost else None
        self._free = asyncio.Semaphore(concurrency)

    @asynccontextmanager
    async def taken(self, run_id: str) -> AsyncIterator[None]:
        async with self._free:
            if self.cap is None:
                yield
                return
            async with self.cap.admitted(run_id):
                yield
