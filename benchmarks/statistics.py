"""How often the statistics are wrong, on simulated suites: python -m benchmarks.statistics

A scenario's pass chance varies by cluster and by scenario. A change moves each cluster and each scenario by
its own amount, around the true effect, so that under no effect the two agents still differ.
"""

from itertools import product
from multiprocessing import Pool

import numpy as np
import scipy.stats

from benchmarks import equal_agents
from benchmarks.common import print_table
from workbench.stats.agreement import Stratum, agreement
from workbench.stats.calibrated import cluster_interval, effective_clusters
from workbench.stats.correction import JudgedTrial, corrected_scores
from workbench.stats.decision import Decision
from workbench.stats.sequential import is_clear_regression

SUITES, TRIALS, ITERATIONS = 2000, 3, 2000


def sizes_of(clusters, skewed):
    """Three scenarios a cluster on average; skewed sizes fall off as rank ** -0.9."""
    weights = np.arange(1, clusters + 1) ** -0.9 if skewed else np.ones(clusters)
    return np.maximum(1, np.rint(3 * clusters * weights / weights.sum())).astype(int)


def simulate(random, sizes, effect=0.0, continuous=False, clustered=False):
    """With `clustered`, a change moves whole clusters by up to 45 points, and there is one trial."""

    def varying(reach, cluster_reach):
        return np.repeat(random.uniform(-cluster_reach, cluster_reach, len(sizes)), sizes) + random.uniform(
            -reach, reach, sizes.sum()
        )

    level, shift = 0.55 + varying(0.12, 0.12), effect / 100 + varying(0.1, 0.45 if clustered else 0.1)
    chances = np.clip(np.stack([level - shift / 2, level + shift / 2], axis=1), 0.001, 0.999)[:, :, None]
    shape = (sizes.sum(), 2, 1 if clustered else TRIALS)
    scores = (
        random.beta(4 * chances, 4 * (1 - chances), shape) if continuous else random.random(shape) < chances
    )
    pairs = [(tuple(before), tuple(after)) for before, after in np.sort(100.0 * scores, axis=2).tolist()]
    return [pairs[end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]


def auto(clusters):
    return Decision(clusters, "auto", ITERATIONS).estimate


def verdict_cell(cell):
    clustered, continuous, skewed, count = cell
    sizes, random = sizes_of(count, skewed), np.random.default_rng([*map(int, cell)])
    effective, rates = effective_clusters(sizes.tolist()), []
    for effect, suites in ((0, SUITES), (10, SUITES // 4)):
        hits = np.zeros(4)
        for _ in range(suites):
            clusters = simulate(random, sizes, effect, continuous, clustered)
            before, after = (
                np.concatenate([pair[arm] for each in clusters for pair in each]) for arm in (0, 1)
            )
            naive = scipy.stats.ttest_ind(after, before, equal_var=False).confidence_interval()
            decision = Decision(clusters, "auto", ITERATIONS)
            intervals = (decision.estimate, decision.bootstrap, decision.calibrated, naive)
            for at, interval in enumerate(intervals):
                hits[at] += interval.low > 0 or (interval.high < 0 and not effect)
        rates.append(" / ".join(f"{100 * hit / suites:.{0 if effect else 1}f}" for hit in hits))
    return (
        "clustered" if clustered else "noisy",
        "continuous" if continuous else "pass/fail",
        "skewed" if skewed else "equal",
        f"{count} ({effective:.0f})",
        *rates,
    )


def mde_cell(count):
    sizes, random = sizes_of(count, False), np.random.default_rng(count)
    mde = np.mean([auto(simulate(random, sizes)).mde for _ in range(300)])
    found = np.mean([auto(simulate(random, sizes, mde)).verdict == "improvement" for _ in range(SUITES)])
    return count, auto(simulate(random, sizes)).method, f"{mde:.1f}", f"{found:.0%}"


def early_cell(effect):
    sizes, random = sizes_of(60, False), np.random.default_rng(effect)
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


def label_cell(labels):
    """Two arms of 200 scenarios. The judge passes 15% of one's failures, and 45% of the other's."""
    random, covered = np.random.default_rng(labels), np.zeros(4)
    truly, lenient, tpr = np.array([[0.65], [0.6]]), np.array([[0.15], [0.45]]), 0.92
    tp, fp = np.mean(truly * tpr), np.mean((1 - truly) * lenient)
    fn, tn = np.mean(truly) - tp, np.mean(1 - truly) - fp
    kappa = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
    for _ in range(SUITES):
        truth = random.random((2, 200 * TRIALS)) < truly
        verdict = random.random(truth.shape) < np.where(truth, tpr, lenient)
        passes = random.binomial(labels, 0.5)
        chosen, strata = np.zeros(truth.size, bool), []
        for side, count in ((True, passes), (False, labels - passes)):
            drawn = random.choice(np.flatnonzero(verdict == side), count, replace=False)
            chosen[drawn] = True
            strata.append(
                Stratum(
                    np.mean(verdict == side),
                    [(side, bool(label)) for label in truth.flat[drawn]],
                    side,
                    np.sum(verdict == side),
                )
            )
        result = agreement(strata)
        arms = [
            corrected_scores([JudgedTrial(v, t if c else None) for v, t, c in zip(*columns, strict=True)])
            for columns in zip(verdict.tolist(), truth.tolist(), chosen.reshape(2, -1).tolist(), strict=True)
        ]
        deltas = (np.array(arms[1][0]) - arms[0][0]).reshape(-1, TRIALS).mean(axis=1)
        delta = cluster_interval(deltas[:, None].tolist(), arms[0][1] + arms[1][1])
        intervals = (result.kappa_ci, result.tpr_ci, result.tnr_ci, (delta.low, delta.high))
        covered += [
            low <= true <= high
            for (low, high), true in zip(intervals, (kappa, tpr, tn / (tn + fp), -5), strict=True)
        ]
    return labels, *(f"{count / SUITES:.1%}" for count in covered)


def main():
    methods = "auto / bootstrap / calibrated / naive"
    with Pool(2) as pool:
        print_table(["Clusters", "Method", "Mean MDE", "Found"], pool.imap(mde_cell, (8, 15, 30, 60)))
        print_table(
            [
                "True effect",
                "Trials saved",
                "Verdicts without",
                "With --stop-early",
                "Stopped, yet undecided",
            ],
            pool.imap(early_cell, (0, 8, 12, 15, 25)),
        )
        print_table(
            ["Labels", "Kappa", "TPR", "TNR", "Corrected delta"], pool.imap(label_cell, (50, 100, 200))
        )
        cells = product((False, True), (False, True), (False, True), (4, 8, 20, 100))
        header = [
            "Suite",
            "Scores",
            "Sizes",
            "Clusters (effective)",
            f"False verdicts, %: {methods}",
            "Power at 10 points, %",
        ]
        print_table(header, pool.imap(verdict_cell, cells))
        designs = range(len(equal_agents.DESIGNS))
        print_table(equal_agents.HEADER, pool.imap(equal_agents.design_row, designs))
        print_table(["Scenarios", "Said falsely"], pool.imap(equal_agents.advice_row, (15, 60, 200)))


if __name__ == "__main__":
    main()
