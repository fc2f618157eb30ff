"""The blind labelling queue."""

import getpass
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from workbench.errors import WorkbenchError, suggest
from workbench.records.label import Example, Label, example_id, rubric_version
from workbench.records.manifest import FORMAT_VERSION, now
from workbench.records.run import Run
from workbench.records.trial import Grade, rubric_criterion
from workbench.store.catalog import Catalog
from workbench.store.labels import add_labels, add_picked, read_labels, read_picked
from workbench.store.reader import load_run
from workbench.system.git import ask_git
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

QueueMode = Literal["new", "reconfirm", "second-opinion"]
_NEWEST_RUNS = 20


def default_author(workspace: Workspace) -> str:
    return (ask_git(workspace.root, "config", "user.name") or "").strip() or getpass.getuser()


def example_of(run: Run, grade: Grade, rubric: str) -> Example:
    verdict, stored = grade.criterion(rubric_criterion(rubric)), run.grading.rubrics.get(rubric)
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
        example.judge, example.judge_rubric_version = run.grading.judge, rubric_version(stored.text)
        example.judge_settings = run.grading.judge_settings
        example.judge_code = run.grading.judge_code
        example.judge_passed, example.judge_reason = verdict.passed, verdict.reason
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
    """Each draw takes the judge's pass or its fail by a coin, so the order gives no verdict away."""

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
        if rubric is not None and rubric not in suite.rubrics:
            raise WorkbenchError(f"{suite.folder} has no rubric '{rubric}'. {suggest(rubric, suite.rubrics)}")
        self.suite, self.author, self.mode = suite, author, mode
        self.rubrics = [rubric] if rubric else list(suite.rubrics)
        self.labels = read_labels(suite.folder)
        self.given: list[Label] = []
        self._replaced: list[Label | None] = []
        self._random = random.Random(seed)
        wanted = [label for label in self.labels if label.example.rubric in self.rubrics]
        mine = {label.example.id for label in wanted if label.author == author}
        self._pools: dict[str, _Pool] = {}
        if mode == "reconfirm":
            self._front = [
                label.example for label in wanted if label.author == author and self._is_stale(label)
            ]
        elif mode == "second-opinion":
            self._front = list(
                {each.example.id: each.example for each in wanted if each.example.id not in mine}.values()
            )
            self._random.shuffle(self._front)
        else:
            picked = read_picked(workspace.cache(), suite.name)
            self._front = [
                example for example in picked if example.id not in mine and example.rubric in self.rubrics
            ]
            sources = list(runs) or list(_runs_with_traces(workspace, suite))
            taken = mine | {example.id for example in self._front}
            self._pools = {name: _Pool(name, sources, taken, self._random) for name in self.rubrics}
        self.current = self._next()

    @property
    def waiting(self) -> int:
        return bool(self.current) + len(self._front) + sum(pool.waiting for pool in self._pools.values())

    @property
    def stale(self) -> int:
        return sum(label.author == self.author and self._is_stale(label) for label in self.labels)

    def answer(self, passed: bool, note: str = "") -> None:
        if example := self.current:
            earlier = (
                each for each in self.labels if (each.example.id, each.author) == (example.id, self.author)
            )
            replaced = next(earlier, None)
            version = rubric_version(self.suite.rubrics[example.rubric].text)
            self.given.append(
                self._save(Label(FORMAT_VERSION, now(), self.author, example, version, passed, note))
            )
            self._replaced.append(replaced)
            self.current = self._next()

    def skip(self) -> None:
        self.current = self._next()

    def undo(self) -> bool:
        """Take back the last label, restoring any that it replaced, and show its example again."""
        if not self.given:
            return False
        self._save(replace(self._replaced[-1] or replace(self.given[-1], passed=None), at=now()))
        self._replaced.pop()
        self._front[:0] = [self.current] if self.current else []
        self.current = self.given.pop().example
        return True

    def _save(self, label: Label) -> Label:
        add_labels(self.suite.folder, [label])
        key = label.example.id, label.author
        self.labels = [each for each in self.labels if (each.example.id, each.author) != key]
        self.labels += [] if label.passed is None else [label]
        return label

    def _is_stale(self, label: Label) -> bool:
        rubric = self.suite.rubrics.get(label.example.rubric)
        return rubric is not None and label.rubric_version != rubric_version(rubric.text)

    def _next(self) -> Example | None:
        if self._front:
            return self._front.pop(0)
        pools = [pool for pool in self._pools.values() if pool.waiting]
        return self._random.choice(pools).draw() if pools else None


class _Pool:
    """One rubric's trials, by the judge's verdict."""

    def __init__(self, rubric: str, runs: Sequence[Run], taken: set[str], chance: random.Random) -> None:
        self._rubric, self._random = rubric, chance
        self._left: defaultdict[bool | None, list[tuple[Run, Grade]]] = defaultdict(list)
        self._sizes: Counter[bool | None] = Counter()
        self._family_sizes: defaultdict[tuple[str, ...], Counter[bool | None]] = defaultdict(Counter)
        judged_runs = [run for run in runs if rubric in run.grading.rubrics]
        # Traces that this rubric's judge never saw, as in an import, are sampled plainly.
        for run in judged_runs or [run for run in runs if run.grading.suite is None]:
            for grade in run.grades():
                criterion = grade.criterion(rubric_criterion(rubric))
                verdict = criterion.passed if criterion else None
                trial = run.results[grade.scenario].trials.get(grade.trial)
                if trial is None or not trial.has_trace or (judged_runs and verdict is None):
                    continue
                self._sizes[verdict] += 1
                self._family_sizes[tuple(run.manifest.families)][verdict] += 1
                if example_id(run.address(grade.scenario, grade.trial), rubric) not in taken:
                    self._left[verdict].append((run, grade))

    @property
    def waiting(self) -> int:
        return sum(map(len, self._left.values()))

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
