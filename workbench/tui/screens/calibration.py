"""Calibration: each judge against the labels, with every disagreement one key from its trace."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from workbench.errors import counted
from workbench.records.run import Run
from workbench.report.calibration import disagreement_grid, report_grid, report_lines
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED
from workbench.tasks.calibrating import CalibrationRequest, Calibrator, JudgedExample, JudgeReport
from workbench.tasks.labelling import Labeller
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import confirm
from workbench.tui.screens.grade_with import grade_with
from workbench.tui.screens.labels import LabelledScreen, LabelsScreen
from workbench.tui.screens.review import ReviewScreen
from workbench.tui.screens.suite_choice import with_judge
from workbench.tui.widgets.bars import TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.panes import pane, set_title
from workbench.tui.widgets.text_view import TextView


class CalibrationScreen(Page):
    AUTO_FOCUS = "#reports"
    CRUMB = "Calibration"
    KEY_GROUPS = {
        "The judge": ("ask", "noise", "all_judges", "edit_judges"),
        "Labels": ("labels", "held_out"),
        "The rubric": ("review", "grade_with"),
    }
    BINDINGS = [
        Binding("a", "ask", "Ask", tooltip="Have the judge grade the labelled traces that it has not seen"),
        Binding("n", "noise", "Noise", show=False, tooltip="Measure the judge's own noise"),
        Binding("s", "all_judges", "All judges", show=False, tooltip="Set every judge side by side"),
        Binding("e", "edit_judges", "Edit judges", show=False, tooltip="Open workbench.toml in your editor"),
        Binding("L", "labels", "Labels", tooltip="List this rubric's labels, to read or correct any"),
        Binding("H", "held_out", "Held out", show=False, tooltip="Show or hide the held-out disagreements"),
        Binding("R", "review", "Review", tooltip="Edit a rubric, and see what flips"),
        Binding("G", "grade_with", "Grade with it", tooltip="Have every trace graded with this rubric"),
    ]

    def __init__(
        self,
        workspace: Workspace,
        folder: Path,
        in_view: Sequence[Run] = (),
        rubric: str | None = None,
        author: str | None = None,
    ) -> None:
        """It opens on `rubric`. A label that is corrected here is corrected by `author`."""
        super().__init__()
        self._calibrator = Calibrator(workspace, folder, in_view)
        self._in_view = in_view
        self._opening_rubric = rubric
        self._author = author
        self._shows_held_out = False
        self.reports: list[JudgeReport] = []

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield pane(LineTable("reports"), "Rubrics and judges")
        yield pane(TextView("detail"), "Agreement")
        yield pane(LineTable("disagreements"), "Disagreements")
        yield KeyBar()

    @property
    def _report(self) -> JudgeReport | None:
        report: JudgeReport | None = self.query_one("#reports", LineTable).current
        return report

    def on_screen_resume(self) -> None:
        if not self.is_working:
            self._measure()

    def work_failed(self, message: str) -> None:
        self._set_status("")
        if self.reports:
            self.complain(message)
        else:
            self.query_one("#reports", LineTable).say(message)

    def _measure(self) -> None:
        """From the verdicts that are known, with no call."""
        self._calibrate(self._calibrator.free_request)

    def _calibrate(self, request: CalibrationRequest) -> None:
        self._set_status("working …")
        progress = self.progress_to(self._set_status)
        self.await_in_background(lambda: self._calibrator.measure(request, progress), self._show)

    def _set_status(self, status: str) -> None:
        title = Text.assemble(("Calibration  ", "bold"), safe(self._calibrator.folder.name, f"bold {ACCENT}"))
        self.query_one(TitleBar).show(title, Text(status, MUTED))

    def _show(self, reports: list[JudgeReport]) -> None:
        self.reports = reports
        self._set_status("")
        table = self.query_one("#reports", LineTable)
        table.show(report_grid(reports).saying("There is nothing to calibrate yet."))
        rubrics = [report.rubric for report in reports]
        if self._opening_rubric in rubrics:
            table.move_to(rubrics.index(self._opening_rubric))
        self._opening_rubric = None

    def on_line_table_moved(self, event: LineTable.Moved) -> None:
        if event.table.id == "reports":
            self._show_report()

    def _show_report(self) -> None:
        report = self._report
        detail = self.query_one("#detail", TextView)
        if report:
            set_title(detail, f"Agreement on {report.rubric}")
            detail.show(report_lines(report, ask="press a to ask it", repeat="press n to measure it"))
        else:
            detail.show([safe(self._calibrator.why_no_reports)])
        title = "Disagreements"
        if report and (count := len(report.held_out_disagreements)):
            title += (
                " · H hides the held-out ones" if self._shows_held_out else f" · H shows {count:,} held out"
            )
        table = self.query_one("#disagreements", LineTable)
        set_title(table, title)
        table.show(disagreement_grid(report, with_held_out=self._shows_held_out))

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        if isinstance(event.item, JudgedExample):
            with self.reporting_errors():
                self.app.push_screen(LabelledScreen(self._labeller(), event.item.labelled.labels, event.item))
        else:
            self.query_one("#disagreements").focus()

    def _labeller(self) -> Labeller:
        return Labeller(self._calibrator.workspace, self._calibrator.folder, self._author)

    def action_labels(self) -> None:
        rubric = self._report.rubric if self._report else None
        with self.reporting_errors():
            self.app.push_screen(LabelsScreen(self._labeller(), rubric))

    def action_held_out(self) -> None:
        def toggle() -> None:
            self._shows_held_out = not self._shows_held_out
            self._show_report()

        if self._shows_held_out:
            toggle()
        else:
            detail = "If you reword the rubric to suit them, the held-out figure no longer tests it."
            confirm(self, "Show the held-out disagreements?", detail, toggle)

    def action_all_judges(self) -> None:
        self._calibrator.toggle_all_judges()
        self._measure()

    def action_edit_judges(self) -> None:
        self.edit_file(self._calibrator.workspace.config_path, 1)
        self._measure()

    def action_ask(self) -> None:
        if self._calibrator.could_borrow_a_judge:
            with_judge(self, self._calibrator.workspace, self._calibrator.folder, lambda *_: self._measure())
            return
        plan = self._calibrator.plan_unseen(self.reports)
        if plan.calls:
            self._confirm(f"Make {counted(plan.calls, 'judge call')}?", plan.request)
        else:
            self.say(plan.why_none)

    def action_noise(self) -> None:
        plan = self._calibrator.plan_noise(self.reports)
        if plan.calls:
            self._confirm(f"Make up to {counted(plan.calls, 'judge call')}, past the cache?", plan.request)
        else:
            self.say(plan.why_none)

    def _confirm(self, question: str, request: CalibrationRequest) -> None:
        confirm(self, question, "The agent is not called.", lambda: self._calibrate(request))

    def action_review(self) -> None:
        calibrator = self._calibrator
        self.app.push_screen(ReviewScreen(calibrator.workspace, calibrator.folder, in_view=self._in_view))

    def action_grade_with(self) -> None:
        if self._report is None:
            self.say(self._calibrator.why_no_reports)
            return
        calibrator = self._calibrator
        grade_with(
            self, calibrator.workspace, calibrator.folder, self._report.rubric, self._in_view, self._measure
        )
