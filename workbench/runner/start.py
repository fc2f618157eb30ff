"""Starting a run, and resuming one."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Protocol

from workbench.errors import WorkbenchError
from workbench.grading.describe import describe_grading
from workbench.grading.judge_choice import choose_judge
from workbench.grading.resources import Resources, open_resources
from workbench.providers.base import has_key
from workbench.records.manifest import NATIVE
from workbench.records.run import Run
from workbench.records.suite import Scenario
from workbench.runner.early import EarlyStop, why_no_early_stop
from workbench.runner.execute import RunningArm, Watcher, execute, jobs_left
from workbench.runner.executor import Executor, Setup, open_executor
from workbench.runner.paired.worktree import arm_at
from workbench.runner.plan import (
    Arm,
    RunRequest,
    choose_scenarios,
    describe_run,
    running_order,
)
from workbench.runner.running_arm import FixtureNotingExecutor
from workbench.runner.unchanged import (
    check_pin_stays_whole,
    resume_notes,
    setup_as_before,
    unchanged_scenarios,
)
from workbench.store.reader import RunReader, load_run
from workbench.store.writer import RunWriter, create_run
from workbench.trial.tools import check_tool_names
from workbench.workspace.fixtures import fixture_states
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


class _Site(Protocol):
    """Where the trials run."""

    concurrency: int

    def has_key(self, variable: str | None) -> bool: ...

    async def bench(self, setup: Setup) -> Executor: ...


class _Here:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self.concurrency = resources.workspace.config.concurrency

    def has_key(self, variable: str | None) -> bool:
        return has_key(variable)

    async def bench(self, setup: Setup) -> Executor:
        return await open_executor(setup, self._resources)


async def _open_site(stack: AsyncExitStack, resources: Resources, dask: str | None) -> _Site:
    if dask is None:
        return _Here(resources)
    try:
        from workbench.runner.dask import open_cluster
    except ModuleNotFoundError:
        raise WorkbenchError(
            "--dask needs the dask extra. In the workbench's clone: pip install '.[dask]'"
        ) from None
    return await stack.enter_async_context(open_cluster(dask, resources.workspace))


async def start_run(
    workspace: Workspace, suite: Suite, request: RunRequest, baseline: Run | None, watcher: Watcher
) -> Run:
    scenarios = choose_scenarios(suite, request)
    trials = request.trials or suite.settings.trials
    name = request.name or request.agent
    tool_notes = check_tool_names(workspace, request.agent, suite)
    arms = {name: Arm(request.agent, workspace, suite)}
    if request.paired_with:
        ref = request.paired_with
        arms[f"{name}@{ref}"] = await arm_at(workspace, ref, request.agent, suite)
    async with AsyncExitStack() as stack:
        resources = await stack.enter_async_context(open_resources(workspace))
        site = await _open_site(stack, resources, request.dask)
        concurrency = request.concurrency or site.concurrency
        choice = choose_judge(
            workspace.config.for_suite(suite.name),
            _families(list(arms.values())),
            baseline.grading.judge if baseline else None,
            site.has_key,
        )
        fixtures = await resources.fixtures(suite, scenarios)
        benches = [
            await site.bench(Setup(arm, suite, scenarios, fixtures, choice.judge)) for arm in arms.values()
        ]
        stored = [suite.stored(scenario, trials) for scenario in scenarios]
        grading = describe_grading(workspace, suite, scenarios, choice)
        lanes: list[RunningArm] = []
        # The baseline's arm is made first, so that the candidate can name it.
        for (run_name, arm), bench in reversed(list(zip(arms.items(), benches, strict=True))):
            manifest = describe_run(run_name, arm, suite, scenarios, fixtures, concurrency)
            if arm.ref is None:
                manifest.notes += tool_notes
            if lanes:
                baseline, manifest.paired_with = lanes[0].stored, lanes[0].stored.id
            manifest.baseline = baseline.id if baseline and arm.ref is None else None
            writer = create_run(workspace.runs, manifest, stored, grading)
            stack.callback(writer.close)
            lanes.insert(0, RunningArm(FixtureNotingExecutor(bench, writer), writer, load_run(writer.folder)))
        clusters = running_order(scenarios, suite.name)
        early = (
            _early_stop(lanes, baseline, clusters, trials, workspace.config.min_coverage)
            if request.stop_early
            else None
        )
        return await execute(lanes, _order(scenarios, clusters), concurrency, watcher, early)


async def resume_run(
    workspace: Workspace,
    folder: Path,
    watcher: Watcher,
    concurrency: int | None = None,
    dask: str | None = None,
) -> Run:
    async with AsyncExitStack() as stack:
        writers = [RunWriter(folder)]
        stack.callback(writers[0].close)
        manifest = writers[0].manifest
        if manifest.source != NATIVE:
            raise WorkbenchError(
                f"{manifest.id} was imported, so there is no agent to resume. Finish it in its tool."
            )
        if manifest.paired_with:
            writers.append(RunWriter(workspace.runs / manifest.paired_with))
            stack.callback(writers[1].close)
        resources = await stack.enter_async_context(open_resources(workspace))
        site = await _open_site(stack, resources, dask)
        suite = load_suite(workspace.suite_folder(manifest.suite))
        lanes = []
        for writer in writers:
            run = load_run(writer.folder)
            scenarios = unchanged_scenarios(run, suite)
            fixtures = await resources.fixtures(suite, scenarios)
            setup = await setup_as_before(workspace, suite, scenarios, fixtures, run, site.has_key)
            _record_resume(writer, setup)
            lane = RunningArm(FixtureNotingExecutor(await site.bench(setup), writer), writer, run)
            order = _order(scenarios, running_order(scenarios, suite.name))
            _record_agent_work(workspace, lane, setup.arm, order)
            lanes.append(lane)
        for writer in writers:
            writer.set_ending(None)
        return await execute(lanes, order, concurrency or manifest.concurrency or site.concurrency, watcher)


def _record_agent_work(workspace: Workspace, lane: RunningArm, arm: Arm, order: Sequence[str]) -> None:
    """For the trials that the agent must run, as against those that lack only a grade."""
    jobs = [job for job in jobs_left([lane], order) if job.finished_trial is None]
    if jobs:
        check_pin_stays_whole(workspace, arm, lane.stored)
    for job in jobs:
        if job.number in lane.stored.results[job.scenario].trials:
            lane.writer.manifest.redone += 1


def _record_resume(writer: RunWriter, setup: Setup) -> None:
    manifest = writer.manifest
    for note in (*setup.arm.notes, *resume_notes(setup, manifest)):
        writer.add_note(note)
    for name, state in fixture_states(setup.arm.tools_from, setup.fixtures).items():
        # A written fixture is whole again, and a baseline's arm may have recorded the candidate's tools.
        if name not in manifest.fixtures or not manifest.fixtures[name].has_same_content(state):
            manifest.fixtures[name] = state


def _families(arms: Sequence[Arm]) -> list[str]:
    """One judge grades both arms, so it must be of neither's family."""
    return (
        sorted({family for arm in arms for family in arm.families})
        if all(arm.families for arm in arms)
        else []
    )


def _order(scenarios: Sequence[Scenario], clusters: list[list[str]]) -> list[str]:
    """Guardrails go first, so that an alarm shows at once and no early stop can skip one."""
    return [*(s.id for s in scenarios if s.guardrail), *(name for cluster in clusters for name in cluster)]


def _early_stop(
    lanes: list[RunningArm], baseline: Run | None, clusters: list[list[str]], trials: int, least: float
) -> EarlyStop | None:
    why_not = why_no_early_stop(lanes[0].stored, baseline, clusters, least)
    if why_not or baseline is None:
        lanes[0].writer.add_note(f"--stop-early was off: {why_not}.")
        return None
    readers = [RunReader(lane.writer.folder) for lane in lanes]
    return EarlyStop(
        readers[0], readers[1] if readers[1:] else baseline, clusters, trials * len(lanes), least
    )
