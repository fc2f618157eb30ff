"""Where a run's trials run: on this machine, or on a Dask cluster."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from workbench.errors import WorkbenchError
from workbench.grading.resources import Resources
from workbench.providers.base import has_key
from workbench.runner.arm import ArmPlan
from workbench.runner.executor import Executor, open_executor


class Machines(Protocol):
    """The machines that run and grade trials, with the keys that they hold."""

    concurrency: int
    """How many trials they take at once, unless the run says otherwise."""

    def has_key(self, variable: str | None) -> bool: ...

    async def executor(self, plan: ArmPlan) -> Executor: ...


class ThisMachine:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self.concurrency = resources.workspace.config.concurrency

    def has_key(self, variable: str | None) -> bool:
        return has_key(variable)

    async def executor(self, plan: ArmPlan) -> Executor:
        return await open_executor(plan, self._resources)


@asynccontextmanager
async def open_machines(resources: Resources, dask: str | None) -> AsyncIterator[Machines]:
    """`dask` is the address of a cluster's scheduler."""
    if dask is None:
        yield ThisMachine(resources)
        return
    try:
        from workbench.runner.dask import open_cluster
    except ModuleNotFoundError:
        raise WorkbenchError(
            "--dask needs the dask extra. In the workbench's clone: pip install '.[dask]'"
        ) from None
    async with open_cluster(dask, resources.workspace) as cluster:
        yield cluster
