"""How often the statistics are wrong, on simulated suites: python -m benchmarks.statistics

A scenario's pass chance varies by cluster and by scenario. A change moves each cluster and each scenario by
its own amount, around the true effect, so that under no effect the two agents still differ.
"""

from itertools import product
from multiprocessing import Pool
from typing import NamedTuple

import numpy as np
import scipy.stats

from benchmarks import equal_agents
from benchmarks.common import print_table
from workbench.stats.agreement import Stratum, agreement
from workbench.stats.calibrated import cluster_interval, effective_clusters
from workbench.stats.correction import JudgedTrial, corrected_scores
from workbench.stats.decision import Decision
from workbench.stats.sequential import is_clear_regression

SUITES = 2000
TRIALS = 3
ITERATIONS = 2000

# For the labels' table. A row is an arm: the baseline, then the candidate.
TRUE_PASS_RATES = np.array([[0.65], [0.6]])
TRUE_DELTA = -5
FAILURES_THE_JUDGE_PASSES = np.array([[0.15], [0.45]])
TRUE_TPR = 0.92


class Shape(NamedTuple):
    """One row of the table of verdicts. Its values are also the row's seed."""

    clustered: bool
    continuous: bool
    skewed: bool
    clusters: int


def sizes_of(clusters, *, skewed=False):
    """Three scenarios a cluster on average; skewed sizes fall off as rank ** -0.9."""
    weights = np.arange(1, clusters + 1) ** -0.9 if skewed else np.ones(clusters)
    return np.maximum(1, np.rint(3 * clusters * weights / weights.sum())).astype(int)


def offsets(random, sizes, scenario_reach, cluster_reach):
    """One for each scenario: its cluster's, plus its own."""
    by_cluster = random.uniform(-cluster_reach, cluster_reach, len(sizes))
    by_scenario = random.uniform(-scenario_reach, scenario_reach, sizes.sum())
    return np.repeat(by_cluster, sizes) + by_scenario


