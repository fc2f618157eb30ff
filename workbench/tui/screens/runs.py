"""Runs: pick a candidate and a baseline; start, stop, resume and pin."""

from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from workbench.errors import counted
from workbench.report.runs import entry_lines, run_grid
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, WARN
from workbench.tasks.background import BackgroundRun
from workbench.tasks.listing import RunEntry, RunList, RunLister
from workbench.tasks.run_report import choose_runs, open_alone
from workbench.tui.launcher import follow
from workbench.tui.live import Refresher
from workbench.tui.screens.compare import CompareScreen
from workbench.tui.screens.run_form import RunChoice, RunForm
from workbench.tui.screens.workspace_page import WorkspacePage, workspace_keys
from workbench.tui.widgets.bars import FilterInput, Lines, TitleBar, footer
from workbench.tui.widgets.line_table import LineTable
from workbench.workspace.root import Workspace

_FIRST_STEP = "No runs yet. Press n to start one, or bring another tool's log with `workbench import FILE`."


class RunsScreen(WorkspacePage):
    AUTO_FOCUS = "LineTable"
    BINDINGS = [
        Binding(
            "b", "mark_baseline", "Baseline", tooltip="Compare with this run, not the pin; again to unmark"
        ),
        Binding("n", "new_run", "New run", tooltip="Start a run"),
        Binding("a", "alone", "Alone", show=False, tooltip="Triage the run alone, with no verdict"),
        *workspace_keys("p", "h", "l"),
        Binding("slash", "filter", "Filter", tooltip="Filter by name, suite or model"),
        Binding("escape", "back", "Back", show=False),
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._home = workspace
        self._lister = RunLister(workspace)
        self._marked: str | None = None
        self._words = ""
        self._listed: RunList | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield LineTable()
        yield Lines("detail", "padded rule-above")
        yield FilterInput("Filter runs")
        yield footer()

    def on_mount(self) -> None:
        self._refresher = Refresher(self, self._list, self._show, 0.5)

    def on_screen_resume(self) -> None:
        self._refresher.request()

    @property
    def _entry(self) -> RunEntry | None:
        entry: RunEntry | None = self.query_one(LineTable).current
        return entry

    def run_folder(self) -> Path | None:
        return self._entry.run.folder if self._entry else None

    def suite_name(self) -> str | None:
        entry = self._entry
        return (entry.run.summary.graded_by or entry.run.manifest.suite) if entry else None

    def _list(self, wanted: bool) -> RunList | None:
        listed = self._lister.list_runs(self._marked)
        return listed if wanted or listed != self._listed else None

    def _show(self, listed: RunList) -> None:
        self._listed = listed
        grid = run_grid(listed.matching(self._words), self._marked)
        self.query_one(LineTable).show(grid.saying("No run matches." if listed.entries else _FIRST_STEP))
        title = Text.assemble(("Eval Workbench  ", f"bold {ACCENT}"), safe(self._home.root.name, "bold"))
        unreadable = f"{len(listed.problems)} unreadable · " * bool(listed.problems)
        count = safe(f"/{self._words} · " * bool(self._words) + counted(len(listed.entries), "run"), MUTED)
        self.query_one(TitleBar).show(title, Text.assemble((unreadable, WARN), count))

    def on_line_table_moved(self) -> None:
        problems = [safe(problem, WARN) for problem in (self._listed.problems[:1] if self._listed else ())]
        lines = entry_lines(self._entry) if self._entry else []
        self.query_one("#detail", Lines).show([*lines[: 2 - len(problems)], *problems])

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        self._open(event.item.run.id)

    def _open(self, run_id: str) -> None:
        baseline = None if self._marked == run_id else self._marked
        self.in_background(
            lambda: choose_runs(self.workspace(), run_id, baseline),
            lambda chosen_runs: self.app.push_screen(CompareScreen(chosen_runs)),
        )

    def action_alone(self) -> None:
        if entry := self._entry:
            self.in_background(
                lambda: open_alone(self.workspace(), entry.run.id),
                lambda m: self.app.push_screen(CompareScreen(m)),
            )

    def action_mark_baseline(self) -> None:
        if entry := self._entry:
            self._marked = None if self._marked == entry.run.id else entry.run.id
            self._refresher.request()

    def action_new_run(self) -> None:
        with self.reporting_errors():
            agent = self._entry.run.manifest.agent if self._entry else None
            self.app.push_screen(RunForm(self.workspace(), self.suite_name(), agent), self._start)

    def _start(self, choice: RunChoice | None) -> None:
        if choice:
            with self.reporting_errors():
                follow(
                    self,
                    BackgroundRun.start(self.workspace(), choice.suite, choice.agent, choice.flags),
                    self._open,
                )
                self.say("Starting. It goes on if you close this app.")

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
