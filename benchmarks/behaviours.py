"""How often `explain` flags a behaviour of one agent against itself: python -m benchmarks.behaviours [LOG]

LOG is a file that `import` reads, with at least four trials of each scenario. They are dealt to two arms.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from benchmarks.common import print_table
from workbench.tasks.choosing import choose_runs
from workbench.triage.behaviours import compare_behaviours
from workbench.triage.conduct import Conduct, ConductReader

SUITES = 2000
SUITES_FOR_POWER = 300
TOOL_RATES = np.array([0.95, 0.9, 0.7, 0.5, 0.5, 0.3, 0.3, 0.2, 0.1, 0.1, 0.05, 0.02])
MOVED_TOOL = 3
MOVED_TO = 0.8
"""Where power is measured, the candidate's rate of that tool."""


@dataclass(frozen=True)
class Design:
    sizes: tuple[int, ...]
    """Of the clusters."""
    baseline_trials: int
    candidate_trials: int
    cluster_noise: float = 0.0
    """How far, in log odds, a run moves all the scenarios of a cluster together."""

    @property
    def suite(self):
        if max(self.sizes) == 1:
            return f"{len(self.sizes)} scenarios"
        kind = "equal" if len(set(self.sizes)) == 1 else "skewed"
        return f"{sum(self.sizes)} scenarios in {len(self.sizes)} {kind} clusters"


_SKEWED = tuple(round(17 * rank**-0.9) for rank in range(1, 21))
DESIGNS = [
    Design((1,) * 10, 3, 3),
    Design((1,) * 20, 1, 1),
    Design((1,) * 20, 3, 3),
    Design((1,) * 50, 1, 1),
    Design((1,) * 50, 3, 3),
    Design((1,) * 200, 1, 1),
    Design((1,) * 50, 5, 1),
    Design((5,) * 8, 3, 3, cluster_noise=1.0),
    Design((3,) * 20, 3, 3, cluster_noise=1.0),
    Design(_SKEWED, 3, 3, cluster_noise=1.0),
]
SPLITS = [(20, 1, 1), (20, 2, 2), (50, 1, 1), (50, 2, 2), (50, 3, 1)]
"""The number of scenarios, and each arm's trials."""


def log_odds(rates):
    return np.log(rates / (1 - rates))


def simulated_trials(random, odds, turns, count):
    """The last three odds are of a tool error, a repeated call and being cut off."""
    conducts = []
    for number, happened in enumerate((random.random((count, len(odds))) < 1 / (1 + np.exp(-odds))).tolist()):
        taken = 1 + int(random.poisson(turns)) + sum(happened)
        conducts.append(
            Conduct(
                trial=number,
                passed=not happened[-3],
                turns=taken,
                length=int(taken * random.lognormal(5, 0.8)),
                was_cut_off=happened[-1],
                calls_are_known=True,
                tools=tuple(f"t{tool}" for tool in range(len(TOOL_RATES)) if happened[tool]),
                calls=(),
                met_a_tool_error=happened[-3],
                repeated_a_call=happened[-2],
                deviations=None,
            )
        )
    return conducts


def simulated_suite(random, design, has_moved=False):
    usual = log_odds(np.array([*TOOL_RATES, 0.15, 0.1, 0.03]))
    moved = usual.copy()
    if has_moved:
        moved[MOVED_TOOL] = log_odds(MOVED_TO)
    clusters = []
    baseline = {}
    candidate = {}
    for cluster, size in enumerate(design.sizes):
        before, after = random.normal(0, design.cluster_noise, (2, len(usual)))
        names = [f"{cluster}-{number}" for number in range(size)]
        for name in names:
            own = random.normal(0, 1.5, len(usual))
            turns = random.gamma(2, 3)
            baseline[name] = simulated_trials(random, usual + own + before, turns, design.baseline_trials)
            candidate[name] = simulated_trials(random, moved + own + after, turns, design.candidate_trials)
        clusters.append(names)
    return compare_behaviours(clusters, baseline, candidate)


def false_findings(explanations):
    """The percent of suites with a flag, and with an uncorrected interval that leaves out 0."""
    flagged = 0
    uncorrected = 0
    for behaviours in explanations:
        flagged += any(each.flagged for each in behaviours)
        uncorrected += any(each.estimate and each.estimate.p_value < 0.05 for each in behaviours)
    return f"{100 * flagged / SUITES:.1f}", f"{100 * uncorrected / SUITES:.0f}"


def design_row(number):
    design = DESIGNS[number]
    random = np.random.default_rng(number)
    false = false_findings(simulated_suite(random, design) for _ in range(SUITES))
    found = 0
    for _ in range(SUITES_FOR_POWER):
        behaviours = simulated_suite(random, design, has_moved=True)
        found += any(each.flagged and each.measure.tool == f"t{MOVED_TOOL}" for each in behaviours)
    trials = f"{design.baseline_trials} against {design.candidate_trials}"
    return design.suite, trials, *false, f"{100 * found / SUITES_FOR_POWER:.0f}"


@cache
def real_conducts(path):
    run = choose_runs(None, path).candidate.run
    reader = ConductReader([run])
    return {name: reader.read(run, name) for name in run.results}


def dealt_suite(random, conducts, scenarios, baseline_trials, candidate_trials):
    baseline = {}
    candidate = {}
    for name in random.choice(list(conducts), scenarios, replace=False).tolist():
        trials = [conducts[name][index] for index in random.permutation(len(conducts[name]))]
        baseline[name] = trials[:baseline_trials]
        candidate[name] = trials[baseline_trials : baseline_trials + candidate_trials]
    return compare_behaviours([[name] for name in baseline], baseline, candidate)


def split_row(path, split):
    random = np.random.default_rng(split)
    false = false_findings(dealt_suite(random, real_conducts(path), *split) for _ in range(SUITES))
    return f"{split[0]} scenarios", f"{split[1]} against {split[2]}", *false


def main():
    header = ["Suite", "Trials", "Something flagged, %", "Without the correction, %"]
    with ProcessPoolExecutor() as pool:
        for path in sys.argv[1:]:
            print_table(header, pool.map(partial(split_row, path), SPLITS))
        print_table([*header, "A real change found, %"], pool.map(design_row, range(len(DESIGNS))))


if __name__ == "__main__":
    main()
