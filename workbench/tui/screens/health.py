"""Health: the doctor's findings, each one key from its mend."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from workbench.errors import counted
from workbench.records.run import Run
from workbench.report.health import finding_grid, finding_lines, health_title
from workbench.tasks.doctor import Doctor, Finding, Health, remedy_for
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import confirm
from workbench.tui.screens.review import ReviewScreen
from workbench.tui.widgets.bars import TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.panes import pane
from workbench.tui.widgets.text_view import TextView


class _FindingTable(LineTable):
    BINDINGS = [
        Binding("enter", "choose", "Mend", tooltip="Mend it: in Review, as a guardrail, or in $EDITOR")
    ]


class HealthScreen(Page):
    AUTO_FOCUS = "LineTable"
    CRUMB = "Health"
    KEY_GROUPS = {"Mend a finding": ("choose", "promote", "promote_all", "edit")}
    BINDINGS = [
        Binding("p", "promote", "Make guardrail", tooltip="Promote this saturated scenario to a guardrail"),
        Binding("P", "promote_all", "Promote all", show=False, tooltip="Promote every saturated scenario"),
        Binding("e", "edit", "Open file", tooltip="Open it in $EDITOR"),
    ]

    def __init__(self, workspace: Workspace, folder: Path, in_view: Sequence[Run] = ()) -> None:
        super().__init__()
        self._in_view = in_view
        self._doctor = Doctor(workspace, folder)
        self.health: Health | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield pane(_FindingTable(), "Findings")
        yield pane(TextView("detail"), "Evidence")
        yield KeyBar()

    def on_screen_resume(self) -> None:
        self._examine()

    def work_failed(self, message: str) -> None:
        self.query_one(LineTable).say(message)

    def _examine(self) -> None:
        self.await_in_background(self._doctor.examine, self._show)

    def _show(self, health: Health) -> None:
        self.health = health
        self.query_one(TitleBar).show(Text.assemble(("Health  ", "bold"), health_title(health)))
        self.query_one(LineTable).show(finding_grid(health.findings))

    @property
    def _finding(self) -> Finding | None:
        finding: Finding | None = self.query_one(LineTable).current
        return finding

    def on_line_table_moved(self) -> None:
        self.query_one(TextView).show(finding_lines(self._finding) if self._finding else [])

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        finding: Finding = event.item
        remedy = remedy_for(finding)
        if remedy == "review":
            self.app.push_screen(
                ReviewScreen(self._doctor.workspace, self._doctor.folder, finding, self._in_view)
            )
        elif remedy == "promote":
            self.action_promote()
        else:
            self.action_edit()

    def action_promote(self) -> None:
        finding = self._finding
        if finding and finding.scenario and remedy_for(finding) == "promote":
            self._offer_promotion([finding.scenario])
        else:
            self.say("Only a saturated scenario can be promoted.")

    def action_promote_all(self) -> None:
        if self.health and self.health.saturated:
            self._offer_promotion(self.health.saturated)

    def _offer_promotion(self, names: list[str]) -> None:
        question = f"Make {names[0]} a guardrail?"
        detail = (
            "A guardrail is no part of the mean, and one failure of it fails a run. This edits the suite."
        )
        if len(names) > 1:
            question = f"Make {counted(len(names), 'scenario')} guardrails?"
            detail += f"\n\n{', '.join(names)}"
        confirm(self, question, detail, lambda: self._promote(names))

    def _promote(self, names: list[str]) -> None:
        with self.reporting_errors():
            self._doctor.promote(names)
            self.say(f"Promoted {', '.join(names)}.")
            self._examine()

    def action_edit(self) -> None:
        if self._finding and self.health:
            with self.reporting_errors():
                path, line = self.health.suite.locate(self._finding.scenario, self._finding.rubric)
                self.edit_file(path, line)
            self._examine()
