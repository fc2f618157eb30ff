"""The input and the output that both interval methods share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import fsum
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from workbench.stats.arrays import Floats

Scores = tuple[float, ...]
Pair = tuple[Scores, Scores]
"""One scenario's baseline and candidate scores, each sorted and not empty."""
Clusters = Sequence[Sequence[Pair]]

Method = Literal["bootstrap", "calibrated"]
Scope = Literal["similar", "suite"]
"""What a verdict is about: scenarios like these, or exactly these."""
Verdict = Literal["improvement", "regression", "no-reliable-change"]

MIN_CLUSTERS = 3
PASS_FAIL = frozenset((0.0, 100.0))
BOOTSTRAP_MDE_FACTOR = 2.8
"""Standard errors that an effect needs to be found 80% of the time, where the noise is normal."""


@dataclass(frozen=True)
class Estimate:
    """A delta with its 95% interval, from `low` to `high`."""

    method: Method
    delta: float
    low: float
    high: float
    p_superiority: float
    """The manual's P(better)."""
    mde: float | None
    """The minimum detectable effect. None when the data show no spread at all, and so say nothing of it."""
    standard_error: float
    freedom: float | None = None
    """The calibrated interval's degrees of freedom."""
    scope: Scope = "similar"
    draws: "Floats | None" = field(default=None, compare=False, repr=False)

    @property
    def verdict(self) -> Verdict:
        if rounded(self.low) > 0:
            return "improvement"
        if rounded(self.high) < 0:
            return "regression"
        return "no-reliable-change"

    @property
    def reach(self) -> float:
        """The largest change, either way, that the interval leaves possible."""
        return max(-self.low, self.high)

    @property
    def p_value(self) -> float:
        return 2 * min(self.p_superiority, 1 - self.p_superiority)


def attainable(mde: float | None) -> float | None:
    """No change is larger than 100 points, so a larger MDE means that none can be detected."""
    if mde is None or mde > 100:
        return None
    return mde


def rounded(value: float) -> float:
    """Without floating-point dust, so that it cannot decide a sign. Never minus zero."""
    return round(float(value), 9) + 0.0


def pair_delta(pair: Pair) -> float:
    baseline, candidate = pair
    return fsum(candidate) / len(candidate) - fsum(baseline) / len(baseline)


def deltas_of(clusters: Clusters) -> list[list[float]]:
    return [[pair_delta(pair) for pair in cluster] for cluster in clusters]


def mean_delta(clusters: Clusters) -> float:
    deltas = [pair_delta(pair) for cluster in clusters for pair in cluster]
    return rounded(fsum(deltas) / len(deltas))
