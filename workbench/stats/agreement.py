"""A judge against labels. Pass is the positive class."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.stats.arrays import Floats, random_stream

Interval = tuple[float, float]
Judged = tuple[bool, bool]
"""The judge's verdict, then the label."""

WANTED_HALF_WIDTH = 0.1
FEW_LABELS = 10
ENOUGH_LABELS = 50
GOOD_KAPPA = 0.6
_CELLS: tuple[Judged, ...] = ((True, True), (True, False), (False, True), (False, False))
"""The four cells of the table of verdicts by labels, in the order tp, fp, fn, tn."""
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

    @property
    def counts(self) -> NDArray[np.int64]:
        """Its labels in each of the four cells."""
        tally = Counter(self.judged)
        return np.array([tally[cell] for cell in _CELLS])

    def admits(self, verdict: bool) -> bool:
        return self.verdict in (None, verdict)


@dataclass(frozen=True)
class Agreement:
    """How well a judge's verdicts match the labels. Each `_ci` is a 95% interval.

    tp and fp count the judge's passes that are labelled pass and fail; fn and tn its fails, likewise.
    tpr is the share of labelled passes that the judge passes, and tnr that of labelled fails that it fails.
    """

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
        low, high = self.kappa_ci
        half_width = (high - low) / 2
        return max(0, ceil(self.n * ((half_width / WANTED_HALF_WIDTH) ** 2 - 1)))


class _Figures(NamedTuple):
    """Each is one number for one table, or an array for many tables."""

    kappa: Floats
    tpr: Floats
    tnr: Floats
    leniency: Floats


def agreement(strata: Sequence[Stratum]) -> Agreement:
    """Each stratum must hold at least one label."""
    tp, fp, fn, tn = np.sum([stratum.counts for stratum in strata], axis=0).tolist()
    seen = _figures(_weighted_table(strata))
    drawn = _figures(_plausible_tables(strata).T)
    kappa_ci = None
    if not np.isnan(seen.kappa):
        kappa_ci = _percentiles(drawn.kappa, seen.kappa)
    weighted = any(stratum.verdict is not None for stratum in strata)
    if weighted:
        tpr_ci = _weighted_rate_interval(tp, tp + fn, _percentiles(drawn.tpr, seen.tpr))
        tnr_ci = _weighted_rate_interval(tn, tn + fp, _percentiles(drawn.tnr, seen.tnr))
    else:
        tpr_ci = wilson(tp, tp + fn)
        tnr_ci = wilson(tn, tn + fp)
    return Agreement(
        tp=tp,
        fp=fp,
        fn=fn,
        tn=tn,
        kappa=_number(seen.kappa),
        kappa_ci=kappa_ci,
        tpr=_number(seen.tpr),
        tpr_ci=tpr_ci,
        tnr=_number(seen.tnr),
        tnr_ci=tnr_ci,
        leniency=float(seen.leniency),
        leniency_ci=_percentiles(drawn.leniency, seen.leniency),
        weighted=weighted,
    )


def kappa_in_words(kappa: float) -> str:
    """Of kappa as it is shown, to two places, so that the word fits the number."""
    shown = round(kappa, 2)
    if shown < 0.4:
        return "poor"
    if shown < GOOD_KAPPA:
        return "moderate"
    if shown < 0.8:
        return "good"
    return "very good"


def simple_agreement(judged: Iterable[Judged]) -> Agreement:
    return agreement([Stratum(share=1.0, judged=list(judged))])


def wilson(hits: int, total: int) -> Interval | None:
    """Wilson's 95% interval of a proportion."""
    if not total:
        return None
    z = 1.959964  # The normal distribution's 97.5th percentile.
    centre = (hits + z * z / 2) / (total + z * z)
    reach = z * sqrt(hits * (total - hits) / total + z * z / 4) / (total + z * z)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def _weighted_table(strata: Sequence[Stratum]) -> Floats:
    """The share of the population in each cell."""
    whole = sum(stratum.share for stratum in strata)
    table = np.zeros(len(_CELLS))
    for stratum in strata:
        counts = stratum.counts
        table += stratum.share / whole * counts / counts.sum()
    return table


def _plausible_tables(strata: Sequence[Stratum]) -> Floats:
    """One row for each draw of a table that could have given these labels."""
    random = random_stream()
    shares = np.array([_plausible_shares(stratum, random) for stratum in strata])
    is_same_judge = all(stratum.admits(verdict) for stratum in strata for verdict, _ in stratum.judged)
    tables = np.zeros((_DRAWS, len(_CELLS)))
    for stratum, share in zip(strata, shares / shares.sum(axis=0), strict=True):
        # While the judge is the one that selected the strata, half of each one's cells cannot occur.
        possible = np.array([not is_same_judge or stratum.admits(verdict) for verdict, _ in _CELLS])
        tables[:, possible] += share[:, None] * random.dirichlet(stratum.counts[possible] + 0.5, _DRAWS)
    return tables


def _plausible_shares(stratum: Stratum, random: np.random.RandomState) -> Floats:
    if not stratum.size:
        return np.full(_DRAWS, stratum.share)
    return stratum.share * random.gamma(stratum.size, 1 / stratum.size, _DRAWS)


def _weighted_rate_interval(hits: int, total: int, weighted: Interval) -> Interval | None:
    plain = wilson(hits, total)
    if plain is None:
        return None
    if total >= FEW_LABELS:
        return weighted
    # On a handful of labels the weighted interval is mostly its prior, so it may not be the narrower one.
    plain_low, plain_high = plain
    weighted_low, weighted_high = weighted
    return min(plain_low, weighted_low), max(plain_high, weighted_high)


def _figures(cells: Floats) -> _Figures:
    tp, fp, fn, tn = cells
    with np.errstate(invalid="ignore", divide="ignore"):
        return _Figures(
            kappa=2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
            tpr=tp / (tp + fn),
            tnr=tn / (tn + fp),
            leniency=100 * (fp - fn),
        )


def _number(value: Floats) -> float | None:
    return None if np.isnan(value) else float(value)


def _percentiles(draws: Floats, estimate: Floats) -> Interval:
    low, high = np.percentile(draws, [2.5, 97.5]).tolist()
    # A rate seen at 0 or 1 lies outside its smoothed percentiles.
    return min(low, float(estimate)), max(high, float(estimate))
