"""Regrading a stored run: choosing its suite and its judge, and storing the new grades beside the old."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.errors import WorkbenchError, listed
from workbench.grading.grade_again import gradable, grade_again
from workbench.grading.judge_choice import JudgeChoice, choose_judge, recorded_families, require_judge
from workbench.grading.own_suite import own_suite
from workbench.grading.resources import open_resources
from workbench.providers.families import families
from workbench.records.manifest import Grading
from workbench.records.run import Run, covers
from workbench.store import layout
from workbench.store.home import choose_suite, chosen_suite
from workbench.store.pins import may_be_pinned, move_pin
from workbench.store.reader import load_run
from workbench.store.writer import add_grading, replace_manifest, writing
from workbench.system.loop import Progress, no_progress
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


@dataclass(frozen=True)
class RegradeRequest:
    judge: str | None = None
    suite: str | None = None
    rubrics: Sequence[str] = ()
    """For an imported run: the rubrics to grade every trace with."""
    fresh: bool = False
    family: str | None = None
    """For a run that does not record its agent's: a model or a family. The run keeps it."""


@dataclass(frozen=True)
class Regraded:
    before: Run
    after: Run
    pin_moved: bool


@dataclass(frozen=True)
class RegradePlan:
    """A regrade, and the judge calls that it would take. It holds the suite as that was counted."""

    workspace: Workspace
    run: Run
    suite: Suite
    request: RegradeRequest
    preview: Grading
    calls: int
    cost: float | None
    may_move_a_pin: bool


async def regrade(
    workspace: Workspace, run: Run, request: RegradeRequest, progress: Progress = no_progress
) -> Regraded:
    layout.stored_folder(run)
    return await _regrade(workspace, run, _suite_for(workspace, run, request), request, progress)


async def plan_regrade(
    workspace: Workspace, run: Run, request: RegradeRequest, progress: Progress = no_progress
) -> RegradePlan:
    """Calls no judge, and stores nothing."""
    run = load_run(layout.stored_folder(run))
    if run.state == "live":
        raise WorkbenchError(f"{run.name} is still running. Wait for it to end, or stop it first.")
    suite = _suite_for(workspace, run, request)
    _state_family(run, request)
    choice = _judge_for(workspace, run, suite, request)
    async with open_resources(workspace, "only") as resources:
        after = await grade_again(resources, run, suite, choice, progress, rubrics=request.rubrics)
        if choice.judge is None and after.counts.skipped_same_family:
            raise _no_judge(run, choice)
        return RegradePlan(
            workspace=workspace,
            run=run,
            suite=suite,
            request=request,
            preview=after.grading,
            calls=resources.calls_held_back,
            cost=resources.cost_held_back,
            may_move_a_pin=may_be_pinned(workspace.runs, run.id),
        )


async def carry_out(plan: RegradePlan, progress: Progress = no_progress) -> Regraded:
    return await _regrade(plan.workspace, plan.run, plan.suite, plan.request, progress)


def needs_a_family(workspace: Workspace, run: Run, request: RegradeRequest) -> bool:
    """Whether all that keeps a judge from the run is that its agent's family is unknown."""
    if run.manifest.families or request.family:
        return False
    suite = _suite_for(workspace, run, request)
    is_judged = any(scenario.expected.needs_judge for scenario in gradable(run, suite, request.rubrics))
    return is_judged and bool(workspace.config.for_suite(suite.name).judges)


async def _regrade(
    workspace: Workspace, run: Run, suite: Suite, request: RegradeRequest, progress: Progress
) -> Regraded:
    folder = layout.stored_folder(run)
    with writing(folder):
        before = load_run(folder)  # Again, now that nothing else can write to it.
        _state_family(before, request)
        choice = _judge_for(workspace, before, suite, request)
        async with open_resources(workspace, "bypass" if request.fresh else "normal") as resources:
            after = await grade_again(
                resources, before, suite, choice, progress, rubrics=request.rubrics, fresh=request.fresh
            )
        if choice.judge is None and before.is_unscored and after.counts.skipped_same_family:
            raise _no_judge(before, choice)
        check_kept(workspace, before, after)
        if request.family:
            replace_manifest(folder, before.manifest)
        pin_moved = store_regraded(workspace, before, after)
        if request.suite and chosen_suite(before):
            choose_suite(before, suite.name)
    return Regraded(before=before, after=after, pin_moved=pin_moved)


def _no_judge(run: Run, choice: JudgeChoice) -> WorkbenchError:
    return WorkbenchError(f"No judge can grade {run.name}: {choice.why_none}.")


def _state_family(run: Run, request: RegradeRequest) -> None:
    """In memory. A family that the run records stands, or a judge could be let grade its own."""
    if not request.family:
        return
    manifest = run.manifest
    stated = families(None, [request.family])
    if not manifest.families:
        manifest.families = stated
        manifest.notes.append(f"Its agent's model family was given as {listed(stated)} when it was graded.")
    elif manifest.families != stated:
        raise WorkbenchError(
            f"{run.id} is of the family {listed(manifest.families)}. --family is for a run that has none."
        )


def _suite_for(workspace: Workspace, run: Run, request: RegradeRequest) -> Suite:
    name = request.suite or run.grading.suite or own_suite(workspace, run)
    return load_suite(workspace.suite_folder(name))


def _judge_for(workspace: Workspace, run: Run, suite: Suite, request: RegradeRequest) -> JudgeChoice:
    config = workspace.config.for_suite(suite.name)
    if request.judge:
        return require_judge(config, request.judge, run.manifest.families)
    choice = choose_judge(config, run.manifest.families, preferred=run.grading.judge)
    recorded = {family for trial in run.trials() for family in recorded_families(trial)}
    if choice.judge and recorded:
        # One that may grade every trial is better than the run's own, which may have had to skip some.
        for_all = choose_judge(config, [*run.manifest.families, *recorded], preferred=run.grading.judge)
        if for_all.judge:
            return for_all
    return choice


def store_regraded(workspace: Workspace, before: Run, after: Run) -> bool:
    """The caller holds the run's lock. Returns whether the run's pin moved to the new grading."""
    assert before.folder
    after.grading_id = add_grading(before.folder, after)
    return move_pin(workspace.runs, before.id, after.grading_id)


def check_kept(workspace: Workspace, before: Run, after: Run) -> None:
    """A judge's outage must not replace good grades, and a pin's, with errors."""
    had = _graded_and_finished(before)
    kept = _graded_and_finished(after)
    why = next((grade.error for grade in after.grades() if grade.score is None), "")
    if before.is_unscored and not kept:
        raise WorkbenchError(
            f"No trace of {before.id} could be graded, so it is still unscored. "
            f"Mend the cause and try again: {why}"
        )
    if not covers(kept, had, workspace.config.min_coverage):
        raise WorkbenchError(
            f"Only {kept:,} of the {had:,} graded trials of {before.id} could be graded again, "
            f"so the run is unchanged. Mend the cause and try again: {why}"
        )


def _graded_and_finished(run: Run) -> int:
    """An errored trial has a grade only for a breach, and rightly loses it with the check."""
    errored = {(trial.scenario, trial.trial) for trial in run.trials() if trial.status == "errored"}
    graded = [grade for grade in run.grades() if grade.score is not None]
    return sum((grade.scenario, grade.trial) not in errored for grade in graded)


def check_unchanged(run: Run) -> None:
    """The caller holds the run's lock, and is about to store grades worked out earlier."""
    assert run.folder
    if layout.current_grading_id(run.folder) != run.grading_id or load_run(run.folder).counts != run.counts:
        raise WorkbenchError(f"{run.id} changed during the review. Review again.")
