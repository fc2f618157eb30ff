"""Starting a run for each candidate."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from workbench.compare.few_clusters import cluster_warning
from workbench.compare.options import CompareOptions
from workbench.grading.describe import describe_grading
from workbench.grading.judge_choice import JudgeChoice, choose_judge
from workbench.grading.resources import open_resources
from workbench.records.manifest import Grading, Manifest, Question, StoredScenario, StoredUser
from workbench.records.run import Run
from workbench.runner.arm import Arm, ArmPlan
from workbench.runner.describe import describe_run, planned_scenarios
from workbench.runner.execute import Watcher, execute
from workbench.runner.executor import Executor
from workbench.runner.machines import Machines, open_machines
from workbench.runner.paired.references import check_references
from workbench.runner.paired.worktree import arm_at
from workbench.runner.plan import RunRequest, choose_scenarios
from workbench.runner.running_arm import RunningArm
from workbench.runner.schedule import running_order
from workbench.runner.slots import Slots
from workbench.runner.stopping import new_schedule
from workbench.runner.user_as_run import describe_user
from workbench.store.reader import load_run
from workbench.store.writer import create_run
from workbench.trial.tool_choice import check_tool_names
from workbench.trial.user_history import check_histories
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


@dataclass(frozen=True)
class StoredBaseline:
    run: Run
    is_pin: bool


async def start_runs(
    workspace: Workspace,
    suite: Suite,
    requests: Sequence[RunRequest],
    baseline: StoredBaseline | None,
    options: CompareOptions,
    watcher: Watcher,
) -> list[Run]:
    """The requests differ only in agent, model and name. Nothing is stored until every arm can run."""
    request = requests[0]
    scenarios = choose_scenarios(suite, request)
    user = describe_user(workspace, suite, scenarios)
    tool_notes = [check_tool_names(workspace, each.agent, suite) for each in requests]
    for each in requests:
        check_histories(workspace, each.agent, suite, scenarios)
    arms = [Arm.of(each.agent, workspace, suite, each.model) for each in requests]
    if request.paired_with:
        arms.append(await arm_at(workspace, request.paired_with, request.agent, suite))
    pinned = baseline.run if baseline else None
    async with AsyncExitStack() as stack:
        resources = await stack.enter_async_context(open_resources(workspace))
        machines = await stack.enter_async_context(open_machines(resources, request.dask))
        choices = _choose_judges(workspace, suite, arms, pinned, machines)
        fixtures = await resources.fixtures(suite, scenarios)
        plans = [
            ArmPlan(arm=arm, suite=suite, scenarios=scenarios, fixtures=fixtures, judge=choice.judge)
            for arm, choice in zip(arms, choices, strict=True)
        ]
        if request.paired_with:
            await check_references(resources, plans[-1])
        prepared = []
        for plan, choice in zip(plans, choices, strict=True):
            executor = await machines.executor(plan)
            prepared.append(_Prepared(plan, executor, describe_grading(workspace, suite, scenarios, choice)))
        new_runs = _NewRuns(
            folder=workspace.runs,
            concurrency=request.concurrency or machines.concurrency,
            scenarios=planned_scenarios(suite, scenarios, request),
            user=user,
            question=options.question(workspace.config),
            closing=stack,
        )
        if options.scope != "suite":
            _warn_of_few_clusters(suite, request, new_runs.scenarios, watcher)
        # The baseline's run is made first, so that the candidate's can name it.
        paired = None
        if request.paired_with:
            paired = new_runs.paired_baseline(request, prepared.pop())
        order = running_order(suite, scenarios)
        schedules = []
        for each, ready, notes in zip(requests, prepared, tool_notes, strict=True):
            candidate = new_runs.candidate(each, ready, paired or baseline, notes)
            running = [candidate, paired] if paired else [candidate]
            schedules.append(
                new_schedule(
                    running, order, pinned, options, stop_early=each.stop_early, candidates=len(requests)
                )
            )
        return await execute(schedules, Slots(new_runs.concurrency, request.max_cost), watcher)


def _choose_judges(
    workspace: Workspace, suite: Suite, arms: Sequence[Arm], baseline: Run | None, machines: Machines
) -> list[JudgeChoice]:
    """Each takes a stored baseline's judge if it may. Arms that have none share a judge."""
    config = workspace.config.for_suite(suite.name)
    if baseline:
        return [choose_judge(config, arm.families, baseline.grading.judge, machines.has_key) for arm in arms]
    return [choose_judge(config, _families(arms), None, machines.has_key)] * len(arms)


@dataclass(frozen=True)
class _Prepared:
    """An arm that is known to be able to run."""

    plan: ArmPlan
    executor: Executor
    grading: Grading


@dataclass(frozen=True, kw_only=True)
class _NewRuns:
    """Stores an empty run for each arm. Its fields are what the arms have in common."""

    folder: Path
    concurrency: int
    scenarios: list[StoredScenario]
    user: StoredUser | None
    question: Question | None
    closing: AsyncExitStack

    def paired_baseline(self, request: RunRequest, prepared: _Prepared) -> RunningArm:
        name = f"{request.run_name}@{prepared.plan.arm.ref}"
        return self._create(describe_run(name, prepared.plan, self.concurrency, self.user), prepared)

    def candidate(
        self,
        request: RunRequest,
        prepared: _Prepared,
        baseline: RunningArm | StoredBaseline | None,
        notes: list[str],
    ) -> RunningArm:
        manifest = describe_run(request.run_name, prepared.plan, self.concurrency, self.user)
        manifest.notes += notes
        manifest.question = self.question
        manifest.until_decided = request.until_decided
        if isinstance(baseline, RunningArm):
            manifest.paired_with = baseline.stored.id
            manifest.baseline = baseline.stored.id
        elif baseline:
            manifest.baseline = baseline.run.id
            manifest.baseline_was_pin = baseline.is_pin
        return self._create(manifest, prepared)

    def _create(self, manifest: Manifest, prepared: _Prepared) -> RunningArm:
        writer = create_run(self.folder, manifest, self.scenarios, prepared.grading)
        self.closing.callback(writer.close)
        return RunningArm(prepared.executor, writer, load_run(writer.folder))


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
