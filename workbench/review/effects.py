"""What a change to grading would do to the stored runs and the labels. No run changes here."""

from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import sqrt

from workbench.calibration.evidence import (
    JudgedExample,
    Labelled,
    as_stored,
    consensus,
    judge_examples,
    measure,
)
from workbench.calibration.noise import saved_noise
from workbench.calibration.scope import pinned_and_newest
from workbench.compare.comparison import Comparison
from workbench.compare.gate import CompareOptions
from workbench.errors import WorkbenchError, counted
from workbench.grading.judge_choice import JudgeChoice, choose_judge
from workbench.grading.judge_code import JudgeCode, judge_code
from workbench.grading.regrade import grade_again
from workbench.grading.resources import Resources, open_resources
from workbench.records.config import JudgeConfig
from workbench.records.run import Run
from workbench.records.trial import Criterion, Grade, known_sum, rubric_criterion
from workbench.review.changes import Edit, find_edit
from workbench.stats.agreement import Agreement
from workbench.store.labels import read_labels
from workbench.system.loop import Progress, no_progress
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


@dataclass(frozen=True)
class Flip:
    run: Run
    scenario: str
    trial: int
    criterion: str
    before: bool
    after: bool
    reason_before: str
    reason: str


@dataclass(frozen=True)
class RunEffect:
    stored: Run
    before: Run
    after: Run


@dataclass(frozen=True)
class LabelEffect:
    rubric: str
    before: list[JudgedExample]
    after: list[JudgedExample]

    def moved(self, fixed: bool) -> list[tuple[JudgedExample, JudgedExample]]:
        pairs = zip(self.before, self.after, strict=True)
        return [(old, new) for old, new in pairs if new.agrees == fixed != old.agrees]

    def agreement(self, held_out: bool) -> tuple[Agreement | None, Agreement | None]:
        old, new = (
            measure(e for e in judged if e.example.held_out == held_out)
            for judged in (self.before, self.after)
        )
        return old, new


@dataclass
class Review:
    suite: Suite
    edit: Edit
    judge_code: list[JudgeCode] = field(default_factory=list)
    """Of the suite's judges, as it was reviewed."""
    runs: list[RunEffect] = field(default_factory=list)
    labels: list[LabelEffect] = field(default_factory=list)
    flips: list[Flip] = field(default_factory=list)
    comparisons: tuple[Comparison, Comparison] | None = None
    notes: list[str] = field(default_factory=list)
    calls_needed: int = 0
    """Judge calls not yet made. While there are any, the review has no results."""
    cost: float | None = 0.0

    @property
    def is_finished(self) -> bool:
        return bool(self.edit.changes) and not self.calls_needed


async def review(
    workspace: Workspace,
    suite: Suite,
    runs: Sequence[Run] = (),
    may_call: bool = True,
    progress: Progress = no_progress,
) -> Review:
    chosen = list(runs) or pinned_and_newest(workspace, suite)
    result = Review(suite, find_edit(workspace, suite, chosen), code_of_judges(workspace, suite))
    result.notes += result.edit.warnings
    if not result.edit.changes:
        return result
    async with open_resources(workspace, "normal" if may_call else "only") as resources:
        for run in chosen:
            if run.folder is None or run.grading.suite != suite.name:
                raise WorkbenchError(
                    f"{run.name} is not graded by {suite.name}. Import it and run `workbench regrade`."
                )
            if not run.traces.is_missing:
                result.runs.append(await _run_effect(resources, result.edit, suite, run, progress))
            else:
                result.notes.append(
                    f"{run.name} has no traces here, so it is left out and keeps its grading."
                )
        result.labels = [effect async for effect in _label_effects(resources, result, progress)]
        judges = resources.judges.values()
        result.calls_needed = sum(len(judge.unasked) for judge in judges)
        result.cost = known_sum(judge.cost(list(judge.unasked.values())) for judge in judges)
    if result.calls_needed:
        result.runs, result.labels = [], []
        return result
    result.flips = [flip for effect in result.runs for flip in _flips(effect)]
    result.notes += _result_notes(workspace, result)
    if len(result.runs) > 1:
        first, last = result.runs[0], result.runs[-1]
        options = CompareOptions(min_coverage=workspace.config.min_coverage)
        result.comparisons = (
            Comparison(last.before, first.before, options),
            Comparison(last.after, first.after, options),
        )
    return result


def code_of_judges(workspace: Workspace, suite: Suite) -> list[JudgeCode]:
    return [judge_code(workspace, judge) for judge in workspace.config.for_suite(suite.name).judges]


def _judge_after(workspace: Workspace, edit: Edit, run: Run) -> JudgeChoice:
    config = workspace.config.for_suite(run.grading.suite or "")
    return choose_judge(config, run.manifest.families, None if edit.judge_changed else run.grading.judge)


