"""A run's standing in a row."""

from collections.abc import Iterable

from rich.text import Text

from workbench.report.charts import estimate_bar
from workbench.report.safe import safe
from workbench.report.styles import MUTED, WARN, points_interval, signed
from workbench.report.verdict import outcome_text
from workbench.tasks.standing import Standing

STANDING_WIDTH = 35
_OUTCOME_WIDTH = 12


def standing_text(standing: Standing) -> Text:
    outcome = outcome_text(standing.outcome, standing.margin)
    if standing.refusal and standing.outcome != "alarm":
        return safe(f"✗ {standing.refusal}", WARN)
    estimate = standing.estimate
    if estimate is None:
        return outcome
    outcome.pad_right(_OUTCOME_WIDTH - outcome.cell_len)
    interval = points_interval(estimate.low, estimate.high)
    return Text.assemble(outcome, f"{signed(estimate.delta):>6} ", (interval, MUTED))


def standing_bar(standing: Standing | None, reach: float, width: int) -> Text:
    if standing is None:
        return Text()
    style = outcome_text(standing.outcome, standing.margin).style
    return estimate_bar(standing.estimate, reach, width, str(style))


def reach_of(standings: Iterable[Standing | None]) -> float:
    """One scale for all their bars."""
    reaches = [standing.estimate.reach for standing in standings if standing and standing.estimate]
    return min(100.0, max(reaches, default=1.0)) or 1.0
