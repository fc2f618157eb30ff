"""Grading stored traces again. The agent is never called."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.errors import WorkbenchError, counted, listed, suggest
from workbench.grading.describe import describe_grading
from workbench.grading.grader import Earlier
from workbench.grading.judge_choice import JudgeChoice, choose_judge, require_judge
from workbench.grading.judge_code import judge_code
from workbench.grading.resources import Resources, open_resources
from workbench.providers.base import AccessLost
from workbench.records.manifest import NATIVE, Grading
from workbench.records.run import Run, covers
from workbench.records.suite import Expected, Scenario
from workbench.records.trial import Grade, Trial
from workbench.store import layout
from workbench.store.pins import move_pin
from workbench.store.reader import load_run
from workbench.store.writer import add_grading, writing
from workbench.system.loop import Progress, for_each, no_progress
from workbench.workspace.fixtures import changed_fixtures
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


@dataclass(frozen=True)
class Regraded:
    before: Run
    after: Run
    pin_moved: bool


async def regrade(
    workspace: Workspace, run: Run, request: RegradeRequest, progress: Progress = no_progress
) -> Regraded:
    folder = layout.stored_folder(run)
    suite = load_suite(
        workspace.suite_folder(request.suite or run.grading.suite or _own_suite(workspace, run))
    )
    if request.judge:
        choice = require_judge(workspace.config.for_suite(suite.name), request.judge, run.manifest.families)
    else:
        choice = choose_judge(
            workspace.config.for_suite(suite.name), run.manifest.families, run.grading.judge
        )
    with writing(folder):
        run = load_run(folder)
        async with open_resources(workspace, "bypass" if request.fresh else "normal") as resources:
            after = await grade_again(resources, run, suite, choice, progress, request)
        check_kept(workspace, run, after)
        return Regraded(run, after, store_regraded(workspace, run, after))


def store_regraded(workspace: Workspace, before: Run, after: Run) -> bool:
    """The caller holds the run's lock. Returns whether the run's pin moved to the new grading."""
    assert before.folder
    after.grading_id = add_grading(before.folder, after)
    return move_pin(workspace.runs, before.id, after.grading_id)


async def grade_again(
    resources: Resources,
    run: Run,
    suite: Suite,
    choice: JudgeChoice,
    progress: Progress = no_progress,
    request: RegradeRequest = RegradeRequest(),
) -> Run:
    """The run under the suite's grading, in memory. Only what a change touches is graded again."""
    scenarios = _gradable(run, suite, request.rubrics)
    fixtures = await resources.fixtures(suite, scenarios)
    if run.manifest.source == NATIVE:
        moved = set(changed_fixtures(suite, fixtures, run.manifest.fixtures))
        # A truth from a changed fixture would not be the truth that the agent could have found.
        scenarios = [scenario for scenario in scenarios if moved.isdisjoint(scenario.fixtures)]
    grading = describe_grading(resources.workspace, suite, scenarios, choice)
    needs_judge = any(scenario.expected.needs_judge for scenario in scenarios)
    if run.grading.judge and run.grading.suite and needs_judge and choice.judge is None:
        raise WorkbenchError(f"{run.id} would lose its judge's verdicts: {choice.why_none}.")
    same_judge = _is_same_judge(resources.workspace, run.grading, grading, choice)
    touched = {
        scenario.id: scenario
        for scenario in scenarios
        if request.fresh
        or _criteria_differ(scenario.id, run.grading, grading)
        or (not same_judge and scenario.expected.needs_judge)
        or run.results[scenario.id].first("errored")
    }
    grades = {(grade.scenario, grade.trial): grade for grade in run.grades()}
    _keep_stale(run, grading, choice, grades)
    grader = await resources.grader(suite, touched.values(), fixtures, choice.judge, run.manifest.families)
    trials = [trial for trial in run.trials() if trial.scenario in touched and _can_be_graded(trial)]
    keeps_answers = same_judge and not request.fresh
    done = 0

    async def work(trial: Trial) -> None:
        nonlocal done
        key = trial.scenario, trial.trial
        earlier = Earlier(run.grading, grades[key]) if key in grades and keeps_answers else None
        grades[key] = await grader.grade(trial, run.trace_of(trial), earlier)
        done += 1
        progress(done, len(trials))

    try:
        await for_each(trials, work, resources.workspace.config.concurrency)
    except AccessLost as error:
        raise WorkbenchError(
            f"Regrading stopped: {error}. The run is unchanged, and verdicts so far are cached."
        ) from None
    return run.with_grades(grading, grades.values())


def _is_same_judge(workspace: Workspace, old: Grading, new: Grading, choice: JudgeChoice) -> bool:
    if old.judge_settings != new.judge_settings:
        return False
    if old.judge_code is None and choice.judge:
        # The settings cover the judge's own file, and so all of a judge that imports nothing.
        return not judge_code(workspace, choice.judge).modules
    return old.judge_code == new.judge_code


