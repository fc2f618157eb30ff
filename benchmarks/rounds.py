"""What --until-decided, --margin and --scope suite save and risk: python -m benchmarks.rounds [FOLDER...]

Each FOLDER holds real score tables of one suite, one for each model. Every look and every verdict is the
product's own, on runs in memory.
"""

import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from benchmarks.repeated_suites import dealt, real_outcomes, real_pairs, simulated
from workbench.compare.comparison import Comparison
from workbench.compare.options import CompareOptions
from workbench.compare.rounds import deciding_interval
from workbench.compare.several import corrected_options
from workbench.records.manifest import FORMAT_VERSION, Grading, Manifest, Rounds, StoredScenario
from workbench.records.run import Run, empty_results
from workbench.records.trace_store import TracesInMemory
from workbench.records.trial import Grade
from workbench.stats.decision import Decision

SUITES = 4000
FEWER_SUITES = 1000
"""Where no rate near 5% is at stake."""
_DRAWS = 2000


@dataclass(frozen=True)
class Design:
    kind: str
    """Of simulated suite, or else a folder of real tables."""
    trials: int
    loss: float
    margin: float | None = None
    scope: str = "similar"
    is_paired: bool = False

    @property
    def is_real(self):
        return Path(self.kind).is_dir()

    @property
    def name(self):
        name = Path(self.kind).resolve().parent.name if self.is_real else self.kind
        return name + ", paired" * self.is_paired + ", `--scope suite`" * (self.scope == "suite")

    def suites(self, count):
        random = np.random.default_rng(zlib.crc32(f"{self.name} {self.trials} {self.loss}".encode()))
        draw = dealt if self.is_real else simulated
        return (draw(self.kind, random, self.trials, self.loss) for _ in range(count))


SIMULATED = [
    Design("flaky", 3, 10),
    Design("flaky", 5, 8),
    Design("steady", 5, 5),
    Design("near 97%", 5, 4),
    Design("scenarios break", 5, 12),
    Design("clustered", 5, 11),
    Design("skewed clusters", 5, 15),
    Design("flaky", 5, 8, is_paired=True),
    Design("flaky", 5, 8, scope="suite"),
]
MARGINS = [
    Design("flaky", 5, 8, margin=8),
    Design("steady", 5, 5, margin=5),
    Design("near 97%", 5, 5, margin=5),
    Design("20 that rarely break", 5, 5, margin=5),
    Design("40 that rarely break", 5, 12, margin=12),
    Design("100 that rarely break", 5, 5, margin=5),
    Design("200 that rarely break", 5, 3, margin=3),
    Design("flaky", 5, 8, margin=8, scope="suite"),
]


def empty_run(name, suite, trials):
    scenarios = []
    for number in range(len(suite.baseline)):
        links = [] if suite.cluster_of is None else [f"fixture {suite.cluster_of[number]}"]
        scenarios.append(StoredScenario(str(number), trials, links=links))
    manifest = Manifest(FORMAT_VERSION, id=name, name=name, created="", source="table", simulated=True)
    return Run(manifest, Grading(""), empty_results(scenarios), TracesInMemory())


def add_rounds(run, passes, rounds):
    grades = []
    for number in rounds:
        for scenario, passed in enumerate(passes[:, number].tolist()):
            grades.append(Grade(str(scenario), number, "passed" if passed else "failed", 100.0 * passed))
    run.absorb((), grades)


def whole_run(name, suite, passes):
    run = empty_run(name, suite, passes.shape[1])
    add_rounds(run, passes, range(passes.shape[1]))
    return run


@dataclass(frozen=True)
class Replay:
    rounds: int
    stopped: Comparison
    full: Comparison


def replay(design, suite):
    """It goes on past the stop, to see what the full run would have said."""
    options = CompareOptions(margin=design.margin, scope=design.scope)
    candidate = empty_run("candidate", suite, design.trials)
    candidate.manifest.rounds = Rounds(planned=design.trials)
    if design.is_paired:
        baseline = empty_run("baseline", suite, design.trials)
    else:
        baseline = whole_run("baseline", suite, suite.baseline)
    stopped = None
    rounds = design.trials
    for done in range(1, design.trials + 1):
        add_rounds(candidate, suite.candidate, [done - 1])
        if design.is_paired:
            add_rounds(baseline, suite.baseline, [done - 1])
        may_stop = stopped is None and done < design.trials
        if may_stop and deciding_interval(candidate, baseline, options, done, is_paired=design.is_paired):
            rounds = done
            baseline_then = baseline.as_if_planned(done) if design.is_paired else baseline
            stopped = Comparison(candidate.as_if_planned(done), baseline_then, options)
    full = Comparison(candidate, baseline, options)
    return Replay(rounds, stopped or full, full)


