"""A run whose traces nobody has graded. No flag lifts this reason."""

from collections.abc import Iterator
from shlex import quote

from workbench.compare.reason import Reason, ReasonCode
from workbench.errors import counted
from workbench.records.run import Run


def unscored(run: Run, other: Run | None = None) -> Iterator[Reason]:
    """`other` is the run that it is set against."""
    if not run.is_unscored:
        return
    suite = quote(other.grading.suite) if other and other.grading.suite else "SUITE"
    text = f"{run.name} has {counted(run.counts.unscored, 'trace')} and no scores yet."
    remedy = f"To grade it by a suite's rubrics, run: workbench regrade {quote(run.id)} --suite {suite}"
    if run.folder is None:
        remedy = "To grade it, store it with `workbench import`, and then run `workbench regrade`."
    yield Reason(ReasonCode.UNSCORED, text, remedy)
