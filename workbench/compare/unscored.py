"""A run whose traces nobody has graded. No flag lifts this reason."""

from collections.abc import Iterator

from workbench.compare.reason import Fix, Reason, ReasonCode
from workbench.compare.regrading import regrade_command, regrade_like
from workbench.errors import counted
from workbench.records.run import Run


def unscored(run: Run, other: Run | None = None) -> Iterator[Reason]:
    """`other` is the run that it is set against."""
    if not run.is_unscored:
        return
    fix = Fix("regrade", (run,))
    command = f"{regrade_command(fix)} --suite SUITE"
    if other and other.grading.suite:
        fix = regrade_like(run, other)
        command = regrade_command(fix)
    text = f"{run.name} has {counted(run.counts.unscored, 'trace')} and no scores yet."
    remedy = f"To grade it by a suite's rubrics, run: {command}"
    if run.folder is None:
        remedy = "To grade it, store it with `workbench import`, and then run `workbench regrade`."
    yield Reason(ReasonCode.UNSCORED, text, remedy, fix=fix)