def default_verdict(replayed):
    return Decision(replayed.full.pairing.scores, "auto", _DRAWS).verdict


def rates(design, count, **questions):
    """Each question is asked of every replay. Their means, in percent."""
    totals = dict.fromkeys([*questions, "calls"], 0.0)
    for suite in design.suites(count):
        replayed = replay(design, suite)
        totals["calls"] += replayed.rounds / design.trials
        for name, question in questions.items():
            totals[name] += question(replayed)
    return {name: 100 * total / count for name, total in totals.items()}


def is_unchanged_by_stopping(replayed):
    return replayed.stopped.verdict == replayed.full.verdict


def rounds_row(design):
    unchanged = rates(
        replace(design, loss=0),
        SUITES,
        false=lambda each: each.stopped.verdict != "no-reliable-change",
        same=is_unchanged_by_stopping,
    )
    row = [design.name, design.trials, f"{design.loss or '–'}", f"{unchanged['false']:.1f}"]
    if not design.loss:
        return [*row, "", f"{unchanged['same']:.1f}", "", f"{unchanged['calls']:.0f}"]
    worse = rates(
        design,
        2 * FEWER_SUITES,
        found=lambda each: each.stopped.verdict == "regression",
        by_default=lambda each: default_verdict(each) == "regression",
        same=is_unchanged_by_stopping,
        covered=lambda each: each.stopped.estimate.low <= -design.loss <= each.stopped.estimate.high,
    )
    clear = rates(replace(design, loss=2 * design.loss), FEWER_SUITES, same=is_unchanged_by_stopping)
    # A real pair's true loss is known only roughly, and the suite's own differs from the population's.
    has_a_truth = not design.is_real and design.scope == "similar"
    return [
        *row,
        f"{worse['by_default']:.0f} / {worse['found']:.0f}",
        f"{min(each['same'] for each in (unchanged, worse, clear)):.1f}",
        f"{worse['covered']:.1f}" if has_a_truth else "",
        " / ".join(f"{each['calls']:.0f}" for each in (unchanged, worse, clear)),
    ]


def margin_row(design):
    at_the_margin = rates(
        design,
        SUITES,
        in_rounds=lambda each: each.stopped.margin.passed,
        in_full=lambda each: each.full.margin.passed,
    )
    by_default = rates(design, FEWER_SUITES // 2, passes=lambda each: default_verdict(each) != "regression")
    unchanged = rates(replace(design, loss=0), FEWER_SUITES, passes=lambda each: each.stopped.margin.passed)
    return (
        design.name,
        design.margin,
        f"{by_default['passes']:.0f}",
        f"{at_the_margin['in_full']:.1f} / {at_the_margin['in_rounds']:.1f}",
        f"{unchanged['passes']:.0f}",
        f"{unchanged['calls']:.0f}",
    )


def several_row(count):
    """How often any of some equal candidates gets a verdict, by the calibrated interval."""
    random = np.random.default_rng(count)
    alone = 0
    corrected = 0
    for _ in range(2 * FEWER_SUITES):
        suite = simulated("flaky", random, 3 * (count + 1), loss=0)
        baseline, *candidates = (
            whole_run("run", suite, part) for part in np.split(suite.baseline, count + 1, 1)
        )
        comparisons = [Comparison(each, baseline, CompareOptions("calibrated")) for each in candidates]
        alone += any(each.verdict != "no-reliable-change" for each in comparisons)
        again = zip(candidates, corrected_options(comparisons), strict=True)
        corrected += any(
            Comparison(run, baseline, options).verdict != "no-reliable-change" for run, options in again
        )
    return count, f"{50 * alone / FEWER_SUITES:.1f}", f"{50 * corrected / FEWER_SUITES:.1f}"


def real_designs(folder):
    """A loss is tried where the folder has many models that far apart."""
    trials = min(5, real_outcomes(folder).shape[2] // 2)
    has_pairs = min(len(real_pairs(folder, loss)) for loss in (8, 16)) >= 10
    design = Design(folder, trials, loss=8 if has_pairs else 0)
    return [design, replace(design, scope="suite")]


def main():
    designs = SIMULATED + [design for folder in sys.argv[1:] for design in real_designs(folder)]
    with ProcessPoolExecutor() as pool:
        header = ["Suite", "Trials", "Loss", "False verdicts", "Found: default / rounds", "Same verdict"]
        print_table([*header, "Coverage", "Calls: no change / loss / double"], pool.map(rounds_row, designs))
        header = ["Suite", "Margin", "Passes by default", "False passes: full / rounds"]
        print_table([*header, "Equal agents pass", "Their calls"], pool.map(margin_row, MARGINS))
        print_table(["Candidates", "Any false verdict, alone", "Corrected"], pool.map(several_row, (3, 6)))


if __name__ == "__main__":
    main()
