"""Calibration: each judge against the labels, with every disagreement one key from its trace."""

from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from workbench.report.calibration import disagreement_grid, report_grid, report_lines
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, pass_or_fail
from workbench.tasks.calibrating import CalibrationRequest, Calibrator, JudgedExample, JudgeReport
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import ConfirmDialog
from workbench.tui.screens.example import ExampleScreen
from workbench.tui.screens.review import ReviewScreen
from workbench.tui.widgets.bars import TitleBar, footer
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.text_view import TextView


class CalibrationScreen(Page):
    AUTO_FOCUS = "#reports"
    BINDINGS = [
        Binding(
            "a", "ask", "Ask judge", tooltip="Have the judge grade the labelled examples that it has not seen"
        ),
        Binding("n", "noise", "Noise", tooltip="Measure the judge's own noise"),
        Binding("s", "all_judges", "All judges", tooltip="Set every configured judge side by side"),
        Binding("R", "review", "Review", tooltip="Edit a rubric, and see what flips"),
    ]

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        super().__init__()
        self._calibrator = Calibrator(workspace, folder)
        self.reports: list[JudgeReport] = []

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield LineTable("reports")
        yield TextView("detail", "rule-above")
        yield LineTable("disagreements")
        yield footer()

    def on_screen_resume(self) -> None:
        if not self.is_working:
            self._calibrate(self._calibrator.free_request)

    def work_failed(self, message: str) -> None:
        self._set_status("")
        if self.reports:
            self.complain(message)
        else:
            self.query_one("#reports", LineTable).say(message)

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
        self.query_one("#reports", LineTable).show(report_grid(reports))

    def on_line_table_moved(self, event: LineTable.Moved) -> None:
        if event.table.id == "reports":
            report: JudgeReport | None = event.table.current
            self.query_one(TextView).show(report_lines(report) if report else [])
            self.query_one("#disagreements", LineTable).show(disagreement_grid(report))

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        if isinstance(event.item, JudgedExample):
            self._open_example(event.item)
        else:
            self.query_one("#disagreements").focus()

    def _open_example(self, judged: JudgedExample) -> None:
        labelled = judged.labelled
        heading = f"{judged.example.scenario} · {judged.example.rubric}"
        verdicts = [
            Text.assemble(("label ", MUTED), pass_or_fail(labelled.passed), " ", safe(labelled.note)),
            Text.assemble(("judge ", MUTED), pass_or_fail(judged.passed), " ", safe(judged.reason)),
        ]
        self.app.push_screen(ExampleScreen(heading, verdicts, labelled.trace))

    def action_all_judges(self) -> None:
        self._calibrator.toggle_all_judges()
        self._calibrate(self._calibrator.free_request)

    def action_ask(self) -> None:
        plan = self._calibrator.plan_unseen(self.reports)
        if plan.calls:
            self._confirm(f"Make {plan.calls:,} judge calls?", plan.request)
        else:
            self.say("The judge has seen every labelled example.")

    def action_noise(self) -> None:
        plan = self._calibrator.plan_noise(self.reports)
        self._confirm(f"Make up to {plan.calls:,} judge calls, past the cache?", plan.request)

    def _confirm(self, question: str, request: CalibrationRequest) -> None:
        def answered(yes: bool | None) -> None:
            if yes:
                self._calibrate(request)

        self.app.push_screen(ConfirmDialog(question, "The agent is not called."), answered)

    def action_review(self) -> None:
        self.app.push_screen(ReviewScreen(self._calibrator.workspace, self._calibrator.folder))
