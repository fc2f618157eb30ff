"""Charts in block characters."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import ceil, exp, floor, log10
from statistics import median

from rich.text import Text

from workbench.report.styles import ACCENT, BAD, GOOD, MUTED, signed
from workbench.stats.estimate import Estimate

_EIGHTHS = " ▁▂▃▄▅▆▇█"


class _Axis:
    """Always holds zero, since which side of it things lie is the question."""

    def __init__(self, low: float, high: float, width: int) -> None:
        low, high = min(low, 0.0), max(high, 0.0)
        margin = 0.04 * (high - low) or 1.0
        self.low, self.width = low - margin, width
        self.step = (high - low + 2 * margin) / width

    def column(self, value: float) -> int:
        return min(self.width - 1, max(0, floor((value - self.low) / self.step)))

    def ticks(self) -> list[float]:
        least = 6 * self.step
        power = 10.0 ** floor(log10(least))
        gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        return [
            n * gap for n in range(ceil(self.low / gap), floor((self.low + self.step * self.width) / gap) + 1)
        ]


def distribution_chart(estimate: Estimate, width: int, height: int) -> list[Text]:
    """`height` lines: the distribution of the delta, the interval under it, and the axis."""
    margin = 0.3 * (estimate.high - estimate.low)
    axis = _Axis(max(-100, estimate.low - margin), min(100, estimate.high + margin), width)
    density, zero = _density(estimate, axis), axis.column(0)
    rows = max(0, height - 2)
    peak = max(density) or 1
    levels = [round(value / peak * rows * 8) for value in density]
    inside = range(axis.column(estimate.low), axis.column(estimate.high) + 1)
    lines = []
    for row in reversed(range(rows)):
        line = Text()
        for column, level in enumerate(levels):
            block = _EIGHTHS[min(8, max(0, level - 8 * row))]
            if column == zero and block == " ":
                line.append("┊", MUTED)
            else:
                line.append(
                    block,
                    MUTED
                    if column not in inside
                    else BAD
                    if column < zero
                    else GOOD
                    if column > zero
                    else ACCENT,
                )
        lines.append(line)
    return [*lines, _bar(axis, estimate.low, estimate.delta, estimate.high, "bold"), _labels(axis)]


def interval_bar(low: float, middle: float, high: float, reach: float, width: int, style: str) -> Text:
    """One row of a forest plot, from -reach to +reach."""
    return _bar(_Axis(-reach, reach, width), low, middle, high, style)


def meter(share: float, width: int, style: str) -> Text:
    filled = round(width * min(1.0, max(0.0, share)))
    return Text.assemble(("━" * filled, style), ("─" * (width - filled), MUTED))


def trail(half_widths: Sequence[float], width: int) -> Text:
    """How the interval has narrowed."""
    last = len(half_widths) - 1
    shown = (
        [half_widths[round(at * last / (width - 1))] for at in range(width)] if last >= width else half_widths
    )
    blocks = "".join(_EIGHTHS[max(1, round(8 * value / max(shown)))] for value in shown)
    return Text.assemble((f"±{shown[0]:.0f} ", MUTED), (blocks, ACCENT), (f" ±{shown[-1]:.1f}", MUTED))


def _density(estimate: Estimate, axis: _Axis) -> list[float]:
    centres = [axis.low + axis.step * (column + 0.5) for column in range(axis.width)]
    if not estimate.standard_error:
        return [column == axis.column(estimate.delta) for column in range(axis.width)]
    if estimate.draws is None:
        freedom, scores = (
            estimate.freedom or 1.0,
            ((at - estimate.delta) / estimate.standard_error for at in centres),
        )
        return [(1 + score**2 / freedom) ** (-(freedom + 1) / 2) for score in scores]
    # Pass/fail deltas lie on a grid, which unsmoothed would draw as a comb.
    bins = sorted(Counter(((estimate.draws / axis.step * 2).round() * axis.step / 2).tolist()).items())
    blur = 0.6 * max(axis.step, median([high - low for (low, _), (high, _) in pairwise(bins)] or [0]))
    return [
        sum(n * exp(-0.5 * ((at - value) / blur) ** 2) for value, n in bins if abs(at - value) < 4 * blur)
        for at in centres
    ]


def _bar(axis: _Axis, low: float, middle: float, high: float, style: str) -> Text:
    start, end, zero = axis.column(low), axis.column(high), axis.column(0)
    cells = ["─" if start <= column <= end else " " for column in range(axis.width)]
    cells[zero] = "┼" if start <= zero <= end else "┊"
    cells[start], cells[end] = "├", "┤"
    cells[axis.column(middle)] = "●"
    bar = Text("".join(cells))
    bar.stylize(MUTED, zero, zero + 1)
    bar.stylize(style, start, end + 1)
    return bar


def _labels(axis: _Axis) -> Text:
    cells = [" "] * axis.width
    for tick in axis.ticks():
        label = signed(tick, 0 if float(tick).is_integer() else 2).rstrip()
        start = axis.column(tick) - len(label) // 2
        if 0 <= start <= axis.width - len(label):
            cells[start : start + len(label)] = label
    return Text("".join(cells), MUTED)
