"""Explaining a run: what differs from its baseline, and what is only noise."""

from dataclasses import dataclass

from workbench.system.loop import Progress, no_progress, run_to_end
from workbench.tasks import exit_codes
from workbench.tasks.marking import Modes, modes_of
from workbench.tasks.run_report import RunReport
from workbench.triage.changes import Changes, changes_between
from workbench.triage.explanation import Findings, read_findings

__all__ = ["Explanation", "explain_report", "explain_to_end"]


@dataclass(frozen=True)
class Explanation:
    """After a refusal, or with no baseline, it describes the run alone."""

    report: RunReport
    findings: Findings
    changes: Changes | None

    @property
    def modes(self) -> Modes:
        """As they are marked by now."""
        return modes_of(self.report)

    @property
    def exit_code(self) -> int:
        """It is no gate, so a regression that is explained is a success."""
        if self.report.comparison and not self.report.has_deltas:
            return exit_codes.CANNOT_COMPARE
        return exit_codes.OK


async def explain_report(report: RunReport, progress: Progress = no_progress) -> Explanation:
    baseline = report.baseline if report.has_deltas else None
    findings = await read_findings(report.run, baseline, report.pairing, report.flips, progress)
    changes = None
    if report.baseline:
        workspace = report.chosen_runs.workspace
        changes = changes_between(report.baseline, report.run, workspace.root if workspace else None)
    return Explanation(report, findings, changes)


def explain_to_end(report: RunReport, progress: Progress = no_progress) -> Explanation:
    return run_to_end(explain_report(report, progress))