def simulate(random, sizes, effect=0.0, *, continuous=False, clustered=False):
    """With `clustered`, a change moves whole clusters by up to 45 points, and there is one trial."""
    trials = TRIALS
    cluster_reach = 0.1
    if clustered:
        trials = 1
        cluster_reach = 0.45
    level = 0.55 + offsets(random, sizes, scenario_reach=0.12, cluster_reach=0.12)
    shift = effect / 100 + offsets(random, sizes, scenario_reach=0.1, cluster_reach=cluster_reach)
    chances = np.clip(np.stack([level - shift / 2, level + shift / 2], axis=1), 0.001, 0.999)[:, :, None]
    dimensions = (sizes.sum(), 2, trials)
    if continuous:
        scores = random.beta(4 * chances, 4 * (1 - chances), dimensions)
    else:
        scores = random.random(dimensions) < chances
    pairs = [(tuple(before), tuple(after)) for before, after in np.sort(100.0 * scores, axis=2).tolist()]
    return [pairs[end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]


def auto(clusters):
    return Decision(clusters, "auto", ITERATIONS).estimate


def intervals_of(clusters):
    """By auto, the bootstrap, the calibrated interval and the naive test."""
    pairs = [pair for cluster in clusters for pair in cluster]
    before = np.concatenate([baseline for baseline, _ in pairs])
    after = np.concatenate([candidate for _, candidate in pairs])
    naive = scipy.stats.ttest_ind(after, before, equal_var=False).confidence_interval()
    decision = Decision(clusters, "auto", ITERATIONS)
    return decision.estimate, decision.bootstrap, decision.calibrated, naive


def verdict_rates(random, shape, sizes, effect, suites):
    """Each method's percentage of gains found; with no effect, of verdicts either way."""
    hits = np.zeros(4)
    for _ in range(suites):
        clusters = simulate(random, sizes, effect, continuous=shape.continuous, clustered=shape.clustered)
        for method, interval in enumerate(intervals_of(clusters)):
            if interval.low > 0 or (interval.high < 0 and not effect):
                hits[method] += 1
    return 100 * hits / suites


def verdict_row(shape):
    sizes = sizes_of(shape.clusters, skewed=shape.skewed)
    random = np.random.default_rng([int(value) for value in shape])
    false_verdicts = verdict_rates(random, shape, sizes, effect=0, suites=SUITES)
    power = verdict_rates(random, shape, sizes, effect=10, suites=SUITES // 4)
    return (
        "clustered" if shape.clustered else "noisy",
        "continuous" if shape.continuous else "pass/fail",
        "skewed" if shape.skewed else "equal",
        f"{shape.clusters} ({effective_clusters(sizes.tolist()):.0f})",
        " / ".join(f"{rate:.1f}" for rate in false_verdicts),
        " / ".join(f"{rate:.0f}" for rate in power),
    )


def mde_row(count):
    sizes = sizes_of(count)
    random = np.random.default_rng(count)
    mde = np.mean([auto(simulate(random, sizes)).mde for _ in range(300)])
    found = np.mean([auto(simulate(random, sizes, mde)).verdict == "improvement" for _ in range(SUITES)])
    return count, auto(simulate(random, sizes)).method, f"{mde:.1f}", f"{found:.0%}"


def early_row(effect):
    sizes = sizes_of(60)
    random = np.random.default_rng(effect)
    saved = []
    with_stop = 0
    without = 0
    undecided_if_finished = []
    for _ in range(SUITES):
        clusters = simulate(random, sizes, -effect)
        stop = next((done for done in range(60) if is_clear_regression(clusters[:done], done / 60)), None)
        is_decided = auto(clusters).verdict != "no-reliable-change"
        saved.append(0 if stop is None else 1 - stop / 60)
        without += is_decided
        with_stop += is_decided or stop is not None
        if stop is not None:
            undecided_if_finished.append(not is_decided)
    return (
        -effect,
        f"{np.mean(saved):.0%}",
        f"{without / SUITES:.2%}",
        f"{with_stop / SUITES:.2%}",
        f"{sum(undecided_if_finished)} of {len(undecided_if_finished)}",
    )


def true_kappa_and_tnr():
    tp = np.mean(TRUE_PASS_RATES * TRUE_TPR)
    fp = np.mean((1 - TRUE_PASS_RATES) * FAILURES_THE_JUDGE_PASSES)
    fn = np.mean(TRUE_PASS_RATES) - tp
    tn = np.mean(1 - TRUE_PASS_RATES) - fp
    kappa = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
    return kappa, tn / (tn + fp)


def label_a_balanced_queue(random, truth, verdicts, labels):
    """The strata, and which trials got a label."""
    passes = random.binomial(labels, 0.5)
    is_labelled = np.zeros(truth.shape, bool)
    strata = []
    for verdict, count in ((True, passes), (False, labels - passes)):
        has_it = verdicts == verdict
        drawn = random.choice(np.flatnonzero(has_it), count, replace=False)
        is_labelled.flat[drawn] = True
        judged = [(verdict, bool(label)) for label in truth.flat[drawn]]
        strata.append(Stratum(share=np.mean(has_it), judged=judged, verdict=verdict, size=np.sum(has_it)))
    return strata, is_labelled


def corrected_arm(truth, verdicts, is_labelled):
    trials = []
    for label, verdict, has_label in zip(truth.tolist(), verdicts.tolist(), is_labelled, strict=True):
        trials.append(JudgedTrial(verdict, label if has_label else None))
    return corrected_scores(trials)


def corrected_delta_interval(truth, verdicts, is_labelled):
    baseline = corrected_arm(truth[0], verdicts[0], is_labelled[0])
    candidate = corrected_arm(truth[1], verdicts[1], is_labelled[1])
    deltas = (np.array(candidate.scores) - baseline.scores).reshape(-1, TRIALS).mean(axis=1)
    delta = cluster_interval(deltas[:, None].tolist(), baseline.added_variance + candidate.added_variance)
    return delta.low, delta.high


def holds(interval, value):
    low, high = interval
    return low <= value <= high


def label_row(labels):
    """Two arms of 200 scenarios. The judge passes 15% of one's failures, and 45% of the other's."""
    random = np.random.default_rng(labels)
    true_kappa, true_tnr = true_kappa_and_tnr()
    covered = np.zeros(4)
    for _ in range(SUITES):
        truth = random.random((2, 200 * TRIALS)) < TRUE_PASS_RATES
        verdicts = random.random(truth.shape) < np.where(truth, TRUE_TPR, FAILURES_THE_JUDGE_PASSES)
        strata, is_labelled = label_a_balanced_queue(random, truth, verdicts, labels)
        result = agreement(strata)
        covered += [
            holds(result.kappa_ci, true_kappa),
            holds(result.tpr_ci, TRUE_TPR),
            holds(result.tnr_ci, true_tnr),
            holds(corrected_delta_interval(truth, verdicts, is_labelled), TRUE_DELTA),
        ]
    return [labels] + [f"{count / SUITES:.1%}" for count in covered]


def main():
    methods = "auto / bootstrap / calibrated / naive"
    with Pool(2) as pool:
        print_table(["Clusters", "Method", "Mean MDE", "Found"], pool.imap(mde_row, (8, 15, 30, 60)))
        print_table(
            [
                "True effect",
                "Trials saved",
                "Verdicts without",
                "With --stop-early",
                "Stopped, yet undecided",
            ],
            pool.imap(early_row, (0, 8, 12, 15, 25)),
        )
        print_table(
            ["Labels", "Kappa", "TPR", "TNR", "Corrected delta"], pool.imap(label_row, (50, 100, 200))
        )
        either = (False, True)
        shapes = [Shape(*values) for values in product(either, either, either, (4, 8, 20, 100))]
        header = [
            "Suite",
            "Scores",
            "Sizes",
            "Clusters (effective)",
            f"False verdicts, %: {methods}",
            "Power at 10 points, %",
        ]
        print_table(header, pool.imap(verdict_row, shapes))
        designs = range(len(equal_agents.DESIGNS))
        print_table(equal_agents.HEADER, pool.imap(equal_agents.design_row, designs))
        print_table(["Scenarios", "Said falsely"], pool.imap(equal_agents.advice_row, (15, 60, 200)))


if __name__ == "__main__":
    main()
