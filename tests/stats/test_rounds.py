"""Rounds, margins and the suite's scope, against their formulas written out with SciPy."""

import numpy as np
import pytest
from scipy.stats import t

from workbench.stats.calibrated import calibrated
from workbench.stats.margin import MarginTest, bounds, narrowest_margin
from workbench.stats.rounds import RoundsRule
from workbench.stats.suite_scope import suite_interval

PLANNED = 5


def noise(scores):
    if scores.shape[1] == 1:
        return 0.0
    return (scores.var(axis=1, ddof=1) / scores.shape[1]).sum() / len(scores) ** 2


def by_the_formulas(before, after, scope, margin, is_paired, candidates):
    """With one scenario a cluster."""
    count, done = after.shape
    deltas = after.mean(axis=1) - before.mean(axis=1)
    trials = min(before.size, after.size)
    variance = deltas.var(ddof=1) / count
    luck = (100 / trials) ** 2
    rare = 0
    freedom = count - 1
    if scope == "suite":
        variance = noise(before) + noise(after)
        luck = (200 / trials) ** 2
        freedom = trials - count
    elif margin:
        luck = 0
        rare = (200 / count) ** 2
    total = variance + luck + rare
    distance = deltas.mean() + margin if margin else abs(deltas.mean())
    score = 1.96 * distance / (t.ppf(1 - 0.025 / candidates, freedom) * total**0.5)
    reducible = min(variance, noise(after) + is_paired * noise(before))
    if done == 1:
        reducible = max(variance - noise(before), variance / 2)
    known = 1 - (reducible + luck) * (1 - done / PLANNED) / total
    if score > 1.96 * known**0.5 + 2.33 * (1 - known) ** 0.5:
        return "shown"
    return "not-shown" if score < 1.96 * known**0.5 - 1.28 * (1 - known) ** 0.5 else "open"


def as_clusters(before, after):
    return [[(tuple(sorted(old)), tuple(sorted(new)))] for old, new in zip(before, after, strict=True)]


@pytest.mark.parametrize("scope", ["similar", "suite"])
@pytest.mark.parametrize("margin", [None, 15])
def test_the_rule_is_its_formulas(scope, margin):
    random = np.random.default_rng(1)
    seen = set()
    for _ in range(150):
        done = random.integers(2 if scope == "suite" else 1, PLANNED)
        is_paired = random.random() < 0.3
        candidates = int(random.choice([1, 4]))
        chances = random.beta(1, 0.6, (40, 1))
        before = 100.0 * (random.random((40, done if is_paired else PLANNED)) < chances)
        after = 100.0 * (random.random((40, done)) < chances * random.uniform(0.5, 1.1))
        clusters = as_clusters(before.tolist(), after.tolist())
        estimate = suite_interval(clusters) if scope == "suite" else calibrated(clusters)
        rule = RoundsRule(planned=PLANNED, margin=margin, baseline_grows=is_paired, candidates=candidates)
        outlook = rule.outlook(clusters, estimate, done)
        assert outlook == by_the_formulas(before, after, scope, margin, is_paired, candidates)
        seen.add(outlook)
        is_shown = estimate.verdict != "no-reliable-change"
        if margin:
            test = MarginTest(margin, bounds(clusters, estimate))
            is_shown = test.passes
            assert is_shown == (test.p_value < 0.05)
        if outlook == "shown" or (outlook == "not-shown" and candidates == 1):
            assert is_shown == (outlook == "shown"), "the ordinary interval must say the same"
    assert seen == {"shown", "not-shown", "open"}


def test_scores_with_no_spread_are_no_reason_to_stop():
    clusters = [[((50.0,), (40.0,))]] * 30
    assert RoundsRule(planned=3).outlook(clusters, calibrated(clusters), 1) == "open"


def test_the_narrowest_margin():
    assert narrowest_margin([1] * 50, 3, "similar") == pytest.approx(200 * t.ppf(0.975, 49) / 50)
    assert narrowest_margin([25, 25], 3, "suite") == pytest.approx(200 * t.ppf(0.975, 100) / 150)
