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
from workbench.runner.arm import ArmPlan
from workbench.runner.executor import Executor, open_executor
from workbench.runner.shipment import Shipment, pack
from workbench.trial.lifecycle import Attempt
from workbench.workspace.root import Workspace

_CONNECT_SECONDS = 10


class _ExecutorPlugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """Reaches every worker, also those that join later, and opens its executor on first use."""

    def __init__(self, shipment: Shipment) -> None:
        self._shipment = shipment

    def setup(self, worker: Any) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="workbench-", dir=worker.local_directory))
        self._resources: Resources | None = None
        self._executor: Executor | None = None
        self._opening = asyncio.Lock()
        self._trials: set[asyncio.Task[Attempt]] = set()

    async def executor(self) -> Executor:
        async with self._opening:
            if self._executor is None:
                plan = await asyncio.to_thread(self._shipment.unpack, self._folder)
                self._resources = self._resources or Resources(plan.arm.workspace)
                with self._resources.keys.blanking_errors():
                    self._executor = await open_executor(plan, self._resources)
            return self._executor

    async def attempt(self, scenario: str, number: int) -> tuple[Attempt, set[str]]:
        executor = await self.executor()
        trial = asyncio.create_task(executor.attempt(scenario, number))
        self._trials.add(trial)
        trial.add_done_callback(self._trials.discard)
        await asyncio.wait([trial])
        if trial.cancelled():
            raise distributed.Reschedule  # If it is only this worker that closes, another takes the trial.
        return trial.result(), set(executor.written_fixtures)

    async def teardown(self, worker: Any) -> None:
        # Dask lets a cancelled task run on. Its teardown needs the processes that are about to be closed.
        for trial in self._trials:
            trial.cancel()
        await asyncio.gather(*self._trials, return_exceptions=True)
        if self._resources:
            await self._resources.aclose()
        shutil.rmtree(self._folder, ignore_errors=True)


async def _executor_here(plugin: str) -> Executor:
    executor: Executor = await distributed.get_worker().plugins[plugin].executor()
    return executor


async def _attempt(plugin: str, scenario: str, number: int) -> tuple[Attempt, set[str]]:
    here: _ExecutorPlugin = distributed.get_worker().plugins[plugin]
    return await here.attempt(scenario, number)


async def _grade(plugin: str, trial: Trial, trace: Trace) -> tuple[Grade, set[str]]:
    executor = await _executor_here(plugin)
    grade = await executor.grade(trial, trace)
    return grade, set(executor.written_fixtures)


async def _open(plugin: str) -> None:
    """Returns nothing, since an executor cannot be sent back."""
    await _executor_here(plugin)


def _keys_present(variables: list[str]) -> list[str]:
    return [variable for variable in variables if has_key(variable)]


class DaskCluster:
    """A cluster's workers."""

    def __init__(self, client: Any, keys: set[str], concurrency: int) -> None:
        self._client = client
        self._keys = keys
        self.concurrency = concurrency
        self.plugins: list[str] = []

    def has_key(self, variable: str | None) -> bool:
        return variable is None or variable in self._keys

    async def executor(self, plan: ArmPlan) -> Executor:
        if plan.arm.ref:
            raise WorkbenchError("--paired-with times both arms on one machine, so it cannot go with --dask.")
        plugin = f"workbench-{uuid4().hex}"
        self.plugins.append(plugin)
        await self._client.register_plugin(_ExecutorPlugin(pack(plan)), name=plugin)
        executor = _ClusterExecutor(self._client, plugin)
        await executor.open()
        return executor


class _ClusterExecutor:
    """One arm's executor, which sends each piece of work to that arm's plugin on some worker."""

    def __init__(self, client: Any, plugin: str) -> None:
        self._client = client
        self._plugin = plugin
        self.written_fixtures: set[str] = set()

    async def open(self) -> None:
        await self._submit(_open)

    async def attempt(self, scenario: str, number: int) -> Attempt:
        try:
            attempt: Attempt = await self._work(_attempt, scenario, number)
        except distributed.KilledWorker:
            attempt = Attempt.blank(scenario, number)
            attempt.set_errored("each worker that took this trial died")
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
            return await self._client.submit(task, self._plugin, *arguments, pure=False)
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
        keys = await _keys_on_every_worker(client, address, workspace)
        # Twice the threads, so that no worker idles while a result travels.
        cluster = DaskCluster(client, keys, concurrency=2 * threads)
        try:
            yield cluster
        finally:
            with suppress(Exception):  # The scheduler may be gone, or never have had the plugin.
                removals = [client.unregister_worker_plugin(plugin) for plugin in cluster.plugins]
                await asyncio.wait_for(asyncio.gather(*removals, return_exceptions=True), 2)
    finally:
        await client.close()


async def _keys_on_every_worker(client: Any, address: str, workspace: Workspace) -> set[str]:
    providers = workspace.config.providers.values()
    variables = [provider.api_key_env for provider in providers if provider.api_key_env]
    try:
        by_worker = await client.run(_keys_present, variables)
    except ImportError:
        raise WorkbenchError(
            f"--dask {address}: a worker lacks eval-workbench. Install it on each."
        ) from None
    return set(variables).intersection(*by_worker.values())
