"""A judge against labels. Pass is the positive class."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from workbench.stats.arrays import Floats, random_stream

Interval = tuple[float, float]
Judged = tuple[bool, bool]
"""The judge's verdict, then the label."""

WANTED_HALF_WIDTH = 0.1
FEW_LABELS = 10
_CELLS: tuple[Judged, ...] = ((True, True), (True, False), (False, True), (False, False))
_DRAWS = 10_000


@dataclass(frozen=True)
class Stratum:
    """A random sample from a part of the population."""

    share: float
    judged: Sequence[Judged]
    verdict: bool | None = None
    """The verdict that selected this part; None for a sample of the whole."""
    size: float | None = None
    """How many traces the part holds, where its share was counted from a pool that is itself a sample."""


@dataclass(frozen=True)
class Agreement:
    tp: int
    fp: int
    fn: int
    tn: int
    kappa: float | None
    kappa_ci: Interval | None
    tpr: float | None
    tpr_ci: Interval | None
    tnr: float | None
    tnr_ci: Interval | None
    leniency: float
    """The judge's pass rate minus the labels', in points."""
    leniency_ci: Interval
    weighted: bool

    @property
    def n(self) -> int:
        return self.tp + self.fp + self.fn + self.tn

    @property
    def more_labels(self) -> int | None:
        """About how many more would narrow kappa's interval to the wanted width."""
        if self.kappa_ci is None:
            return None
        half_width = (self.kappa_ci[1] - self.kappa_ci[0]) / 2
        return max(0, ceil(self.n * ((half_width / WANTED_HALF_WIDTH) ** 2 - 1)))


def agreement(strata: Sequence[Stratum]) -> Agreement:
    """Each stratum must hold at least one label."""
    random = random_stream()
    cells, drawn, raw = np.zeros(4), np.zeros((_DRAWS, 4)), np.zeros(4, dtype=int)
    whole = sum(stratum.share for stratum in strata)
    # While the judge is the one that selected the strata, half of each one's cells cannot occur.
    same_judge = all(s.verdict in (None, verdict) for s in strata for verdict, _ in s.judged)
    shares = np.array(
        [
            s.share * random.gamma(s.size, 1 / s.size, _DRAWS) if s.size else np.full(_DRAWS, s.share)
            for s in strata
        ]
    )
    for stratum, share in zip(strata, shares / shares.sum(axis=0), strict=True):
        tally = Counter(stratum.judged)
        counts = np.array([tally[cell] for cell in _CELLS])
        possible = np.array([not same_judge or stratum.verdict in (None, verdict) for verdict, _ in _CELLS])
        raw += counts
        cells += stratum.share / whole * counts / counts.sum()
        drawn[:, possible] += share[:, None] * random.dirichlet(counts[possible] + 0.5, _DRAWS)
    tp, fp, fn, tn = (int(count) for count in raw)
    weighted = any(stratum.verdict is not None for stratum in strata)
    kappa, tpr, tnr, leniency = _figures(cells)
    kappas, tprs, tnrs, leniencies = _figures(drawn.T)
    return Agreement(
        *(tp, fp, fn, tn),
        kappa=_number(kappa),
        kappa_ci=None if np.isnan(kappa) else _percentiles(kappas, kappa),
        tpr=_number(tpr),
        tpr_ci=_rate_interval(tp, tp + fn, _percentiles(tprs, tpr) if weighted else None),
        tnr=_number(tnr),
        tnr_ci=_rate_interval(tn, tn + fp, _percentiles(tnrs, tnr) if weighted else None),
        leniency=float(leniency),
        leniency_ci=_percentiles(leniencies, leniency),
        weighted=weighted,
    )


def simple_agreement(judged: Iterable[Judged]) -> Agreement:
    return agreement([Stratum(1.0, list(judged))])


def wilson(hits: int, total: int) -> Interval | None:
    if not total:
        return None
    z = 1.959964
    centre = (hits + z * z / 2) / (total + z * z)
    reach = z * sqrt(hits * (total - hits) / total + z * z / 4) / (total + z * z)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def _rate_interval(hits: int, total: int, weighted: Interval | None) -> Interval | None:
    plain = wilson(hits, total)
    if plain is None or weighted is None:
        return plain
    # On a handful of labels the weighted interval is mostly its prior, so it may not be the narrower one.
    return weighted if total >= FEW_LABELS else (min(plain[0], weighted[0]), max(plain[1], weighted[1]))


def _figures(cells: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    tp, fp, fn, tn = cells
    with np.errstate(invalid="ignore", divide="ignore"):
        kappa = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
        return kappa, tp / (tp + fn), tn / (tn + fp), 100 * (fp - fn)


def _number(value: Floats) -> float | None:
    return None if np.isnan(value) else float(value)


def _percentiles(draws: Floats, estimate: Floats) -> Interval:
    low, high = (float(bound) for bound in np.percentile(draws, [2.5, 97.5]))
    # A rate seen at 0 or 1 lies outside its smoothed percentiles.
    return min(low, float(estimate)), max(high, float(estimate))
