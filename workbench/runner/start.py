"""Starting a run."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from workbench.compare.few_clusters import cluster_warning
from workbench.grading.describe import describe_grading
from workbench.grading.judge_choice import choose_judge
from workbench.grading.resources import open_resources
from workbench.records.manifest import Grading, Manifest, StoredScenario, StoredUser
from workbench.records.run import Run
from workbench.runner.arm import Arm, ArmPlan
from workbench.runner.describe import describe_run, describe_scenario
from workbench.runner.early import early_stop
from workbench.runner.execute import Watcher, execute
from workbench.runner.executor import Executor
from workbench.runner.machines import open_machines
from workbench.runner.paired.references import check_references
from workbench.runner.paired.worktree import arm_at
from workbench.runner.plan import RunRequest, choose_scenarios
from workbench.runner.running_arm import RunningArm
from workbench.runner.schedule import Schedule, running_order
from workbench.runner.user_as_run import describe_user
from workbench.store.reader import load_run
from workbench.store.writer import create_run
from workbench.trial.tool_choice import check_tool_names
from workbench.trial.user_history import check_histories
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


async def start_run(
    workspace: Workspace, suite: Suite, request: RunRequest, baseline: Run | None, watcher: Watcher
) -> Run:
    """Nothing is stored until every arm is known to be able to run."""
    scenarios = choose_scenarios(suite, request)
    user = describe_user(workspace, suite, scenarios)
    tool_notes = check_tool_names(workspace, request.agent, suite)
    check_histories(workspace, request.agent, suite, scenarios)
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
        if request.paired_with:
            await check_references(resources, plans[1])
        executors = [await machines.executor(plan) for plan in plans]
        trials = request.trials or suite.settings.trials
        new_runs = _NewRuns(
            folder=workspace.runs,
            name=request.name or request.agent,
            concurrency=request.concurrency or machines.concurrency,
            scenarios=[describe_scenario(suite, scenario, trials) for scenario in scenarios],
            grading=describe_grading(workspace, suite, scenarios, choice),
            user=user,
            closing=stack,
        )
        _warn_of_few_clusters(suite, request, new_runs.scenarios, watcher)
        # The baseline's run is made first, so that the candidate's can name it.
        paired = None
        if request.paired_with:
            paired = new_runs.paired_baseline(plans[1], executors[1])
        candidate = new_runs.candidate(plans[0], executors[0], paired or baseline, tool_notes)

        order = running_order(suite, scenarios)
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
    user: StoredUser | None
    closing: AsyncExitStack

    def paired_baseline(self, plan: ArmPlan, executor: Executor) -> RunningArm:
        manifest = describe_run(f"{self.name}@{plan.arm.ref}", plan, self.concurrency, self.user)
        return self._create(manifest, executor)

    def candidate(
        self, plan: ArmPlan, executor: Executor, baseline: RunningArm | Run | None, notes: list[str]
    ) -> RunningArm:
        manifest = describe_run(self.name, plan, self.concurrency, self.user)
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


def _warn_of_few_clusters(
    suite: Suite, request: RunRequest, scenarios: Sequence[StoredScenario], watcher: Watcher
) -> None:
    if request.only and len(scenarios) == 1:
        return  # Whoever asks for one scenario expects no verdict.
    if warning := cluster_warning(scenarios, is_filtered=len(scenarios) < len(suite.scenarios)):
        watcher.on_warning(warning)


def _families(arms: Sequence[Arm]) -> list[str]:
    """One judge grades every arm, so it must be of no arm's family. One unknown family leaves all unknown."""
    if not all(arm.families for arm in arms):
        return []
    return sorted({family for arm in arms for family in arm.families})
