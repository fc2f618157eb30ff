"""The cluster map: one cell a scenario. The clusters that carry the most are named, and the rest packed."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

from workbench.compare.pairing import Cluster, ScenarioPair
from workbench.report.safe import safe
from workbench.report.styles import BAD, GOOD, MUTED, WARN, delta_text, number

LEGEND = Text.assemble(("▼", BAD), " worse ", ("▲", GOOD), " better ■ same □ pending", style=MUTED)
LEGEND_ALONE = Text.assemble(("✗", BAD), " failing ", ("■", GOOD), " passing □ pending", style=MUTED)
_NAME_WIDTH = 9
_PACKED_CELLS = 12


@dataclass(frozen=True, slots=True)
class Spot:
    row: int
    column: int
    width: int
    named: bool


class ClusterLayout:
    def __init__(self, clusters: Sequence[Cluster], width: int, height: int) -> None:
        self.clusters = clusters
        sizes = [len(cluster.pairs) for cluster in clusters]
        largest = max(sizes, default=1)
        self._cells = largest if largest <= 4 else min(largest, max(10, width // 4))
        self._name = min(max(_NAME_WIDTH, width // 7), max((len(c.name) for c in clusters[:200]), default=1))
        chip = self._name + self._cells + 6
        across = max(1, (width + 2) // (chip + 2))
        packed = [size if size <= _PACKED_CELLS else _PACKED_CELLS for size in sizes]
        named_rows = next(
            (
                rows
                for rows in range(height, 0, -1)
                if rows + _rows_needed(packed[rows * across :], width) <= height
            ),
            max(1, height // 3),
        )
        self.spots = [
            Spot(at // across, at % across * (chip + 2), chip, True)
            for at in range(min(len(sizes), named_rows * across))
        ]
        row, column = named_rows, 0
        for cells in packed[len(self.spots) :]:
            row, column = (row + 1, 0) if column and column + cells > width else (row, column)
            self.spots.append(Spot(row, column, cells, False))
            column += cells + 1
        self.rows: list[list[int]] = [[] for _ in range(self.spots[-1].row + 1 if self.spots else 0)]
        for index, spot in enumerate(self.spots):
            self.rows[spot.row].append(index)

    def line(self, row: int, selected: int | None) -> Text:
        line = Text()
        for index in self.rows[row]:
            spot, cluster = self.spots[index], self.clusters[index]
            text = self._chip(cluster) if spot.named else _cells(cluster, spot.width)
            if index == selected:
                text.stylize("reverse")
            line.append(" " * (spot.column - line.cell_len))
            line.append_text(text)
        return line

    def nearest(self, row: int, column: int) -> int:
        held = self.rows[min(max(row, 0), len(self.rows) - 1)]
        return max((index for index in held if self.spots[index].column <= column), default=held[0])

    def _chip(self, cluster: Cluster) -> Text:
        name, cells = safe(cluster.name), _cells(cluster, self._cells)
        name.truncate(self._name, overflow="ellipsis", pad=True)
        is_paired = cluster.pairs[0].baseline is not None
        value = delta_text(cluster.delta, 0) if is_paired else Text(number(cluster.mean, 0), MUTED)
        return Text.assemble(
            name, " ", cells, " " * (self._cells + 5 - cells.cell_len - value.cell_len), value
        )


def _rows_needed(widths: Sequence[int], width: int) -> int:
    rows, column = 0, width
    for cells in widths:
        rows, column = (rows + 1, cells + 1) if column + cells > width else (rows, column + cells + 1)
    return rows


def _cells(cluster: Cluster, room: int) -> Text:
    """A cluster too large for its room shows an even sample of its cells, worst to best, and its size."""
    cells = sorted(map(_cell, cluster.pairs))
    size = f"×{len(cells)}" if len(cells) > room else ""
    if size:
        shown = max(1, room - len(size))
        cells = [cells[round(at * (len(cells) - 1) / max(1, shown - 1))] for at in range(shown)]
    return Text.assemble(*((sign, style) for _, sign, style in cells), (size, MUTED))


def _cell(pair: ScenarioPair) -> tuple[float, str, str]:
    result = pair.candidate
    if result is None or result.mean is None or (pair.baseline and pair.delta is None):
        is_stuck = result is not None and bool(result.grades) and result.mean is None
        return (1000, "!", WARN) if is_stuck else (1001, "□", MUTED)
    if pair.delta is None:
        return (result.mean, "✗", BAD) if result.first("failed") else (result.mean, "■", GOOD)
    strength = "bold " if abs(pair.delta) >= 50 else "dim "
    return (
        (0, "■", MUTED)
        if not pair.delta
        else (pair.delta, *(("▼", strength + BAD) if pair.delta < 0 else ("▲", strength + GOOD)))
    )
