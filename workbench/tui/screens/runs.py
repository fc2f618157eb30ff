"""Runs: pick a candidate and a baseline; start, stop, resume and pin."""

from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from workbench.errors import counted
from workbench.records.run import Run
from workbench.report.runs import are_all_simulated, entry_lines, run_grid
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, WARN
from workbench.tasks.background import BackgroundRun
from workbench.tasks.choosing import ChosenRuns, choose_runs, open_alone
from workbench.tasks.listing import RunEntry, RunList, RunLister
from workbench.tasks.open_run import open_folder
from workbench.tasks.workspaces import Workspace
from workbench.tui.launcher import follow
from workbench.tui.live import Refresher
from workbench.tui.screens.compare import CompareScreen
from workbench.tui.screens.run_form import RunForm
from workbench.tui.screens.search import SearchScreen
from workbench.tui.screens.workspace_page import WORKSPACE_KEY_GROUPS, WorkspacePage, workspace_keys
from workbench.tui.widgets.bars import FilterInput, Lines, TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.panes import pane, set_title

_FIRST_STEP = "No runs yet. Press n to start one, or bring another tool's log with `workbench import FILE`."


class RunsScreen(WorkspacePage):
    """The workspace's runs, kept up to date as other processes write them."""

    AUTO_FOCUS = "LineTable"
    CRUMB = "Runs"
    KEY_GROUPS = {
        "Open and find": ("choose", "alone", "choose_baseline", "filter", "search"),
        **WORKSPACE_KEY_GROUPS,
    }
    BINDINGS = [
        Binding(
            "b", "choose_baseline", "Baseline", tooltip="Compare with this run, not the pin; again to unmark"
        ),
        Binding("n", "new_run", "New", tooltip="Start a run"),
        Binding("a", "alone", "Alone", show=False, tooltip="Triage the run alone, with no verdict"),
        *workspace_keys("p", "G"),
        Binding("f", "filter", "Filter", tooltip="Filter the runs by name, suite or model"),
        Binding("slash", "search", "Search", tooltip="Search the traces of every run"),
        Binding("escape", "back", "Back", show=False),
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace_name = workspace.root.name
        self._lister = RunLister(workspace)
        self._baseline_id: str | None = None
        self._words = ""
        self._listed: RunList | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield pane(LineTable(), "Runs")
        yield pane(Lines("detail"), "")
        yield FilterInput("Filter runs")
        yield KeyBar()

    def on_mount(self) -> None:
        self._refresher = Refresher(self, self._list, self._show, seconds=0.5)

    def on_screen_resume(self) -> None:
        self._refresher.request()

    @property
    def _entry(self) -> RunEntry | None:
        entry: RunEntry | None = self.query_one(LineTable).current
        return entry

    def run_folder(self) -> Path | None:
        return self._entry.run.folder if self._entry else None

    def runs_in_view(self) -> list[Run]:
        entry = self._entry
        if entry is None:
            return []
        return [open_folder(listed.folder).run for listed in (entry.run, entry.baseline) if listed]

    def _list(self, wanted: bool) -> RunList | None:
        listed = self._lister.list_runs(self._baseline_id)
        if wanted or listed != self._listed:
            return listed
        return None

    def _show(self, listed: RunList) -> None:
        self._listed = listed
        shown = listed.matching(self._words)
        grid = run_grid(shown, self._baseline_id)
        when_empty = "No run matches." if listed.entries else _FIRST_STEP
        self.query_one(LineTable).show(grid.saying(when_empty))
        title = Text.assemble(("Eval Workbench  ", f"bold {ACCENT}"), safe(self._workspace_name, "bold"))
        self.query_one(TitleBar).show(title, self._status(listed, shown))
        set_title(self.query_one(LineTable), f"Runs matching {self._words}" if self._words else "Runs")

    def _status(self, listed: RunList, shown: list[RunEntry]) -> Text:
        status = Text()
        if are_all_simulated(shown):
            status.append("all simulated · ", WARN)
        if listed.problems:
            status.append(f"{len(listed.problems)} unreadable · ", WARN)
        count = counted(len(listed.entries), "run")
        if self._words:
            count = f"{len(shown)} of {count}"
        return status.append(safe(count, MUTED))

    def on_line_table_moved(self) -> None:
        lines = entry_lines(self._entry)[:2] if self._entry else []
        if self._listed and self._listed.problems:
            lines = [*lines[:1], safe(self._listed.problems[0], WARN)]
        detail = self.query_one("#detail", Lines)
        detail.show(lines)
        set_title(detail, self._entry.run.manifest.name if self._entry else "")

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        self._open(event.item.run.id)

    def _open(self, run_id: str) -> None:
        baseline = self._baseline_id
        if baseline == run_id:
            baseline = None
        self.in_background(lambda: choose_runs(self.workspace(), run_id, baseline), self._compare)

    def _compare(self, chosen_runs: ChosenRuns) -> None:
        self.app.push_screen(CompareScreen(chosen_runs))

    def action_alone(self) -> None:
        if entry := self._entry:
            self.in_background(lambda: open_alone(self.workspace(), entry.run.id), self._compare)

    def action_choose_baseline(self) -> None:
        if entry := self._entry:
            if self._baseline_id == entry.run.id:
                self._baseline_id = None
            else:
                self._baseline_id = entry.run.id
            self._refresher.request()

    def action_new_run(self) -> None:
        with self.reporting_errors():
            agent = self._entry.run.manifest.agent if self._entry else None
            suite = self._entry.suite_name if self._entry else None
            self.app.push_screen(RunForm(self.workspace(), suite, agent), self._follow)

    def _follow(self, background: BackgroundRun | None) -> None:
        if background:
            follow(self, background, self._open)
            self.say("It goes on if you close this app.")

    def action_search(self) -> None:
        with self.reporting_errors():
            self.app.push_screen(SearchScreen(self.workspace()))

    def action_filter(self) -> None:
        self.query_one(FilterInput).open()

    def action_back(self) -> None:
        self.query_one(FilterInput).value = ""
        super().action_back()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._words = event.value
        self._refresher.request()

    def on_input_submitted(self) -> None:
        self.query_one(LineTable).focus()
