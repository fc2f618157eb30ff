"""Calibration: each judge against the labels, with every disagreement one key from its trace."""

from dataclasses import replace
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from workbench.calibration.calibrate import CalibrationRequest, JudgeReport, calibrate
from workbench.calibration.evidence import JudgedExample
from workbench.calibration.noise import MOST_TRACES
from workbench.report.calibration import disagreement_grid, report_grid, report_lines
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, pass_or_fail
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import ConfirmDialog
from workbench.tui.screens.example import ExampleScreen
from workbench.tui.screens.review import ReviewScreen
from workbench.tui.widgets.bars import TitleBar, footer
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.text_view import TextView
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace

_REPEATS = 3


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
        self._workspace, self._folder = workspace, folder
        self._request = CalibrationRequest(may_call=False)
        self.reports: list[JudgeReport] = []

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield LineTable("reports")
        yield TextView("detail", "rule-above")
        yield LineTable("disagreements")
        yield footer()

    def on_screen_resume(self) -> None:
        if not self.is_working:
            self._calibrate(self._request)

    def work_failed(self, message: str) -> None:
        self._set_status("")
        self.complain(message) if self.reports else self.query_one("#reports", LineTable).say(message)

    def _calibrate(self, request: CalibrationRequest) -> None:
        self._set_status("working …")
        progress = self.progress_to(self._set_status)
        self.await_in_background(
            lambda: calibrate(self._workspace, load_suite(self._folder), request, progress), self._show
        )

    def _set_status(self, status: str) -> None:
        title = Text.assemble(("Calibration  ", "bold"), safe(self._folder.name, f"bold {ACCENT}"))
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
        if not isinstance(each := event.item, JudgedExample):
            self.query_one("#disagreements").focus()
            return
        lines = [
            Text.assemble(
                ("label ", MUTED), pass_or_fail(each.labelled.passed), " ", safe(each.labelled.note)
            ),
            Text.assemble(("judge ", MUTED), pass_or_fail(each.passed), " ", safe(each.reason)),
        ]
        self.app.push_screen(
            ExampleScreen(f"{each.example.scenario} · {each.example.rubric}", lines, each.labelled.trace)
        )

    def action_all_judges(self) -> None:
        judges = [judge.model for judge in self._workspace.config.for_suite(self._folder.name).judges]
        self._request = replace(self._request, judges=() if self._request.judges else judges)
        self._calibrate(self._request)

    def action_ask(self) -> None:
        if calls := sum(report.unjudged for report in self.reports):
            self._confirm(f"Make {calls:,} judge calls?", replace(self._request, may_call=True))
        else:
            self.say("The judge has seen every labelled example.")

    def action_noise(self) -> None:
        question = f"Make up to {MOST_TRACES * _REPEATS * len(self.reports):,} judge calls, past the cache?"
        self._confirm(question, replace(self._request, repeats=_REPEATS))

    def _confirm(self, question: str, request: CalibrationRequest) -> None:
        self.app.push_screen(
            ConfirmDialog(question, "The agent is not called."),
            lambda yes: self._calibrate(request) if yes else None,
        )

    def action_review(self) -> None:
        self.app.push_screen(ReviewScreen(self._workspace, self._folder))
