"""Trials on an existing dask.distributed cluster. Results come back to the one writer here."""

import asyncio
import logging
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import distributed

from workbench.errors import WorkbenchError
from workbench.grading.resources import Resources
from workbench.providers.base import has_key
from workbench.records.trace import Trace
from workbench.records.trial import Grade, Trial
from workbench.runner.executor import Executor, Setup, open_executor
from workbench.runner.shipment import Shipment, pack
from workbench.trial.lifecycle import Attempt
from workbench.workspace.root import Workspace

_CONNECT_SECONDS = 10


class _BenchPlugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """Reaches every worker, also those that join later, and opens its bench on first use."""

    def __init__(self, shipment: Shipment) -> None:
        self._shipment = shipment

    def setup(self, worker: Any) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="workbench-", dir=worker.local_directory))
        self._resources: Resources | None = None
        self._bench: Executor | None = None
        self._opening = asyncio.Lock()

    async def bench(self) -> Executor:
        async with self._opening:
            if self._bench is None:
                setup = await asyncio.to_thread(self._shipment.unpack, self._folder)
                self._resources = self._resources or Resources(setup.arm.home)
                with self._resources.keys.blanking_errors():
                    self._bench = await open_executor(setup, self._resources)
            return self._bench

    async def teardown(self, worker: Any) -> None:
        if self._resources:
            await self._resources.aclose()
        shutil.rmtree(self._folder, ignore_errors=True)


async def _attempt(plugin: str, scenario: str, number: int) -> tuple[Attempt, set[str]]:
    bench: Executor = await distributed.get_worker().plugins[plugin].bench()
    return await bench.attempt(scenario, number), set(bench.written_fixtures)


async def _grade(plugin: str, trial: Trial, trace: Trace) -> tuple[Grade, set[str]]:
    bench: Executor = await distributed.get_worker().plugins[plugin].bench()
    return await bench.grade(trial, trace), set(bench.written_fixtures)


async def _open(plugin: str) -> None:
    await distributed.get_worker().plugins[plugin].bench()


def _keys_present(variables: list[str]) -> list[str]:
    return [variable for variable in variables if has_key(variable)]


class DaskCluster:
    def __init__(self, client: Any, workspace: Workspace, keys: set[str], concurrency: int) -> None:
        self._client, self._workspace, self._keys = client, workspace, keys
        self.concurrency = concurrency
        self.written_fixtures: set[str] = set()
        self.plugin = f"workbench-{uuid4().hex}"

    def has_key(self, variable: str | None) -> bool:
        return variable is None or variable in self._keys

    async def bench(self, setup: Setup) -> Executor:
        if setup.arm.ref:
            raise WorkbenchError("--paired-with times both arms on one machine, so it cannot go with --dask.")
        await self._client.register_plugin(_BenchPlugin(pack(setup)), name=self.plugin)
        await self._submit(_open)
        return self

    async def attempt(self, scenario: str, number: int) -> Attempt:
        try:
            attempt: Attempt = await self._work(_attempt, scenario, number)
        except distributed.KilledWorker:
            trial = Trial(scenario, number, "errored", "each worker that took this trial died")
            return Attempt(trial, Trace(scenario, number, []))
        return attempt

    async def grade(self, trial: Trial, trace: Trace) -> Grade:
        grade: Grade = await self._work(_grade, trial, trace)
        return grade

    async def _work(self, task: Callable[..., Awaitable[Any]], *arguments: Any) -> Any:
        """Each worker watches its own copy of the fixtures, and sends what it saw with each result."""
        result, written = await self._submit(task, *arguments)
        self.written_fixtures |= written
        return result

    async def _submit(self, task: Callable[..., Awaitable[Any]], *arguments: Any) -> Any:
        try:
            # Not pure, or equal trials would share one task.
            return await self._client.submit(task, self.plugin, *arguments, pure=False)
        except (distributed.CancelledError, distributed.client.ClosedClientError):
            raise WorkbenchError("the Dask scheduler went away") from None


@asynccontextmanager
async def open_cluster(address: str, workspace: Workspace) -> AsyncIterator[DaskCluster]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = await distributed.Client(
            address, asynchronous=True, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise WorkbenchError(
            f"--dask {address}: no scheduler answers there ({error}). Check the address."
        ) from None
    try:
        threads = sum((await client.nthreads()).values())
        if not threads:
            raise WorkbenchError(
                f"--dask {address}: the cluster has no workers. Start one: dask worker {address}"
            )
        variables = [p.api_key_env for p in workspace.config.providers.values() if p.api_key_env]
        try:
            present = await client.run(_keys_present, variables)
        except ImportError:
            raise WorkbenchError(
                f"--dask {address}: a worker lacks eval-workbench. Install it on each."
            ) from None
        # Twice the threads, so that no worker idles while a result travels.
        cluster = DaskCluster(client, workspace, set(variables).intersection(*present.values()), 2 * threads)
        try:
            yield cluster
        finally:
            with suppress(Exception):  # The scheduler may be gone, or never have had the plugin.
                await asyncio.wait_for(client.unregister_worker_plugin(cluster.plugin), 2)
    finally:
        await client.close()
