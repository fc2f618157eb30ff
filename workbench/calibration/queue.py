"""The blind labelling queue."""

import getpass
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from workbench.calibration.evidence import as_stored, consensus, measure, verdict_on
from workbench.calibration.scope import chosen_rubrics
from workbench.errors import WorkbenchError
from workbench.records.label import Example, Label, example_id, rubric_version
from workbench.records.manifest import FORMAT_VERSION, now
from workbench.records.run import Run
from workbench.records.trial import Grade, rubric_criterion
from workbench.stats.agreement import Agreement
from workbench.store.catalog import Catalog
from workbench.store.labels import add_labels, add_picked, read_labels, read_picked
from workbench.store.reader import load_run
from workbench.system.git import ask_git
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

QueueMode = Literal["new", "reconfirm", "second-opinion"]
_NEWEST_RUNS = 20


@dataclass(frozen=True)
class RunningAgreement:
    """How a judge stands against the labels on one rubric so far."""

    agreeing: int
    judged: int
    agreement: Agreement | None


def default_author(workspace: Workspace) -> str:
    return (ask_git(workspace.root, "config", "user.name") or "").strip() or getpass.getuser()


def example_of(run: Run, grade: Grade, rubric: str) -> Example:
    verdict = grade.criterion(rubric_criterion(rubric))
    stored = run.grading.rubrics.get(rubric)
    example = Example(
        id=example_id(run.address(grade.scenario, grade.trial), rubric),
        rubric=rubric,
        messages=run.trace(grade.scenario, grade.trial).messages,
        selection="picked",
        scenario=grade.scenario,
        run=run.id,
        trial=grade.trial,
        model=run.manifest.model,
        families=run.manifest.families,
        simulated=run.manifest.simulated,
    )
    if verdict and stored and verdict.passed is not None:
        example.judge = run.grading.judge
        example.judge_rubric_version = rubric_version(stored.text)
        example.judge_settings = run.grading.judge_settings
        example.judge_code = run.grading.judge_code
        example.judge_passed = verdict.passed
        example.judge_reason = verdict.reason
    return example


def pick_for_labelling(workspace: Workspace, suite: Suite, run: Run, grade: Grade) -> list[str]:
    """Queue a trial from triage, under each rubric that applies to it."""
    scenario = suite.scenarios.get(grade.scenario)
    rubrics = scenario.expected.rubrics if scenario else list(suite.rubrics)
    if not rubrics:
        raise WorkbenchError(f"'{grade.scenario}' has no rubric, and labels are given on rubrics.")
    for rubric in rubrics:
        add_picked(workspace.cache(), suite.name, example_of(run, grade, rubric))
    return rubrics