async def _run_effect(
    resources: Resources, edit: Edit, suite: Suite, run: Run, progress: Progress
) -> RunEffect:
    workspace, before = resources.workspace, run
    committed = edit.before.fingerprints
    if edit.head and any(committed.get(name, own) != own for name, own in run.grading.fingerprints.items()):
        own_judge = choose_judge(
            workspace.config.for_suite(suite.name), run.manifest.families, run.grading.judge
        )
        before = await grade_again(resources, run, edit.head, own_judge, progress)
    return RunEffect(
        run, before, await grade_again(resources, run, suite, _judge_after(workspace, edit, run), progress)
    )


def _label_judge(workspace: Workspace, result: Review) -> JudgeConfig | None:
    if result.runs:
        return _judge_after(workspace, result.edit, result.runs[0].stored).judge
    return next(iter(workspace.config.for_suite(result.suite.name).judges), None)


async def _label_effects(
    resources: Resources, result: Review, progress: Progress
) -> AsyncIterator[LabelEffect]:
    workspace, edit = resources.workspace, result.edit
    if (config := _label_judge(workspace, result)) is None:
        return
    labels = read_labels(result.suite.folder)
    old_name = result.runs[0].stored.grading.judge if result.runs else edit.before.judge
    for name, rubric in result.suite.rubrics.items():
        old = edit.before.rubrics.get(name)
        if old is None or (old.text.split() == rubric.text.split() and not edit.touches_every_rubric):
            continue
        examples = consensus(labels, name)
        known = [
            judge for judge in (*edit.judges_before, *workspace.config.judges) if judge.model == old_name
        ]
        usable = [judge for judge in known if judge.provider in workspace.config.providers] or [config] * (
            not old_name
        )
        if usable and not edit.judge_code_changed:
            before = await judge_examples(examples, resources.judge(usable[0]), old.text, progress)
        else:
            before = as_stored(examples, old_name, old.text)
        if edit.judge_code_changed:
            examples = list(map(_without_verdict, examples))
        after = await judge_examples(examples, resources.judge(config), rubric.text, progress)
        both = {each.example.id for each in before} & {each.example.id for each in after}
        if both:
            yield LabelEffect(
                name, *([each for each in side if each.example.id in both] for side in (before, after))
            )


def _without_verdict(labelled: Labelled) -> Labelled:
    """The verdict that a label carries may not say which modules the judge had."""
    return replace(labelled, example=replace(labelled.example, judge_passed=None))


def _graded_pairs(effect: RunEffect) -> Iterator[tuple[Grade, Grade]]:
    for old in effect.before.grades():
        if new := effect.after.results[old.scenario].grades.get(old.trial):
            yield old, new


def _flips(effect: RunEffect) -> Iterator[Flip]:
    for old, new in _graded_pairs(effect):
        if old.score is None or new.score is None or old.score == new.score:
            continue
        improved = new.score > old.score
        worse, better = (old, new) if improved else (new, old)
        still_failing = {criterion.name for criterion in better.failures}
        cause = next((c for c in worse.failures if c.name not in still_failing), None)
        name = cause.name if cause else "scoring"
        reasons = (_reason(grade.criterion(name), grade) for grade in (old, new))
        yield Flip(effect.stored, old.scenario, old.trial, name, not improved, improved, *reasons)


def _reason(criterion: Criterion | None, grade: Grade) -> str:
    return criterion.reason if criterion else grade.reason or "no such criterion, and the others pass"


def _result_notes(workspace: Workspace, result: Review) -> Iterator[str]:
    pairs = [pair for effect in result.runs for pair in _graded_pairs(effect)]
    if lost := [new for old, new in pairs if old.score is not None and new.score is None]:
        yield f"{counted(len(lost), 'trial')} would lose a grade. The first: {lost[0].reason}"
    config, edited = _label_judge(workspace, result), result.edit.rubrics
    for rubric in result.suite.rubrics if result.edit.touches_every_rubric else edited:
        both = ([grade.criterion(rubric_criterion(rubric)) for grade in pair] for pair in pairs)
        verdicts = [(a.passed, b.passed) for a, b in both if a and b and None not in (a.passed, b.passed)]
        if not (flipped := sum(before != after for before, after in verdicts)) or config is None:
            continue
        said = f"{rubric}: {flipped} of {len(verdicts)} verdicts flip"
        if (noise := saved_noise(workspace, result.suite, rubric, config)) is None:
            yield (
                f"{said}. The judge's own noise is unmeasured: "
                f"`workbench calibrate {result.suite.name} --repeats 3`."
            )
            continue
        expected = noise.disagreement * len(verdicts)
        within = flipped <= expected + 2 * sqrt(expected * (1 - noise.disagreement))
        yield (
            f"{said}, {'within' if within else 'beyond'} the judge's own noise (about "
            f"{expected:.1f} would flip unedited)."
        )
