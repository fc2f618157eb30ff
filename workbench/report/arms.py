"""What a report calls the runs that it shows."""

from typing import NamedTuple

from workbench.records.run import Run
from workbench.tasks.run_report import RunReport

BASELINE = "baseline"
CANDIDATE = "candidate"
ALONE = "run"
ROLE_WIDTH = len(CANDIDATE)


class Arm(NamedTuple):
    role: str
    run: Run


def arms_of(report: RunReport, alone: str = ALONE) -> list[Arm]:
    """The baseline first. `alone` is the role of a run that has no baseline."""
    if report.baseline is None:
        return [Arm(alone, report.run)]
    return [Arm(BASELINE, report.baseline), Arm(CANDIDATE, report.run)]
