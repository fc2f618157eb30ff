"""Which step would lift a report's refusal."""

from workbench.compare.reason import Fix
from workbench.tasks.run_report import RunReport


def fix_for(report: RunReport) -> Fix | None:
    """The first reason's. None if any reason takes a person, so that nothing is spent in vain."""
    fixes = [reason.fix for reason in report.reasons]
    if not fixes or report.is_live:
        return None
    for fix in fixes:
        if fix is None:
            return None
        if fix.runs and (report.chosen_runs.workspace is None or any(run.folder is None for run in fix.runs)):
            return None
    return fixes[0]
