"""Starting a run, and resuming one."""

from collections.abc import Sequence
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.grading.describe import describe_grading
from workbench.grading.judge_choice import choose_judge
from workbench.grading.resources import open_resources
from workbench.records.manifest import NATIVE, Grading, Manifest, StoredScenario
from workbench.records.run import Run
from workbench.runner.arm import Arm, ArmPlan
from workbench.runner.describe import describe_run
from workbench.runner.early import early_stop
from workbench.runner.execute import Watcher, execute
from workbench.runner.executor import Executor
from workbench.runner.machines import open_machines
from workbench.runner.paired.worktree import arm_at
from workbench.runner.plan import RunRequest, choose_scenarios
from workbench.runner.running_arm import RunningArm
from workbench.runner.schedule import RunningOrder, Schedule, jobs_left, running_order
from workbench.runner.unchanged import (
    check_pin_stays_whole,
    plan_as_before,
    resume_notes,
    unchanged_scenarios,
)
from workbench.store.reader import load_run
from workbench.store.writer import RunWriter, create_run
from workbench.trial.tool_choice import check_tool_names
from workbench.workspace.fixtures import fixture_states
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


async def start_run(
    workspace: Workspace, suite: Suite, request: RunRequest, baseline: Run | None, watcher: Watcher
) -> Run:
    """Nothing is stored until every arm is known to be able to run."""
    scenarios = choose_scenarios(suite, request)
    tool_notes = check_tool_names(workspace, request.agent, suite)
    arms = [Arm(request.agent, workspace, suite)]
    if request.paired_with:
        arms.append(await arm_at(workspace, request.paired_with, request.agent, suite))
    async with AsyncExitStack() as stack:
        resources = await stack.enter_async_context(open_resources(workspace))
        machines = await stack.enter_async_context(open_machines(resources, request.dask))
        choice = choose_judge(
            workspace.config.for_suite(suite.name),
            _families(arms),
            baseline.grading.judge if baseline else None,
            machines.has_key,
        )
        fixtures = await resources.fixtures(suite, scenarios)
        plans = [
            ArmPlan(arm=arm, suite=suite, scenarios=scenarios, fixtures=fixtures, judge=choice.judge)
            for arm in arms
        ]
        executors = [await machines.executor(plan) for plan in plans]
        trials = request.trials or suite.settings.trials
        new_runs = _NewRuns(
            folder=workspace.runs,
            name=request.name or request.agent,
            concurrency=request.concurrency or machines.concurrency,
            scenarios=[suite.stored(scenario, trials) for scenario in scenarios],
            grading=describe_grading(workspace, suite, scenarios, choice),
            closing=stack,
        )
        # The baseline's run is made first, so that the candidate's can name it.
        paired = None
        if request.paired_with:
            paired = new_runs.paired_baseline(plans[1], executors[1])
        candidate = new_runs.candidate(plans[0], executors[0], paired or baseline, tool_notes)

        order = running_order(scenarios, suite.name)
        stop_rule = None
        if request.stop_early:
            stop_rule = early_stop(
                candidate, paired or baseline, order, trials, workspace.config.min_coverage
            )
        running = [candidate, paired] if paired else [candidate]
        runs = await execute(Schedule(running, order, stop_rule), new_runs.concurrency, watcher)
        return runs[0]


@dataclass(frozen=True, kw_only=True)
class _NewRuns:
    """Stores an empty run for each arm. Its fields are what the arms have in common."""

    folder: Path
    name: str
    concurrency: int
    scenarios: list[StoredScenario]
    grading: Grading
    closing: AsyncExitStack

    def paired_baseline(self, plan: ArmPlan, executor: Executor) -> RunningArm:
        manifest = describe_run(f"{self.name}@{plan.arm.ref}", plan, self.concurrency)
        return self._create(manifest, executor)

    def candidate(
        self, plan: ArmPlan, executor: Executor, baseline: RunningArm | Run | None, notes: list[str]
    ) -> RunningArm:
        manifest = describe_run(self.name, plan, self.concurrency)
        manifest.notes += notes
        if isinstance(baseline, RunningArm):
            manifest.paired_with = baseline.stored.id
            manifest.baseline = baseline.stored.id
        elif baseline:
            manifest.baseline = baseline.id
        return self._create(manifest, executor)

    def _create(self, manifest: Manifest, executor: Executor) -> RunningArm:
        writer = create_run(self.folder, manifest, self.scenarios, self.grading)
        self.closing.callback(writer.close)
        return RunningArm(executor, writer, load_run(writer.folder))


def _families(arms: Sequence[Arm]) -> list[str]:
    """One judge grades every arm, so it must be of no arm's family. One unknown family leaves all unknown."""
    if not all(arm.families for arm in arms):
        return []
    return sorted({family for arm in arms for family in arm.families})


async def resume_run(
    workspace: Workspace,
    folder: Path,
    watcher: Watcher,
    concurrency: int | None = None,
    dask: str | None = None,
) -> Run:
    async with AsyncExitStack() as stack:
        writers = _open_writers(workspace, folder, stack)
        manifest = writers[0].manifest
        resources = await stack.enter_async_context(open_resources(workspace))
        machines = await stack.enter_async_context(open_machines(resources, dask))
        suite = load_suite(workspace.suite_folder(manifest.suite))
        arms = []
        for writer in writers:
            run = load_run(writer.folder)
            scenarios = unchanged_scenarios(run, suite)
            fixtures = await resources.fixtures(suite, scenarios)
            plan = await plan_as_before(workspace, suite, scenarios, fixtures, run, machines.has_key)
            _record_changes(writer, plan)
            running = RunningArm(await machines.executor(plan), writer, run)
            order = running_order(scenarios, suite.name)  # Paired arms have the same scenarios.
            _record_agent_work(workspace, running, plan.arm, order)
            arms.append(running)
        # No manifest is saved before this, so a refused resume leaves both runs as they were.
        for writer in writers:
            writer.set_ending(None)
        concurrency = concurrency or manifest.concurrency or machines.concurrency
        runs = await execute(Schedule(arms, order), concurrency, watcher)
        return runs[0]


def _open_writers(workspace: Workspace, folder: Path, stack: AsyncExitStack) -> list[RunWriter]:
    """The run's own writer, and then its paired baseline's."""
    own = stack.enter_context(closing(RunWriter(folder)))
    manifest = own.manifest
    if manifest.source != NATIVE:
        raise WorkbenchError(
            f"{manifest.id} was imported, so there is no agent to resume. Finish it in its tool."
        )
    if not manifest.paired_with:
        return [own]
    paired = stack.enter_context(closing(RunWriter(workspace.runs / manifest.paired_with)))
    return [own, paired]


def _record_changes(writer: RunWriter, plan: ArmPlan) -> None:
    manifest = writer.manifest
    for note in [*plan.arm.notes, *resume_notes(plan, manifest)]:
        writer.add_note(note)
    for name, state in fixture_states(plan.arm.tools_from, plan.fixtures).items():
        # A written fixture is whole again, and a baseline's arm may have recorded the candidate's tools.
        if name not in manifest.fixtures or not manifest.fixtures[name].has_same_content(state):
            manifest.fixtures[name] = state


def _record_agent_work(workspace: Workspace, running: RunningArm, arm: Arm, order: RunningOrder) -> None:
    """For the trials that the agent must run, as against those that lack only a grade."""
    jobs = [job for job in jobs_left([running], order) if job.finished_trial is None]
    if jobs:
        check_pin_stays_whole(workspace, arm, running.stored)
    for job in jobs:
        if job.number in running.stored.results[job.scenario].trials:
            running.writer.manifest.redone += 1
