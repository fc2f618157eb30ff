"""Resuming a run: doing its missing and errored trials, and those of the arm that it is paired with."""

from contextlib import AsyncExitStack, closing
from dataclasses import replace
from pathlib import Path

from workbench.compare.options import CompareOptions
from workbench.errors import WorkbenchError
from workbench.grading.resources import open_resources
from workbench.records.manifest import NATIVE
from workbench.records.run import Run
from workbench.runner.arm import Arm, ArmPlan
from workbench.runner.execute import Watcher, execute
from workbench.runner.machines import open_machines
from workbench.runner.running_arm import RunningArm
from workbench.runner.schedule import RunningOrder, jobs_left, running_order
from workbench.runner.slots import Slots
from workbench.runner.stopping import resumed_schedule
from workbench.runner.unchanged import (
    check_pin_stays_whole,
    plan_as_before,
    resume_notes,
    unchanged_scenarios,
)
from workbench.store.reader import load_run
from workbench.store.writer import RunWriter
from workbench.workspace.fixtures import fixture_states
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace


async def resume_run(
    workspace: Workspace,
    folder: Path,
    watcher: Watcher,
    baseline: Run | None,
    options: CompareOptions,
    *,
    concurrency: int | None = None,
    dask: str | None = None,
    max_cost: float | None = None,
) -> Run:
    """Only a run that may still stop by itself needs its stored `baseline`."""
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
            order = running_order(suite, scenarios)  # Paired arms have the same scenarios.
            _record_agent_work(workspace, running, plan.arm, order)
            arms.append(running)
        is_open = _is_open(arms, order)
        # Nothing is saved before this, so a refused resume leaves both runs as they were.
        if is_open and manifest.rounds:
            manifest.rounds = replace(manifest.rounds, run=None, saved=0, interval=[])
        for writer in writers:
            writer.set_ending(None)
        if is_open and manifest.rounds:
            arms = [_with_every_round(arm, manifest.rounds.planned) for arm in arms]
        schedule = resumed_schedule(arms, order, baseline, options, is_open=is_open)
        slots = Slots(concurrency or manifest.concurrency or machines.concurrency, max_cost)
        [resumed] = await execute([schedule], slots, watcher)
        return resumed


def _is_open(arms: list[RunningArm], order: RunningOrder) -> bool:
    """Whether it has yet to decide when to stop. Redone trials can unsettle a stop after a round."""
    run = arms[0].stored
    if run.manifest.rounds:
        return run.manifest.rounds.run is None or any(jobs_left(arms, order))
    return run.manifest.ending is None or run.manifest.ending.state == "stopped"


def _with_every_round(arm: RunningArm, planned: int) -> RunningArm:
    arm.writer.plan_trials(planned)
    return replace(arm, stored=load_run(arm.writer.folder))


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
    if not (workspace.runs / manifest.paired_with).is_dir():
        raise WorkbenchError(
            f"{manifest.id} ran beside {manifest.paired_with}, which is gone. "
            "Restore that, or start a new run."
        )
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
