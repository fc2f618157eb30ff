"""How far each judge can be trusted on each rubric."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import hypot

from workbench.calibration.correction import Corrected, correct
from workbench.calibration.evidence import (
    JudgedExample,
    Labelled,
    as_stored,
    consensus,
    judge_examples,
    measure,
)
from workbench.calibration.noise import JudgeNoise, measure_noise, saved_noise
from workbench.calibration.scope import pinned_and_newest
from workbench.errors import WorkbenchError, suggest
from workbench.grading.judge import judge_settings
from workbench.grading.judge_choice import named_judge
from workbench.grading.judge_code import judge_code
from workbench.grading.resources import open_resources
from workbench.providers.base import has_key
from workbench.records.config import DEFAULT_COVERAGE, Config, JudgeConfig
from workbench.records.label import Label, rubric_version
from workbench.records.run import Run, covers
from workbench.stats.agreement import Agreement, simple_agreement
from workbench.store.labels import read_labels
from workbench.system.loop import Progress, no_progress
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

POOR_KAPPA = 0.6


@dataclass(frozen=True)
class CalibrationRequest:
    rubric: str | None = None
    judges: Sequence[str] = ()
    repeats: int = 0
    """How often to grade the same traces, to measure the judge's own noise."""
    may_call: bool = True


@dataclass(frozen=True)
class FamilyLean:
    lenient_to: str
    compared_with: str
    points: float
    ci: tuple[float, float]


@dataclass(frozen=True)
class JudgeReport:
    rubric: str
    judge: str
    simulated: bool
    judged: list[JudgedExample]
    unjudged: int
    stale_labels: int
    agreement: Agreement | None
    held_out: Agreement | None
    between_labellers: Agreement | None
    by_family: dict[str, Agreement]
    noise: JudgeNoise | None
    corrected: Corrected | None

    @property
    def for_gate(self) -> Agreement | None:
        """None when the judge answered for too few of the labels to be held to a bar."""
        return (
            self.agreement
            if covers(len(self.judged), len(self.judged) + self.unjudged, DEFAULT_COVERAGE)
            else None
        )

    @property
    def disagreements(self) -> list[JudgedExample]:
        return [each for each in self.judged if not each.agrees]

    @property
    def lean(self) -> FamilyLean | None:
        """The widest gap in leniency between two families of agent."""
        if len(self.by_family) < 2:
            return None
        (strict, low), *_, (lenient, high) = sorted(self.by_family.items(), key=lambda item: item[1].leniency)
        gap = high.leniency - low.leniency
        reach = hypot(*((each.leniency_ci[1] - each.leniency_ci[0]) / 2 for each in (low, high)))
        return FamilyLean(lenient, strict, gap, (gap - reach, gap + reach))


async def calibrate(
    workspace: Workspace, suite: Suite, request: CalibrationRequest, progress: Progress = no_progress
) -> list[JudgeReport]:
    """Here alone a judge may see its own family's traces: that is how self-preference shows."""
    if request.rubric is not None and request.rubric not in suite.rubrics:
        raise WorkbenchError(
            f"{suite.folder} has no rubric '{request.rubric}'. {suggest(request.rubric, suite.rubrics)}"
        )
    labels, runs = read_labels(suite.folder), pinned_and_newest(workspace, suite)
    reports = []
    async with open_resources(workspace, "normal" if request.may_call else "only") as resources:
        for rubric in [request.rubric] if request.rubric else suite.rubrics:
            text, examples = suite.rubrics[rubric].text, consensus(labels, rubric)
            for name, config in _judges(
                workspace.config.for_suite(suite.name), request, examples, runs
            ).items():
                noise = saved_noise(workspace, suite, rubric, config) if config else None
                if config and has_key(workspace.config.providers[config.provider].api_key_env):
                    judged = await judge_examples(examples, resources.judge(config), text, progress)
                    if request.repeats:
                        noise = await measure_noise(
                            workspace, suite, rubric, config, runs, request.repeats, progress
                        )
                elif config:
                    code = judge_code(workspace, config).digest
                    judged = as_stored(examples, name, text, judge_settings(workspace, config), code)
                else:
                    judged = as_stored(examples, name, text)
                own_labels = [label for label in labels if label.example.rubric == rubric]
                reports.append(
                    JudgeReport(
                        rubric=rubric,
                        judge=name,
                        simulated=bool(config and workspace.config.providers[config.provider].simulated),
                        judged=judged,
                        unjudged=len(examples) - len(judged),
                        stale_labels=sum(
                            label.rubric_version != rubric_version(text) for label in own_labels
                        ),
                        agreement=measure(judged),
                        held_out=measure(each for each in judged if each.example.held_out),
                        between_labellers=_between_labellers(own_labels),
                        by_family=_by_family(judged),
                        noise=noise,
                        corrected=correct(
                            [run for run in runs if run.grading.judge == name], rubric, examples
                        ),
                    )
                )
    return reports


def gate(agreements: Sequence[Agreement | None], min_kappa: float | None) -> int:
    """The exit code: 1 for a kappa below the bar, 2 when one could not be measured."""
    if min_kappa is None:
        return 0
    kappas = [each.kappa if each else None for each in agreements]
    if any(kappa is not None and kappa < min_kappa for kappa in kappas):
        return 1
    return 2 if None in kappas or not kappas else 0


def _judges(
    config: Config, request: CalibrationRequest, examples: Sequence[Labelled], runs: Sequence[Run]
) -> dict[str, JudgeConfig | None]:
    """Those asked for, or else the ones that graded the runs and the labelled examples."""
    if request.judges:
        return {name: named_judge(config, name) for name in request.judges}
    configured = {judge.model: judge for judge in reversed(config.judges)}
    names = [run.grading.judge for run in runs if run.grading.judge]
    names = names or [each.example.judge for each in examples if each.example.judge]
    return {name: configured.get(name) for name in names or [judge.model for judge in config.judges[:1]]}


def _between_labellers(labels: Sequence[Label]) -> Agreement | None:
    by_example: defaultdict[str, list[Label]] = defaultdict(list)
    for label in sorted(labels, key=lambda label: label.author):
        by_example[label.example.id].append(label)
    pairs = [
        (bool(a.passed), bool(b.passed)) for given in by_example.values() for a, b in combinations(given, 2)
    ]
    return simple_agreement(pairs) if pairs else None


def _by_family(judged: Sequence[JudgedExample]) -> dict[str, Agreement]:
    groups: defaultdict[str, list[JudgedExample]] = defaultdict(list)
    for each in judged:
        if each.example.families:
            groups["+".join(each.example.families)].append(each)
    measured = {family: measure(members, within_family=True) for family, members in sorted(groups.items())}
    return {family: result for family, result in measured.items() if result}
