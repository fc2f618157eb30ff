"""One table's changed rows: gathering them within a bound, and their net effect."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from workbench.records.state import Cell, RowChange, RowSummary, TableChange
from workbench.state.cells import Value, to_cell
from workbench.state.ignore import Ignore

Row = tuple[Cell, ...]
_Rowids = dict[Row, list[int | None]]
_SAMPLE_ROWS = 20
_ROW_BYTES = 40
_DIGESTS = 1 << 128


@dataclass
class Budget:
    """The bytes that one fixture's change may still take."""

    left: int


class RowGatherer:
    """Takes a table's removed and added rows. Past the budget it keeps only a summary."""

    def __init__(self, change: TableChange, ignore: Ignore, budget: Budget) -> None:
        self._change = change
        self._budget = budget
        self._kept = compared_columns(change, ignore)
        self._removed: _Rowids = {}
        self._added: _Rowids = {}
        self._renumbered: list[tuple[int, int]] = []
        self._bytes = 0
        self._total = 0

    def remove(self, found: Sequence[Value]) -> None:
        """`found` is the rowid and then the values."""
        self._take(found, -1, self._removed, self._added)

    def add(self, found: Sequence[Value]) -> None:
        self._take(found, 1, self._added, self._removed)

    def finish(self) -> TableChange:
        change = self._change
        change.rows = _paired(change, self._removed, self._added)
        if change.summary:
            change.summary.digest = _as_digest(self._total)
        else:
            change.renumbered = _runs(self._renumbered)
            self._budget.left -= self._bytes
        return change

    def _take(self, found: Sequence[Value], sign: int, same: _Rowids, opposite: _Rowids) -> None:
        row = tuple(to_cell(value) for value in found[1:])
        if self._change.summary:
            self._summarise(row, sign)
            return
        rowid = found[0]
        assert rowid is None or isinstance(rowid, int)
        size = _ROW_BYTES + sum(len(cell) + 3 for cell in row)
        other = opposite.get(row, [None])[-1]
        if rowid is not None and other is not None:
            opposite[row].pop()
            if not opposite[row]:
                del opposite[row]
            if sign > 0:
                self._renumbered.append((other, rowid))
            else:
                self._renumbered.append((rowid, other))
            self._bytes -= size
            return
        same.setdefault(row, []).append(rowid)
        self._bytes += size
        if self._bytes > self._budget.left:
            self._give_up_rows()

    def _give_up_rows(self) -> None:
        columns = self._change.columns
        ignored = [column for at, column in enumerate(columns) if at not in self._kept]
        self._change.summary = RowSummary(0, 0, "", ignored)
        for sign, rows in ((-1, self._removed), (1, self._added)):
            for row, rowids in rows.items():
                for _ in rowids:
                    self._summarise(row, sign)
        self._removed = _sample(self._removed)
        self._added = _sample(self._added)

    def _summarise(self, row: Row, sign: int) -> None:
        assert self._change.summary
        if sign > 0:
            self._change.summary.added += 1
        else:
            self._change.summary.removed += 1
        self._total += sign * _row_hash(_projected(row, self._kept))


def compared_columns(change: TableChange, ignore: Ignore) -> list[int]:
    return [at for at, column in enumerate(change.columns) if not ignore.column(change.name, column)]


def net_rows(change: TableChange | None, kept: list[int]) -> Counter[Row]:
    """How many more of each row the table has than the fixture. Rowids and order play no part."""
    net: Counter[Row] = Counter()
    if change is None:
        return net
    for row in change.rows:
        if row.old is not None:
            net[_projected(row.old, kept)] -= 1
        if row.new is not None:
            net[_projected(row.new, kept)] += 1
    return net


def net_digest(change: TableChange | None, kept: list[int]) -> str:
    if change and change.summary:
        return change.summary.digest
    return _as_digest(sum(count * _row_hash(row) for row, count in net_rows(change, kept).items()))


def _projected(row: Sequence[Cell], kept: list[int]) -> Row:
    return tuple("0.0" if row[at] == "-0.0" else row[at] for at in kept)


def _row_hash(row: Row) -> int:
    return int.from_bytes(hashlib.sha256(ascii(row).encode()).digest()[:16])


def _as_digest(total: int) -> str:
    return f"{total % _DIGESTS:032x}"


def _sample(rows: _Rowids) -> _Rowids:
    first = islice(rows.items(), _SAMPLE_ROWS)
    return {row: rowids[:1] for row, rowids in first if sum(map(len, row)) < 10_000}


def _paired(change: TableChange, removed: _Rowids, added: _Rowids) -> list[RowChange]:
    """A removed and an added row are one update if they share their key, or with no key their rowid."""
    positions = [change.columns.index(column) for column in change.key]

    def identity(row: Row, rowid: int | None) -> object:
        if positions:
            return tuple(row[at] for at in positions)
        return rowid

    changes = []
    unpaired: dict[object, RowChange] = {}
    for row, rowids in removed.items():
        for rowid in rowids:
            changes.append(RowChange(old=list(row), old_rowid=rowid))
            unpaired[identity(row, rowid)] = changes[-1]
    unpaired.pop(None, None)
    for row, rowids in added.items():
        for rowid in rowids:
            update = unpaired.pop(identity(row, rowid), None)
            if update is None:
                update = RowChange()
                changes.append(update)
            update.new = list(row)
            update.new_rowid = rowid
    return changes


def _runs(pairs: list[tuple[int, int]]) -> list[tuple[int, int, int]]:
    """VACUUM may renumber a whole table, in a few long runs."""
    runs: list[tuple[int, int, int]] = []
    for old, new in sorted(pairs):
        if runs:
            first_old, first_new, count = runs[-1]
            if (old, new) == (first_old + count, first_new + count):
                runs[-1] = (first_old, first_new, count + 1)
                continue
        runs.append((old, new, 1))
    return runs
