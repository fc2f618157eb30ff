"""The room that a command's jobs share: how many run at once, and what they may cost in all."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from workbench.errors import WorkbenchError
from workbench.records.trial import Grade, Trial

_UNKNOWN_BEFORE_STOPPING = 3


class CostCapReached(Exception):
    """No job is under way, and another would pass the cap."""


class CostCap:
    """Admits a job only if it and those under way are expected to fit, so that no paid work is cut off."""

    def __init__(self, dollars: float) -> None:
        self.dollars = dollars
        self._known_total = 0.0
        self._known_jobs = 0
        self._apart = 0.0
        self._partly_known: list[float] = []
        self._unpriced: Counter[str] = Counter()
        self._under_way = 0
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def admitted(self) -> AsyncIterator[None]:
        async with self._changed:
            await self._changed.wait_for(lambda: not self._under_way or self._has_room())
            self._check_costs_are_known()
            if not self._has_room():
                raise CostCapReached(f"{self.dollars:g}")
            self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1
            async with self._changed:
                self._changed.notify_all()

    def count(self, trial: Trial | None, grade: Grade) -> None:
        """`trial` is None for a job that only graded."""
        costs = {"judge": grade.judge_cost}
        if trial:
            costs |= {"agent": trial.cost, "simulated user": trial.user_cost}
        total = sum(cost for cost in costs.values() if cost)
        unknown = [payer for payer, cost in costs.items() if cost is None]
        if trial is None or trial.status == "errored":
            self._apart += total  # It says nothing of what a whole trial costs.
        elif unknown:
            self._partly_known.append(total)
        else:
            self._known_total += total
            self._known_jobs += 1
        if trial is None or trial.status != "errored":
            self._unpriced.update(unknown)

    def _has_room(self) -> bool:
        """Until one whole cost is known, jobs run one at a time. An unknown cost counts as a usual one."""
        usual = self._known_total / self._known_jobs if self._known_jobs else 0.0
        spent = self._known_total + self._apart + sum(max(part, usual) for part in self._partly_known)
        if not self._known_jobs:
            return not self._under_way and spent < self.dollars
        return spent + usual * (self._under_way + 1) <= self.dollars * (1 + 1e-9)

    def _check_costs_are_known(self) -> None:
        for payer, jobs in self._unpriced.items():
            if jobs >= _UNKNOWN_BEFORE_STOPPING and jobs > self._known_jobs:
                raise WorkbenchError(
                    f"what the {payer} costs is unknown, so --max-cost cannot hold. Give it a price in "
                    "workbench.toml, have its usage recorded or reported, or leave the flag out"
                )


class Slots:
    """Jobs get a slot in the order in which they ask, so the runs that share these are interleaved."""

    def __init__(self, concurrency: int, max_cost: float | None = None) -> None:
        self.concurrency = concurrency
        self.cap = CostCap(max_cost) if max_cost else None
        self._free = asyncio.Semaphore(concurrency)

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        async with self._free:
            if self.cap is None:
                yield
                return
            async with self.cap.admitted():
                yield