class LabelQueue:
    """The examples that one person is asked to label, one at a time. Each label is stored as it is given.

    Each draw takes the judge's pass or its fail by a coin, so the order gives no verdict away.
    """

    def __init__(
        self,
        workspace: Workspace,
        suite: Suite,
        author: str,
        rubric: str | None = None,
        mode: QueueMode = "new",
        runs: Sequence[Run] = (),
        seed: int | None = None,
    ) -> None:
        self.suite = suite
        self.author = author
        self.mode = mode
        self.rubrics = chosen_rubrics(suite, rubric)
        self.labels = read_labels(suite.folder)
        self.given: list[Label] = []
        # For each label in `given`, the author's earlier one that it replaced.
        self._replaced: list[Label | None] = []
        self._random = random.Random(seed)
        # These examples come first, in order. Then the pools are drawn from.
        self._front: list[Example] = []
        self._pools: list[_Pool] = []
        self._fill(workspace, runs)
        self.current = self._next()

    def _fill(self, workspace: Workspace, runs: Sequence[Run]) -> None:
        labels = [label for label in self.labels if label.example.rubric in self.rubrics]
        own_labels = [label for label in labels if label.author == self.author]
        labelled = {label.example.id for label in own_labels}
        if self.mode == "reconfirm":
            self._front = [label.example for label in own_labels if self._is_stale(label)]
        elif self.mode == "second-opinion":
            examples = {label.example.id: label.example for label in labels}
            self._front = [example for example in examples.values() if example.id not in labelled]
            self._random.shuffle(self._front)
        else:
            picked = read_picked(workspace.cache(), self.suite.name)
            self._front = [each for each in picked if each.id not in labelled and each.rubric in self.rubrics]
            sampled_runs = list(runs) or list(_runs_with_traces(workspace, self.suite))
            taken = labelled | {example.id for example in self._front}
            self._pools = [_Pool(rubric, sampled_runs, taken, self._random) for rubric in self.rubrics]

    @property
    def waiting(self) -> int:
        """How many examples are left, with the one in view."""
        count = len(self._front) + sum(pool.waiting for pool in self._pools)
        if self.current:
            count += 1
        return count

    @property
    def stale(self) -> int:
        """How many of the author's labels were given under an older wording."""
        return sum(label.author == self.author and self._is_stale(label) for label in self.labels)

    def answer(self, passed: bool, note: str = "") -> None:
        example = self.current
        if example is None:
            return
        replaced = self._own_label(example)
        label = Label(
            format=FORMAT_VERSION,
            at=now(),
            author=self.author,
            example=example,
            rubric_version=rubric_version(self.suite.rubrics[example.rubric].text),
            passed=passed,
            note=note,
        )
        self._save(label)
        self.given.append(label)
        self._replaced.append(replaced)
        self.current = self._next()

    def skip(self) -> None:
        self.current = self._next()

    def undo(self) -> Label | None:
        """Takes back the last label and returns it, restores any that it replaced, and shows its example."""
        if not self.given:
            return None
        last = self.given[-1]
        restored = self._replaced[-1] or replace(last, passed=None)
        self._save(replace(restored, at=now()))
        self.given.pop()
        self._replaced.pop()
        if self.current:
            self._front.insert(0, self.current)
        self.current = last.example
        return last

    def running_agreement(self, example: Example) -> RunningAgreement:
        """Of this example's judge on its rubric, from the verdicts that the labels carry."""
        labelled = consensus(self.labels, example.rubric)
        text = self.suite.rubrics[example.rubric].text
        judged = as_stored(labelled, example.judge, text, example.judge_settings, example.judge_code)
        return RunningAgreement(
            agreeing=sum(each.agrees for each in judged), judged=len(judged), agreement=measure(judged)
        )

    def _own_label(self, example: Example) -> Label | None:
        for label in self.labels:
            if label.example.id == example.id and label.author == self.author:
                return label
        return None

    def _save(self, label: Label) -> None:
        add_labels(self.suite.folder, [label])
        earlier = self._own_label(label.example)
        self.labels = [each for each in self.labels if each is not earlier]
        if label.passed is not None:
            self.labels.append(label)

    def _is_stale(self, label: Label) -> bool:
        rubric = self.suite.rubrics.get(label.example.rubric)
        return rubric is not None and label.rubric_version != rubric_version(rubric.text)

    def _next(self) -> Example | None:
        if self._front:
            return self._front.pop(0)
        pools = [pool for pool in self._pools if pool.waiting]
        return self._random.choice(pools).draw() if pools else None


class _Pool:
    """One rubric's trials, by the judge's verdict."""

    def __init__(self, rubric: str, runs: Sequence[Run], taken: set[str], chance: random.Random) -> None:
        self._rubric = rubric
        self._random = chance
        self._left: defaultdict[bool | None, list[tuple[Run, Grade]]] = defaultdict(list)
        self._sizes: Counter[bool | None] = Counter()
        self._family_sizes: defaultdict[tuple[str, ...], Counter[bool | None]] = defaultdict(Counter)
        judged_runs = [run for run in runs if rubric in run.grading.rubrics]
        # Traces that this rubric's judge never saw, as in an import, are sampled plainly.
        for run in judged_runs or [run for run in runs if run.grading.suite is None]:
            for grade in run.grades():
                verdict = verdict_on(grade, rubric)
                trial = run.results[grade.scenario].trials.get(grade.trial)
                if trial is None or not trial.has_trace or (judged_runs and verdict is None):
                    continue
                self._sizes[verdict] += 1
                self._family_sizes[tuple(run.manifest.families)][verdict] += 1
                if example_id(run.address(grade.scenario, grade.trial), rubric) not in taken:
                    self._left[verdict].append((run, grade))

    @property
    def waiting(self) -> int:
        return sum(len(left) for left in self._left.values())

    def draw(self) -> Example:
        verdict = self._random.choice([verdict for verdict, left in self._left.items() if left])
        left = self._left[verdict]
        run, grade = left.pop(self._random.randrange(len(left)))
        family = self._family_sizes[tuple(run.manifest.families)]
        return replace(
            example_of(run, grade, self._rubric),
            selection="queue",
            probability=1 / len(self._sizes) / self._sizes[verdict],
            verdict_share=self._sizes[verdict] / self._sizes.total(),
            family_verdict_share=family[verdict] / family.total(),
        )


def _runs_with_traces(workspace: Workspace, suite: Suite) -> Iterator[Run]:
    listed = Catalog(workspace.runs).list().runs
    own = [run for run in listed if suite.name in (run.summary.graded_by, run.manifest.suite)]
    for each in own[:_NEWEST_RUNS]:
        run = load_run(each.folder)
        if not run.traces.is_missing:
            yield run
