"""Measuring judges against labels, and holding them to a least kappa."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.calibration.calibrate import CalibrationRequest, JudgeReport, calibrate
from workbench.calibration.evidence import JudgedExample
from workbench.calibration.label_tables import table_agreement
from workbench.records.run import Run
from workbench.stats.agreement import Agreement
from workbench.system.loop import Progress, run_to_end
from workbench.tasks import exit_codes
from workbench.workspace.load_suite import load_suite
from workbench.workspace.new_suite import could_borrow_a_judge
from workbench.workspace.root import Workspace, load_workspace
from workbench.workspace.suite import Suite

__all__ = [
    "CalibrationRequest",
    "Calibrator",
    "JudgeReport",
    "JudgedExample",
    "PlannedCalls",
    "SuiteCalibration",
    "TableCalibration",
    "calibrate_suite",
    "calibrate_table",
]

_NOISE_REPEATS = 3


@dataclass(frozen=True)
class PlannedCalls:
    """A request that calls the judge, with how many calls it makes at most."""

    request: CalibrationRequest
    calls: int
    why_none: str
    """What to say where there are no calls to make."""


@dataclass(frozen=True)
class SuiteCalibration:
    reports: list[JudgeReport]
    why_none: str
    """What to say where there are no reports."""
    exit_code: int


@dataclass(frozen=True)
class TableCalibration:
    agreement: Agreement
    left_out: int
    """Rows that lack the verdict or the label."""
    exit_code: int


class Calibrator:
    """Measures one suite's judges, as its files are at that moment."""

    def __init__(self, workspace: Workspace, folder: Path, in_view: Sequence[Run] = ()) -> None:
        self.workspace = workspace
        self.folder = folder
        stored = [run.folder for run in in_view if run.folder]
        self.free_request = CalibrationRequest(may_call=False, in_view=stored)
        """It calls no judge, so it may be measured without asking."""
        self.why_no_reports = ""

    @property
    def could_borrow_a_judge(self) -> bool:
        return could_borrow_a_judge(self.workspace, self.folder.name)

    async def measure(self, request: CalibrationRequest, progress: Progress) -> list[JudgeReport]:
        self.workspace = load_workspace(self.workspace.root)  # A judge may have been added meanwhile.
        suite = load_suite(self.folder)
        reports = await calibrate(self.workspace, suite, request, progress)
        self.why_no_reports = "" if reports else _why_no_reports(self.workspace, suite)
        return reports

    def toggle_all_judges(self) -> None:
        """Between every judge that the suite may use, and those that graded its runs."""
        if self.free_request.judges:
            judges = []
        else:
            judges = [judge.model for judge in self.workspace.config.for_suite(self.folder.name).judges]
        self.free_request = replace(self.free_request, judges=judges)

    def plan_unseen(self, reports: Sequence[JudgeReport]) -> PlannedCalls:
        """To have each judge grade the labelled examples that it has not seen."""
        calls = sum(report.unjudged for report in reports if not report.cannot_ask)
        why_none = "The judge has seen every labelled trace."
        if not any(report.labelled for report in reports):
            why_none = "There are no labels yet to ask the judge about."
        request = replace(self.free_request, may_call=True)
        return PlannedCalls(request, calls, self._obstacle(reports) or why_none)

    def plan_noise(self, reports: Sequence[JudgeReport]) -> PlannedCalls:
        """To measure each judge's own noise."""
        calls = _NOISE_REPEATS * sum(report.noise_traces for report in reports if not report.cannot_ask)
        request = replace(self.free_request, repeats=_NOISE_REPEATS)
        why_none = "Noise is measured on the traces that a rubric has graded, and there are none yet."
        return PlannedCalls(request, calls, self._obstacle(reports) or why_none)

    def _obstacle(self, reports: Sequence[JudgeReport]) -> str:
        return next((f"{report.cannot_ask}." for report in reports if report.cannot_ask), self.why_no_reports)


def _why_no_reports(workspace: Workspace, suite: Suite) -> str:
    if not suite.rubrics:
        return f"{suite.name} has no rubric. In Label, N writes one."
    if could_borrow_a_judge(workspace, suite.name):
        return (
            f"Every judge in workbench.toml is kept for other suites. Add {suite.name} to the suites of one. "
            "In Calibration, a does that."
        )
    return (
        f"No judge is set up for {suite.name}. Add [[judges]] to workbench.toml, with a provider and a model "
        "of another family than the agent's. In Calibration, e opens that file."
    )


def calibrate_suite(
    workspace: Workspace,
    suite_name: str | None,
    request: CalibrationRequest,
    min_kappa: float | None,
    progress: Progress,
) -> SuiteCalibration:
    calibrator = Calibrator(workspace, workspace.suite_folder(suite_name))
    reports = run_to_end(calibrator.measure(request, progress))
    return SuiteCalibration(
        reports, calibrator.why_no_reports, _gate([report.for_gate for report in reports], min_kappa)
    )


def calibrate_table(path: Path, human: str, judge: str, min_kappa: float | None) -> TableCalibration:
    """`human` and `judge` name the columns that hold the labels and the verdicts."""
    table = table_agreement(path, human, judge)
    return TableCalibration(table.agreement, table.left_out, _gate([table.agreement], min_kappa))


def _gate(agreements: Sequence[Agreement | None], min_kappa: float | None) -> int:
    """The exit code. A kappa below the bar outranks one that could not be measured."""
    if min_kappa is None:
        return exit_codes.OK
    kappas = [each.kappa for each in agreements if each and each.kappa is not None]
    if any(kappa < min_kappa for kappa in kappas):
        return exit_codes.WORSE
    if not kappas or len(kappas) < len(agreements):
        return exit_codes.CANNOT_COMPARE
    return exit_codes.OK