def _criteria_differ(name: str, old: Grading, new: Grading) -> bool:
    """A check whose imports went unrecorded is run again, since the new grading vouches for them."""
    if old.fingerprints.get(name) != new.fingerprints[name]:
        return True
    return (old.check_code or {}).get(name) != (new.check_code or {}).get(name)


def _can_be_graded(trial: Trial) -> bool:
    """An errored trial is checked for breaches, but an imported one may have no trace."""
    return trial.status != "errored" or trial.has_trace


def _judge_moved(old: Grading, new: Grading, choice: JudgeChoice) -> bool:
    """Whether the old verdicts are known to be of another judge than the new grading names."""
    if not (old.judge and choice.judge):
        return False
    recorded = [(old.judge_version, new.judge_version), (old.judge_code, new.judge_code)]
    edited = any(before and after and before != after for before, after in recorded)
    return edited or choice.judge.model != old.judge


def _keep_stale(
    run: Run, grading: Grading, choice: JudgeChoice, grades: dict[tuple[str, int], Grade]
) -> None:
    """Scenarios that changed or left the suite keep their grades, unless those came from another judge."""
    old = run.grading
    if not (stale := {name for name in run.results if name not in grading.fingerprints}):
        return
    grading.notes.append(
        f"{counted(len(stale), 'scenario')} changed or left the suite, so could not be regraded: "
        f"{listed(sorted(stale))}."
    )
    grading.expected |= {name: each for name, each in old.expected.items() if name in stale}
    grading.fingerprints |= {name: each for name, each in old.fingerprints.items() if name in stale}
    stale_code = {name: each for name, each in (old.check_code or {}).items() if name in stale}
    grading.check_code = (grading.check_code or {}) | stale_code
    grading.rubrics = old.rubrics | grading.rubrics
    if _judge_moved(old, grading, choice):
        for key, grade in grades.items():
            if grade.scenario in stale and grading.expected[grade.scenario].keys() & {"values", "rubrics"}:
                grades[key] = Grade(
                    *key, "errored", error="its scenario or fixture changed, so the new judge cannot grade it"
                )
    elif grading.judge is None:
        grading.judge_version = old.judge_version
        grading.judge_code = old.judge_code
        grading.judge, grading.judge_settings, grading.judge_simulated = (
            old.judge,
            old.judge_settings,
            old.judge_simulated,
        )


def check_kept(workspace: Workspace, before: Run, after: Run) -> None:
    """A judge's outage must not replace good grades, and a pin's, with errors."""
    had, kept = _graded_and_finished(before), _graded_and_finished(after)
    if not covers(kept, had, workspace.config.min_coverage):
        why = next((grade.error for grade in after.grades() if grade.score is None), "")
        raise WorkbenchError(
            f"Only {kept:,} of the {had:,} graded "
            f"trials of {before.id} could be graded "
            f"again, so the run is unchanged. Mend the cause and try again: {why}"
        )


def _graded_and_finished(run: Run) -> int:
    """An errored trial has a grade only for a breach, and rightly loses it with the check."""
    errored = {(trial.scenario, trial.trial) for trial in run.trials() if trial.status == "errored"}
    return sum(g.score is not None and (g.scenario, g.trial) not in errored for g in run.grades())


def check_unchanged(run: Run) -> None:
    """The caller holds the run's lock, and is about to store grades worked out earlier."""
    assert run.folder
    if layout.grading_ids(run.folder)[-1] != run.grading_id or load_run(run.folder).counts != run.counts:
        raise WorkbenchError(f"{run.id} changed during the review. Review again.")


def _own_suite(workspace: Workspace, run: Run) -> str | None:
    return run.manifest.suite if run.manifest.suite in workspace.suite_names() else None


def _gradable(run: Run, suite: Suite, rubrics: Sequence[str]) -> list[Scenario]:
    if run.manifest.source == NATIVE:
        if suite.name != run.manifest.suite or rubrics:
            raise WorkbenchError(
                f"{run.id} is graded by its own suite. --suite and --rubric are for imported runs."
            )
        return [
            suite.scenarios[name] for name, result in run.results.items() if suite.still_has(result.scenario)
        ]
    if not rubrics and run.results.keys() <= suite.scenarios.keys():
        return [suite.scenarios[name] for name in run.results]
    earlier = list(run.grading.rubrics) if run.grading.suite == suite.name else []
    names = list(rubrics or earlier or suite.rubrics)
    for name in names or [""]:
        if name not in suite.rubrics:
            raise WorkbenchError(
                f"{suite.folder} has no rubric '{name}' to grade with. {suggest(name, suite.rubrics)}"
            )
    expected = Expected(rubrics=names)
    return [Scenario.model_construct(id=name, input=[], expected=expected) for name in run.results]
