"""Pairs of runs with repeated pass/fail trials, simulated or dealt from real ones."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from workbench.tasks.choosing import choose_runs

SCENARIOS = 100
_SAMPLES = 10
"""Behind each score of a table that has one row a scenario."""
_BETAS = {"flaky": (0.63, 1.5), "steady": (0.63, 0.25), "near 97%": (0.97, 5)}
"""The mean and the concentration of the scenarios' chances of passing."""


@dataclass(frozen=True)
class Trials:
    """Whether each trial passed, by scenario and then by round."""

    baseline: np.ndarray
    candidate: np.ndarray
    cluster_of: np.ndarray | None = None


def simulated(kind, random, trials, loss):
    """The true change is a loss of that many points."""
    cluster_of = None
    if kind in _BETAS:
        before = _chances(kind, random)
        after = before * (1 - loss / 100 / _BETAS[kind][0])
    elif kind == "scenarios break":
        before = _chances("flaky", random)
        redrawn = np.where(random.random(SCENARIOS) < 0.2, _chances("flaky", random), before)
        after = np.where(random.random(SCENARIOS) < loss / 63, 0, redrawn)
    elif kind.endswith("rarely break"):
        before = np.full(int(kind.split()[0]), 0.99)
        after = np.where(random.random(len(before)) < loss / 99, 0, before)
    else:
        before, after, cluster_of = _clustered(random, loss, is_skewed=kind == "skewed clusters")
    baseline, candidate = (random.random((len(each), trials)) < each[:, None] for each in (before, after))
    return Trials(baseline, candidate, cluster_of)


def _chances(kind, random):
    mean, concentration = _BETAS[kind]
    return random.beta(mean * concentration, (1 - mean) * concentration, SCENARIOS)


def _clustered(random, loss, is_skewed):
    sizes = np.full(33, 3)
    if is_skewed:
        shares = np.arange(1, 101) ** -0.9
        sizes = np.maximum(1, np.rint(300 * shares / shares.sum())).astype(int)
    cluster_of = np.repeat(np.arange(len(sizes)), sizes)

    def varied(by_scenario, by_cluster):
        shared = random.uniform(-by_cluster, by_cluster, len(sizes))
        return shared[cluster_of] + random.uniform(-by_scenario, by_scenario, len(cluster_of))

    level = 0.55 + varied(0.12, 0.12)
    change = varied(0.1, 0.45 if is_skewed else 0.1) - loss / 100
    return level - change / 2, level + change / 2, cluster_of


@cache
def real_outcomes(folder):
    """By model, scenario and trial. The folder has one score table for each model."""
    models = []
    for path in sorted(Path(folder).glob("*.csv")):
        results = choose_runs(None, str(path)).candidate.run.results
        models.append([_outcomes(results[name].scores) for name in sorted(results)])
    return np.array(models)


def _outcomes(scores):
    if len(scores) > 1:
        return [score == 100 for score in scores]
    return np.arange(_SAMPLES) < round(scores[0] / 100 * _SAMPLES)


def real_pairs(folder, loss):
    """Of a baseline and a candidate that is worse by about that much."""
    means = 100 * real_outcomes(folder).mean(axis=(1, 2))
    gaps = means[:, None] - means
    return np.argwhere((gaps >= 0.75 * loss) & (gaps <= 1.25 * loss))


def dealt(folder, random, trials, loss):
    """No trial is used twice. With no loss, one model's trials are split between the two runs."""
    outcomes = real_outcomes(folder)
    scenarios = random.permutation(outcomes.shape[1])[:SCENARIOS]
    if not loss:
        shuffled = random.permuted(outcomes[random.integers(len(outcomes)), scenarios], axis=1)
        return Trials(shuffled[:, :trials], shuffled[:, trials : 2 * trials])
    models = random.choice(real_pairs(folder, loss))
    baseline, candidate = (random.permuted(outcomes[model, scenarios], axis=1) for model in models)
    return Trials(baseline[:, :trials], candidate[:, :trials])
