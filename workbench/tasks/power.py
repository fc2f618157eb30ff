"""Asking what a suite can detect."""

from dataclasses import dataclass

from workbench.compare.options import CompareOptions
from workbench.compare.power import Power
from workbench.exchange.options import ImportOptions
from workbench.tasks import exit_codes
from workbench.tasks.choosing import report_for_verdict
from workbench.tasks.run_report import RunReport
from workbench.workspace.root import Workspace

__all__ = ["CompareOptions", "ImportOptions", "Power", "PowerAnswer", "ask_power"]


@dataclass(frozen=True)
class PowerAnswer:
    report: RunReport
    power: Power | None
    """None when the baseline that was named is refused. The report says why."""

    @property
    def exit_code(self) -> int:
        if self.power is None:
            return exit_codes.CANNOT_COMPARE
        return exit_codes.OK


def ask_power(
    workspace: Workspace | None,
    reference: str,
    baseline: str | None,
    effect: float,
    imports: ImportOptions,
    options: CompareOptions,
) -> PowerAnswer:
    """Where it is only the pin that is refused, the run alone gives the answer."""
    report = report_for_verdict(workspace, reference, baseline, imports, options)
    if baseline and not report.has_deltas:
        return PowerAnswer(report, power=None)
    return PowerAnswer(report, report.power(effect))
