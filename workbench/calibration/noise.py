"""The judge's own noise: the same traces graded several times, past the cache."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import sqrt
from pathlib import Path
from statistics import fmean

from workbench.calibration.evidence import ask_all
from workbench.compare.pairing import Pairing
from workbench.errors import WorkbenchError
from workbench.files.records import read_record, write_record
from workbench.grading.judge import judge_settings
from workbench.grading.judge_code import judge_code
from workbench.grading.resources import open_resources
from workbench.records.config import JudgeConfig
from workbench.records.fingerprint import fingerprint
from workbench.records.run import Run
from workbench.records.trial import Grade, rubric_criterion
from workbench.stats.calibrated import cluster_interval, mde_factor
from workbench.stats.estimate import MIN_CLUSTERS
from workbench.stats.power import split_noise
from workbench.system.loop import Progress
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

MOST_TRACES = 100


@dataclass(frozen=True)
class JudgeNoise:
    traces: int
    repeats: int
    disagreement: float
    """The chance that two gradings of one trace differ."""
    disagreement_ci: tuple[float, float]
    mde: float | None
    mde_cost: float | None
    """About how many points smaller the MDE would be with a judge that never wavered."""

    @property
    def flip_rate(self) -> float:
        return _flip_rate(self.disagreement)

    @property
    def flip_rate_ci(self) -> tuple[float, float]:
        return _flip_rate(self.disagreement_ci[0]), _flip_rate(self.disagreement_ci[1])


async def measure_noise(
    workspace: Workspace,
    suite: Suite,
    rubric: str,
    config: JudgeConfig,
    runs: Sequence[Run],
    repeats: int,
    progress: Progress,
) -> JudgeNoise | None:
    judged = [(run, grade) for run in runs for grade in _judged(run, rubric)]
    sample = random.Random(rubric).sample(judged, min(MOST_TRACES, len(judged)))
    traces = [run.trace(grade.scenario, grade.trial) for run, grade in sample]
    async with open_resources(workspace, "bypass") as resources:
        verdicts = await ask_all(
            resources.judge(config), suite.rubrics[rubric].text, traces * repeats, progress
        )
    gradings = ([v[0] for v in verdicts[at :: len(traces)] if v] for at in range(len(traces)))
    chances = [2 * sum(g) * (len(g) - sum(g)) / (len(g) * (len(g) - 1)) for g in gradings if len(g) > 1]
    if len(chances) < MIN_CLUSTERS:
        return None
    # One disagreement's worth of variance, so that seeing none does not read as proof of none.
    estimate = cluster_interval([[chance] for chance in chances], (2 / repeats / len(chances)) ** 2)
    ci = max(0.0, estimate.low), min(1.0, estimate.high)
    noise = JudgeNoise(len(chances), repeats, fmean(chances), ci, *_mde_cost(runs, rubric, fmean(chances)))
    write_record(_path(workspace, suite, rubric, config), noise)
    return noise


def saved_noise(workspace: Workspace, suite: Suite, rubric: str, config: JudgeConfig) -> JudgeNoise | None:
    with suppress(WorkbenchError):
        return read_record(_path(workspace, suite, rubric, config), JudgeNoise)
    return None


def _path(workspace: Workspace, suite: Suite, rubric: str, config: JudgeConfig) -> Path:
    parts = [suite.name, rubric, judge_settings(workspace, config)]
    code = judge_code(workspace, config)
    if code.modules:  # The settings cover all of a judge that imports nothing.
        parts.append(code.digest)
    return workspace.cache() / f"noise-{fingerprint(*parts)}.json"


def _judged(run: Run, rubric: str) -> list[Grade]:
    found = ((grade, grade.criterion(rubric_criterion(rubric))) for grade in run.grades())
    return [grade for grade, criterion in found if criterion and criterion.passed is not None]


def _flip_rate(disagreement: float) -> float:
    """A verdict that strays from the usual one at rate q disagrees with a second at 2q(1 - q)."""
    return (1 - sqrt(max(0.0, 1 - 2 * disagreement))) / 2


def _mde_cost(runs: Sequence[Run], rubric: str, disagreement: float) -> tuple[float | None, float | None]:
    pairing = Pairing(runs[-1], runs[0])
    if len(pairing.sizes) < MIN_CLUSTERS:
        return None, None
    noise = split_noise(pairing.scores, "calibrated")
    trials = sum(len(pair.scores[1]) for pair in pairing.scored)
    scored = {pair.id for pair in pairing.scored}
    judged = sum(grade.scenario in scored for run in (runs[0], runs[-1]) for grade in _judged(run, rubric))
    total = noise.between + (noise.within or 0.0)
    from_judge = min(total, 100**2 * disagreement / 2 * judged / trials**2)
    factor = mde_factor(noise.freedom)
    return factor * sqrt(total), factor * (sqrt(total) - sqrt(total - from_judge))
