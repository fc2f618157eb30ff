"""Two equal agents in the designs that mislead an interval, compared as the product compares them."""

from dataclasses import dataclass

import numpy as np

from workbench.compare.comparison import Comparison
from workbench.compare.options import CompareOptions
from workbench.records.manifest import FORMAT_VERSION, Grading, Manifest, StoredScenario
from workbench.records.run import Run, empty_results
from workbench.records.trace_store import TracesInMemory
from workbench.records.trial import Grade

SUITES = 2000
HEADER = [
    "Kind",
    "Scenarios",
    "Pass rate",
    "Trials",
    "Also",
    "False verdicts, %: auto / bootstrap",
    "Refused, %",
]


@dataclass(frozen=True)
class Arm:
    trials: int
    errors_on_failures: float = 0.0
    errors_on_passes: float = 0.0


@dataclass(frozen=True)
class Design:
    """One row of the table: both agents have this pass rate."""

    kind: str
    scenarios: int
    pass_rate: float
    baseline: Arm
    candidate: Arm
    also: str = ""
    failing_score: float = 0.0


_QUARTER = Arm(3, errors_on_failures=0.25)
_RANDOM = Arm(3, errors_on_failures=0.05, errors_on_passes=0.05)
_HALF_CREDIT = "a failure scores 50"
DESIGNS = [
    Design("near the ceiling", 20, 0.9, Arm(1), Arm(1)),
    Design("near the ceiling", 30, 0.95, Arm(3), Arm(3)),
    Design("near the ceiling", 100, 0.95, Arm(1), Arm(1)),
    Design("near the ceiling", 100, 0.98, Arm(3), Arm(3)),
    Design("near the ceiling", 100, 0.95, Arm(1), Arm(1), _HALF_CREDIT, 50.0),
    Design("single trials", 20, 0.55, Arm(1), Arm(1)),
    Design("unequal trials", 30, 0.95, Arm(10), Arm(1)),
    Design("unequal trials", 30, 0.95, Arm(1), Arm(10)),
    Design("unequal trials", 60, 0.95, Arm(5), Arm(1)),
    Design("unequal trials", 100, 0.95, Arm(10), Arm(1)),
    Design("unequal trials", 300, 0.99, Arm(10), Arm(1)),
    Design("unequal trials", 100, 0.55, Arm(10), Arm(1)),
    Design("unequal trials", 30, 0.95, Arm(10), Arm(1), _HALF_CREDIT, 50.0),
    Design("unequal trials", 100, 0.98, Arm(10), Arm(1), _HALF_CREDIT, 50.0),
    Design("biased errors", 100, 0.75, Arm(3), _QUARTER, "a quarter of the candidate's failures error"),
    Design("biased errors", 500, 0.75, Arm(3), _QUARTER, "a quarter of the candidate's failures error"),
    Design("biased errors", 500, 0.75, _QUARTER, Arm(3), "a quarter of the baseline's failures error"),
    Design("random errors", 500, 0.75, _RANDOM, _RANDOM, "5% of all trials error"),
]


def simulated_run(random, name, design, arm):
    scenarios = [StoredScenario(f"s{number}", arm.trials) for number in range(design.scenarios)]
    passes = random.random((design.scenarios, arm.trials)) < design.pass_rate
    errors = random.random(passes.shape) < np.where(passes, arm.errors_on_passes, arm.errors_on_failures)
    grades = []
    for scenario, passed_row, errored_row in zip(scenarios, passes.tolist(), errors.tolist(), strict=True):
        for trial in range(arm.trials):
            if errored_row[trial]:
                grades.append(Grade(scenario.id, trial, "errored"))
            elif passed_row[trial]:
                grades.append(Grade(scenario.id, trial, "passed", 100.0))
            else:
                grades.append(Grade(scenario.id, trial, "failed", design.failing_score))
    manifest = Manifest(FORMAT_VERSION, id=name, name=name, created="", source="table", simulated=True)
    run = Run(manifest, Grading(""), empty_results(scenarios), TracesInMemory())
    run.absorb((), grades)
    return run


def design_row(number):
    """The bootstrap's column is that interval on the graded trials, with no check of the ungraded ones."""
    design = DESIGNS[number]
    random = np.random.default_rng(number)
    unguarded = CompareOptions("bootstrap", allow_partial=True)
    by_auto = []
    by_bootstrap = []
    for _ in range(SUITES):
        baseline = simulated_run(random, "baseline", design, design.baseline)
        candidate = simulated_run(random, "candidate", design, design.candidate)
        by_auto.append(Comparison(candidate, baseline, CompareOptions()).verdict)
        by_bootstrap.append(Comparison(candidate, baseline, unguarded).verdict)
    return (
        design.kind,
        design.scenarios,
        f"{design.pass_rate:.0%}",
        f"{design.baseline.trials} against {design.candidate.trials}",
        design.also,
        f"{percent_false(by_auto):.1f} / {percent_false(by_bootstrap):.1f}",
        f"{100 * by_auto.count('refused') / SUITES:.1f}",
    )


def percent_false(verdicts):
    return 100 * (verdicts.count("improvement") + verdicts.count("regression")) / len(verdicts)


def advice_row(scenarios):
    """Endless trials would tell equal agents apart from any change, so the claim is false here."""
    design = Design("advice", scenarios, 0.7, Arm(3), Arm(3))
    random = np.random.default_rng(scenarios)
    claims = 0
    for _ in range(SUITES):
        baseline = simulated_run(random, "baseline", design, design.baseline)
        candidate = simulated_run(random, "candidate", design, design.candidate)
        advice = Comparison(candidate, baseline, CompareOptions()).advice or ""
        claims += "no number of trials" in advice
    return scenarios, f"{claims / SUITES:.1%}"
