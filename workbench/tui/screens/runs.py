"""Runs: pick candidates and a baseline; start, stop, resume, pin and tidy."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from workbench.errors import WorkbenchError, counted
from workbench.records.run import Run
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, WARN
from workbench.tasks.background import BackgroundRun
from workbench.tasks.candidates import choose_candidates
from workbench.tasks.choosing import ChosenRuns, choose_runs, open_alone
from workbench.tasks.history import suite_key
from workbench.tasks.listing import RunEntry, RunList, RunLister
from workbench.tasks.open_run import open_folder
from workbench.tasks.run_order import DEFAULT_ORDER, ORDERS, RankedRun, SuiteGroup, grouped
from workbench.tasks.standing import Standings
from workbench.tasks.workspaces import Workspace
from workbench.tui.launcher import follow
from workbench.tui.live import Refresher
from workbench.tui.page import key
from workbench.tui.screens import tidying
from workbench.tui.screens.candidates import CandidatesScreen
from workbench.tui.screens.compare import CompareScreen
from workbench.tui.screens.dialogs import pick
from workbench.tui.screens.history import HistoryScreen
from workbench.tui.screens.run_form import RunForm
from workbench.tui.screens.search import SearchScreen
from workbench.tui.screens.workspace_page import WORKSPACE_KEY_GROUPS, WorkspacePage, workspace_keys
from workbench.tui.views.runs_view import detail_lines, runs_grid
from workbench.tui.widgets.bars import FilterInput, Lines, TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.panes import pane, set_title

_FIRST_STEP = "No runs yet. Press n to start one, or bring another tool's log with `workbench import FILE`."
_MARK_A_BASELINE = "Press b on the run to compare them with."
_FILLING_SECONDS = 0.3
_AT_FIRST = 100


@dataclass(frozen=True)
class _View:
    listed: RunList
    groups: list[SuiteGroup]
    is_filling: bool
    """Some verdicts have yet to be worked out."""


class RunsScreen(WorkspacePage):
    """The workspace's runs, kept up to date as other processes write them. Verdicts come in afterwards."""

    AUTO_FOCUS = "LineTable"
    CRUMB = "Runs"
    KEY_GROUPS = {
        "Open and find": (
            "choose",
            "select",
            "history",
            "alone",
            "choose_baseline",
            "order",
            "filter",
            "search",
        ),
        "Tidy": ("rename", "annotate", "unpin", "remove"),
        **WORKSPACE_KEY_GROUPS,
    }
    BINDINGS = [
        key("space", "select", "Select", "Select several runs; enter then plots them together", show=True),
        key("H", "history", "History", "See the suite's verdicts over time, and across its pins", show=True),
        key(
            "b",
            "choose_baseline",
            "Baseline",
            "Compare with this run, not the pin; again to unmark",
            show=True,
        ),
        key("n", "new_run", "New", "Start a run", show=True),
        key("a", "alone", "Alone", "Triage the run alone, with no verdict"),
        *workspace_keys("p"),
        key("o", "order", "Order", "Sort the runs of each suite"),
        key("f", "filter", "Filter", "Filter the runs by name, suite, model or note"),
        key("slash", "search", "Search", "Search the traces of every run", show=True),
        key("e", "rename", "Rename", "Give the run another name"),
        key("m", "annotate", "Note", "Write a note on the run"),
        key("P", "unpin", "Unpin", "Stop using the run as a baseline"),
        key("D", "remove", "Remove", "Remove the run, or those that are selected, for good"),
        Binding("escape", "back", "Back", show=False),
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace_name = workspace.root.name
        self._config = workspace.config
        self._lister = RunLister(workspace)
        self._standings = Standings(workspace)
        self._baseline_id: str | None = None
        self._selected: list[str] = []
        self._words = ""
        self._order = DEFAULT_ORDER
        self._in_sight: list[RunEntry] = []
        self._view: _View | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield pane(LineTable(), "Runs")
        yield pane(Lines("detail"), "")
        yield FilterInput("Filter runs")
        yield KeyBar()

    def on_mount(self) -> None:
        self._refresher = Refresher(self, self._list, self._show, seconds=0.5)

    def on_screen_resume(self) -> None:
        with suppress(WorkbenchError, OSError):  # Opening a run says what is wrong with workbench.toml.
            workspace = self.workspace()
            if workspace.config != self._config:
                self._config = workspace.config
                self._standings = Standings(workspace)
        self._refresher.request()

    def on_resize(self) -> None:
        self._draw()

    @property
    def _current(self) -> RankedRun | None:
        current: RankedRun | None = self.query_one(LineTable).current
        return current

    @property
    def _entry(self) -> RunEntry | None:
        return self._current.entry if self._current else None

    def run_folder(self) -> Path | None:
        return self._entry.run.folder if self._entry else None

    def runs_in_view(self) -> list[Run]:
        entry = self._entry
        if entry is None:
            return []
        return [open_folder(listed.folder).run for listed in (entry.run, entry.baseline) if listed]

    def _list(self, wanted: bool) -> _View | None:
        listed = self._lister.list_runs(
            self._baseline_id, with_refusals=False, newest=None if self._view else _AT_FIRST
        )
        shown = listed.matching(self._words)
        has_filled = False
        if self._view and not self._view.listed.unread:  # The list itself waits for no verdict.
            in_sight = {entry.run.id for entry in self._in_sight}
            soonest = sorted(shown, key=lambda entry: entry.run.id not in in_sight)
            has_filled = self._standings.fill(soonest, _FILLING_SECONDS)
        if not (wanted or has_filled or self._view is None or listed != self._view.listed):
            return None
        is_filling = bool(listed.unread) or any(self._standings.of(entry) is None for entry in shown)
        return _View(listed, grouped(shown, self._standings, self._order), is_filling)

    def _show(self, view: _View) -> None:
        self._view = view
        stored = {entry.run.id for entry in view.listed.entries}
        self._selected = [run_id for run_id in self._selected if run_id in stored]
        if self._baseline_id and self._baseline_id not in stored:
            self._baseline_id = None
        self._draw()
        if view.is_filling and self.is_active:
            self._refresher.request()

    def _draw(self) -> None:
        view = self._view
        if view is None:
            return
        table = self.query_one(LineTable)
        grid = runs_grid(view.groups, self._baseline_id, self._selected, self.size.width)
        table.show(grid.saying("No run matches." if view.listed.entries else _FIRST_STEP))
        title = Text.assemble(("Eval Workbench  ", f"bold {ACCENT}"), safe(self._workspace_name, "bold"))
        self.query_one(TitleBar).show(title, self._status(view))
        name = f"Runs matching {self._words}" if self._words else "Runs"
        set_title(table, name if self._order == DEFAULT_ORDER else f"{name}, by {self._order}")

    def _status(self, view: _View) -> Text:
        status = Text()
        if self._selected:
            status.append(f"{len(self._selected)} selected; enter plots them · ", ACCENT)
        if view.listed.problems:
            status.append(f"{len(view.listed.problems)} unreadable · ", WARN)
        count = counted(len(view.listed.entries) + view.listed.unread, "run")
        if self._words:
            count = f"{sum(len(group.runs) for group in view.groups)} of {count}"
        return status.append(safe(count, MUTED))

    def on_line_table_moved(self) -> None:
        table = self.query_one(LineTable)
        rows = table.items[table.top : table.top + table.size.height]
        self._in_sight = [row.entry for row in rows if isinstance(row, RankedRun)]
        lines = detail_lines(self._current)[:2] if self._current else []
        if self._view and self._view.listed.problems:
            lines = [*lines[:1], safe(self._view.listed.problems[0], WARN)]
        detail = self.query_one("#detail", Lines)
        detail.show(lines)
        set_title(detail, self._entry.run.manifest.name if self._entry else "")

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        selected = [run_id for run_id in self._selected if run_id != self._baseline_id]
        if len(selected) < 2:
            self._open(event.item.entry.run.id)
            return
        self.in_background(
            lambda: choose_candidates(self.workspace(), selected, self._baseline_id, remedy=_MARK_A_BASELINE),
            lambda chosen: self.app.push_screen(CandidatesScreen(chosen)),
        )

    def _open(self, run_id: str) -> None:
        baseline = self._baseline_id
        if baseline == run_id:
            baseline = None
        self.in_background(lambda: choose_runs(self.workspace(), run_id, baseline), self._compare)

    def _compare(self, chosen_runs: ChosenRuns) -> None:
        self.app.push_screen(CompareScreen(chosen_runs))

    def action_select(self) -> None:
        if entry := self._entry:
            if entry.run.id in self._selected:
                self._selected.remove(entry.run.id)
            else:
                self._selected.append(entry.run.id)
            self.query_one(LineTable).action_move(1)
            self._draw()

    def action_history(self) -> None:
        if entry := self._entry:
            with self.reporting_errors():
                self.app.push_screen(HistoryScreen(self.workspace(), suite_key(entry.run)))

    def action_order(self) -> None:
        def chosen(index: int) -> None:
            self._order = list(ORDERS)[index]
            self._refresher.request()

        pick(self, "Sort the runs of each suite by", [(order, "") for order in ORDERS], chosen)

    def action_rename(self) -> None:
        if entry := self._entry:
            tidying.ask_for_name(self, entry.run, self._refresher.request)

    def action_annotate(self) -> None:
        if entry := self._entry:
            tidying.ask_for_note(self, entry.run, self._refresher.request)

    def action_unpin(self) -> None:
        if entry := self._entry:
            tidying.ask_to_unpin(self, entry, self._refresher.request)

    def action_remove(self) -> None:
        if entry := self._entry:
            tidying.ask_to_remove(self, self._selected or [entry.run.id], self._refresher.request)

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
        self._selected = []
        self._draw()
        super().action_back()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._words = event.value
        self._refresher.request()

    def on_input_submitted(self) -> None:
        self.query_one(LineTable).focus()
