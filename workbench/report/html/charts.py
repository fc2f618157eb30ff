"""Where the marks of each chart go, in percent of its size, so that labels stay readable at any width."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.compare.pairing import Pairing
from workbench.report.charts import Axis, density, spread_evenly
from workbench.report.styles import signed
from workbench.stats.estimate import Estimate

_COLUMNS = 50
_MOST_BARS = 300


class Tick(NamedTuple):
    at: float
    label: str


class Bar(NamedTuple):
    left: float
    width: float
    height: float
    """For a scenario, negative for a loss."""
    is_inside: bool = True
    title: str = ""


class Interval(NamedTuple):
    low: float
    middle: float
    high: float
    zero: float


@dataclass(frozen=True)
class Distribution:
    bars: list[Bar]
    interval: Interval
    ticks: list[Tick]
    margin: float | None


def distribution(estimate: Estimate, margin: float | None) -> Distribution:
    room = 0.3 * (estimate.high - estimate.low)
    low = min(estimate.low - room, -(margin or 0))
    axis = Axis(max(-100, low), min(100, estimate.high + room), _COLUMNS)
    heights = density(estimate, axis)
    peak = max(heights) or 1
    inside = range(axis.column(estimate.low), axis.column(estimate.high) + 1)
    width = 100 / _COLUMNS
    return Distribution(
        bars=[Bar(at * width, width, height / peak, at in inside) for at, height in enumerate(heights)],
        interval=_interval(estimate, axis),
        ticks=_ticks(axis),
        margin=_place(-margin, axis) if margin else None,
    )


def forest(estimates: Sequence[Estimate | None], reach: float) -> tuple[list[Interval | None], list[Tick]]:
    axis = Axis(-reach, reach, _COLUMNS)
    return [_interval(estimate, axis) if estimate else None for estimate in estimates], _ticks(axis)


def scenario_bars(pairing: Pairing) -> list[Bar]:
    """Worst first. Of very many scenarios, an even sample."""
    pairs = sorted(pairing.scored, key=lambda pair: (pair.delta, pair.id))
    if len(pairs) > _MOST_BARS:
        pairs = spread_evenly(pairs, _MOST_BARS)
    width = 100 / max(1, len(pairs))
    return [
        Bar(at * width, width, (pair.delta or 0) / 100, title=f"{pair.id}: {signed(pair.delta, 0)}")
        for at, pair in enumerate(pairs)
    ]


def _interval(estimate: Estimate, axis: Axis) -> Interval:
    return Interval(*(_place(value, axis) for value in (estimate.low, estimate.delta, estimate.high, 0)))


def _ticks(axis: Axis) -> list[Tick]:
    ticks = [
        Tick(_place(tick, axis), signed(tick, 0 if float(tick).is_integer() else 2)) for tick in axis.ticks()
    ]
    return [tick for tick in ticks if 3 < tick.at < 97]


def _place(value: float, axis: Axis) -> float:
    share = (value - axis.low) / (axis.step * axis.width)
    return round(100 * min(1.0, max(0.0, share)), 2)
