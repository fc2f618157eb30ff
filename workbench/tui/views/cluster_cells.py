"""The cells of the cluster map: one sign for each scenario."""

from typing import NamedTuple

from rich.text import Text

from workbench.compare.pairing import Cluster, ScenarioPair
from workbench.report.charts import spread_evenly
from workbench.report.styles import BAD, GOOD, MUTED, WARN
from workbench.triage.flips import flip_of
from workbench.triage.scenarios import is_failing, landed_without_score

_BOLD_FROM_POINTS = 50


class CellKind(NamedTuple):
    rank: int
    sign: str
    style: str
    name: str
    is_worth_naming: bool = False


_BROKE = CellKind(0, "▼", BAD, "broke", is_worth_naming=True)
_FIXED = CellKind(1, "▲", GOOD, "fixed", is_worth_naming=True)
_BOTH_FAIL = CellKind(2, "✗", WARN, "both fail", is_worth_naming=True)
_FAILING = CellKind(2, "✗", BAD, "failing", is_worth_naming=True)
_BOTH_PASS = CellKind(3, "■", MUTED, "both pass")
_PASSING = CellKind(3, "■", GOOD, "passing")
_NO_SCORE = CellKind(4, "!", WARN, "no score")
_PENDING = CellKind(5, "□", MUTED, "pending")
_BY_FLIP = {"broke": _BROKE, "fixed": _FIXED, "still_failing": _BOTH_FAIL, "still_passing": _BOTH_PASS}


def legend(*, has_deltas: bool) -> Text:
    kinds = (_BROKE, _FIXED, _BOTH_FAIL, _BOTH_PASS) if has_deltas else (_FAILING, _PASSING)
    parts = [Text.assemble((kind.sign, kind.style), (f" {kind.name}", MUTED)) for kind in kinds]
    return Text(" ").join(parts)


def kind_of(pair: ScenarioPair) -> CellKind:
    if flip := flip_of(pair):
        return _BY_FLIP[flip]
    if landed_without_score(pair):
        return _NO_SCORE
    if pair.mean is None or pair.baseline:
        return _PENDING
    if is_failing(pair):
        return _FAILING
    return _PASSING


def cells_of(cluster: Cluster, room: int) -> Text:
    """A cluster too large for its room shows an even sample of its cells, and its size."""
    pairs = sorted(cluster.pairs, key=lambda pair: (kind_of(pair).rank, pair.delta or 0))
    size = ""
    if len(pairs) > room:
        size = f"×{len(pairs)}"
        pairs = spread_evenly(pairs, max(1, room - len(size)))
    text = Text()
    for pair in pairs:
        kind = kind_of(pair)
        style = kind.style
        if pair.delta:
            style += " bold" if abs(pair.delta) >= _BOLD_FROM_POINTS else " dim"
        text.append(kind.sign, style)
    return text.append(size, MUTED)
