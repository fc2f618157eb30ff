"""The cluster map: one cell a scenario. The clusters that carry the most are named, and the rest packed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.text import Text

from workbench.compare.pairing import Cluster, ScenarioPair
from workbench.report.charts import spread_evenly
from workbench.report.safe import safe
from workbench.report.styles import BAD, GOOD, MUTED, WARN, delta_text, number
from workbench.triage.scenarios import is_failing, landed_without_score

LEGEND = Text.assemble(("▼", BAD), " worse ", ("▲", GOOD), " better ■ same □ pending", style=MUTED)
LEGEND_ALONE = Text.assemble(("✗", BAD), " failing ", ("■", GOOD), " passing □ pending", style=MUTED)
_NAME_WIDTH = 9
_MEASURED_NAMES = 200
_VALUE_WIDTH = 5
_NAMED_GAP = 2
_PACKED_CELLS = 12
_BOLD_FROM_POINTS = 50


class _Cell(NamedTuple):
    """One scenario. Cells sort by rank: the delta, or for a run alone the mean."""

    rank: float
    sign: str
    style: str


_SAME = _Cell(rank=0, sign="■", style=MUTED)
# These two rank after any score.
_NO_SCORE = _Cell(rank=1000, sign="!", style=WARN)
_PENDING = _Cell(rank=1001, sign="□", style=MUTED)


@dataclass(frozen=True, slots=True)
class Spot:
    """Where a cluster is on the map."""

    row: int
    column: int
    width: int
    named: bool


class ClusterLayout:
    """Places the clusters in their order: first rows of named ones, then rows of bare cells."""

    def __init__(self, clusters: Sequence[Cluster], width: int, height: int) -> None:
        self.clusters = clusters
        sizes = [len(cluster.pairs) for cluster in clusters]
        self._cells_width = min(max(sizes, default=1), max(10, width // 4))
        longest_name = max((len(cluster.name) for cluster in clusters[:_MEASURED_NAMES]), default=1)
        self._name_width = min(longest_name, max(_NAME_WIDTH, width // 7))
        named_width = self._name_width + 1 + self._cells_width + _VALUE_WIDTH
        self.spots = _place(sizes, named_width, width=width, height=height)
        self.rows = _indices_by_row(self.spots)

    def line(self, row: int, selected: int | None) -> Text:
        line = Text()
        for index in self.rows[row]:
            spot = self.spots[index]
            if spot.named:
                text = self._named(self.clusters[index])
            else:
                text = _cells(self.clusters[index], spot.width)
            if index == selected:
                text.stylize("reverse")
            line.append(" " * (spot.column - line.cell_len))
            line.append_text(text)
        return line

    def nearest(self, row: int, column: int) -> int:
        """The index of the cluster at that place, or else of the one to its left."""
        in_row = self.rows[min(max(row, 0), len(self.rows) - 1)]
        return max((index for index in in_row if self.spots[index].column <= column), default=in_row[0])

    def _named(self, cluster: Cluster) -> Text:
        name = safe(cluster.name)
        name.truncate(self._name_width, overflow="ellipsis", pad=True)
        cells = _cells(cluster, self._cells_width)
        if cluster.pairs[0].baseline is None:
            value = Text(number(cluster.mean, 0), MUTED)
        else:
            value = delta_text(cluster.delta, 0)
        padding = " " * (self._cells_width + _VALUE_WIDTH - cells.cell_len - value.cell_len)
        return Text.assemble(name, " ", cells, padding, value)


def _place(sizes: list[int], named_width: int, *, width: int, height: int) -> list[Spot]:
    pitch = named_width + _NAMED_GAP
    across = max(1, (width + _NAMED_GAP) // pitch)
    packed_widths = [min(size, _PACKED_CELLS) for size in sizes]
    named_rows = _named_rows(packed_widths, across, width=width, height=height)
    named = min(len(sizes), named_rows * across)
    spots = []
    for index in range(named):
        row, place = divmod(index, across)
        spots.append(Spot(row, place * pitch, named_width, named=True))
    row = named_rows
    column = 0
    for cells in packed_widths[named:]:
        if column and column + cells > width:
            row += 1
            column = 0
        spots.append(Spot(row, column, cells, named=False))
        column += cells + 1
    return spots


def _named_rows(packed_widths: list[int], across: int, *, width: int, height: int) -> int:
    """As many as leave room for the other clusters. If the map must scroll anyway, a third of its height."""
    for rows in range(height, 0, -1):
        if rows + _rows_needed(packed_widths[rows * across :], width) <= height:
            return rows
    return max(1, height // 3)


def _rows_needed(packed_widths: list[int], width: int) -> int:
    rows = 0
    column = width  # So that the first cluster opens a row.
    for cells in packed_widths:
        if column + cells > width:
            rows += 1
            column = 0
        column += cells + 1
    return rows


def _indices_by_row(spots: list[Spot]) -> list[list[int]]:
    if not spots:
        return []
    rows: list[list[int]] = [[] for _ in range(spots[-1].row + 1)]
    for index, spot in enumerate(spots):
        rows[spot.row].append(index)
    return rows


def _cells(cluster: Cluster, room: int) -> Text:
    """A cluster too large for its room shows an even sample of its cells, worst to best, and its size."""
    cells = sorted([_cell(pair) for pair in cluster.pairs])
    size = ""
    if len(cells) > room:
        size = f"×{len(cells)}"
        cells = spread_evenly(cells, max(1, room - len(size)))
    text = Text()
    for cell in cells:
        text.append(cell.sign, cell.style)
    return text.append(size, MUTED)


def _cell(pair: ScenarioPair) -> _Cell:
    if pair.delta is not None:
        return _delta_cell(pair.delta)
    if landed_without_score(pair):
        return _NO_SCORE
    if pair.mean is None or pair.baseline:
        return _PENDING
    if is_failing(pair):
        return _Cell(pair.mean, "✗", BAD)
    return _Cell(pair.mean, "■", GOOD)


def _delta_cell(delta: float) -> _Cell:
    if delta == 0:
        return _SAME
    strength = "bold" if abs(delta) >= _BOLD_FROM_POINTS else "dim"
    if delta < 0:
        return _Cell(delta, "▼", f"{strength} {BAD}")
    return _Cell(delta, "▲", f"{strength} {GOOD}")
