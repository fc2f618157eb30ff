"""Candidates: several runs against one baseline, as a forest plot."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.app import ComposeResult

from workbench.report import candidates as several
from workbench.report.safe import safe
from workbench.report.styles import MUTED
from workbench.tasks.candidates import Candidates
from workbench.tasks.run_report import ChosenRuns, RunReport
from workbench.tui.live import Refresher
from workbench.tui.page import Page, key
from workbench.tui.screens.compare import CompareScreen
from workbench.tui.screens.sharing import write_html
from workbench.tui.widgets.bars import TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.panes import pane, set_title
from workbench.tui.widgets.text_view import TextView

_PANE_EDGES = 3


@dataclass(frozen=True)
class _View:
    candidates: Candidates
    details: dict[int, list[Text]]
    """By each report's identity."""


class CandidatesScreen(Page):
    CRUMB = "Candidates"
    AUTO_FOCUS = "LineTable"
    BINDINGS = [key("W", "write_html", "Report", "Write an HTML report to share", show=True)]
    KEY_GROUPS = {"Candidates": ("choose", "write_html")}

    def __init__(self, chosen: Sequence[ChosenRuns]) -> None:
        super().__init__()
        self._chosen = chosen
        self._view: _View | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield pane(LineTable(), "Each against the baseline, best first")
        yield pane(TextView(), "")
        yield KeyBar()

    def on_mount(self) -> None:
        self._refresher = Refresher(self, self._compute, self._show, seconds=0.5)

    def on_screen_resume(self) -> None:
        self._refresher.request()

    def on_resize(self) -> None:
        if self._view:
            self._show(self._view)

    def _compute(self, wanted: bool) -> _View | None:
        changes = [each.poll() for each in self._chosen]
        if not (wanted or any(changes)):
            return None
        candidates = Candidates(self._chosen, watching=True)
        return _View(candidates, {id(report): _details(candidates, report) for report in candidates.reports})

    def _show(self, view: _View) -> None:
        self._view = view
        self.query_one(TitleBar).show(several.candidates_title(view.candidates))
        self.query_one(LineTable).show(several.forest_grid(view.candidates, self.size.width - _PANE_EDGES))

    def on_line_table_moved(self) -> None:
        report: RunReport | None = self.query_one(LineTable).current
        if report and self._view:
            details = self.query_one(TextView)
            details.show(self._view.details[id(report)])
            set_title(details, report.run.name)

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        corrected: ChosenRuns = event.item.chosen_runs
        alone = next(each for each in self._chosen if each.candidate is corrected.candidate)
        self.app.push_screen(CompareScreen(alone))
        if alone is not corrected:
            self.say("This is its verdict alone. Among the several, it does not stand.")

    def action_write_html(self) -> None:
        write_html(self, self._chosen)


def _details(candidates: Candidates, report: RunReport) -> list[Text]:
    lines = [*several.candidate_lines(report), several.baseline_line(candidates)]
    lines.append(Text(several.correction_sentence(candidates), MUTED))
    return lines + [Text.assemble(("• ", MUTED), safe(note)) for note in report.notes]
