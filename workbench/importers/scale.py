"""From a file's scores to points."""

from collections.abc import Sequence
from math import isfinite

from workbench.errors import WorkbenchError
from workbench.importers.base import Row
from workbench.records.trial import FULL_SCORE


def scale_to_points(rows: Sequence[Row], scale: float | None) -> str:
    """Rescale in place, and say how the scores were read."""
    scored = [(row, row.score) for row in rows if row.score is not None]
    full = scale or (1.0 if all(score <= 1 for _, score in scored) else FULL_SCORE)
    for row, score in scored:
        if not isfinite(score) or not 0 <= score <= full:
            raise WorkbenchError(
                f"{row.place}: the score {score:g} is outside 0 to {full:g}. "
                "Mend it, or pass --scale with the score that means full marks."
            )
        row.score = round(score * FULL_SCORE / full, 9) + 0.0
    return {1.0: "fractions of 1", FULL_SCORE: "points out of 100"}.get(full, f"marks out of {full:g}")


def scale_log(rows: Sequence[Row], scale: float | None, notes: list[str]) -> None:
    """For another tool's log, where fractions are the rule and need no remark."""
    if (reading := scale_to_points(rows, scale)) != "fractions of 1":
        notes.append(f"Scores were read as {reading}; --scale overrides that.")
