"""History: a suite's verdicts over time, and what they add up to since its first pin."""

from rich.text import Text
from textual.app import ComposeResult

from workbench.report.history import history_grid, history_title, summary_line
from workbench.report.safe import safe
from workbench.report.styles import MUTED, dotted
from workbench.report.verdict import provenance
from workbench.tasks.choosing import ChosenRuns, choose_runs, open_alone
from workbench.tasks.history import History, HistoryEntry, suite_history
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page, key
from workbench.tui.screens.compare import CompareScreen
from workbench.tui.widgets.bars import Lines, TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.panes import pane
from workbench.tui.widgets.text_view import TextView

_AT_FIRST = 40
_PANE_EDGES = 3


class HistoryScreen(Page):
    CRUMB = "History"
    AUTO_FOCUS = "LineTable"
    BINDINGS = [
        key(
            "F", "first_pin", "Against first pin", "Compare the run with the first comparable pin", show=True
        ),
        key("A", "show_all", "All runs", "Add the older runs", show=True),
    ]
    KEY_GROUPS = {"History": ("choose", "first_pin", "show_all")}

    def __init__(self, workspace: Workspace, suite: str) -> None:
        super().__init__()
        self._workspace = workspace
        self._suite = suite
        self._history: History | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield TextView("summary")
        yield pane(LineTable(), "Runs and pins")
        yield Lines("detail")
        yield KeyBar()

    def on_mount(self) -> None:
        self.query_one(TextView).can_focus = False
        self.query_one(TitleBar).show(safe(self._suite, "bold"))
        self._load(_AT_FIRST)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show_all":
            return bool(self._history and self._history.left_out)
        if action == "first_pin":
            return bool(self._entry and self._entry.since_first_pin)
        return True

    def work_failed(self, message: str) -> None:
        super().work_failed(message)
        if self._history is None:
            self.query_one(LineTable).say(message)

    @property
    def _entry(self) -> HistoryEntry | None:
        entry: HistoryEntry | None = self.query_one(LineTable).current
        return entry

    def _load(self, last: int | None) -> None:
        detail = self.query_one("#detail", Lines)
        tell = self.progress_to(lambda said: detail.show([Text(said, MUTED)]))

        async def load() -> History:
            return await suite_history(self._workspace, self._suite, last, tell)

        self.await_in_background(load, self._show)

    def _show(self, history: History) -> None:
        self._history = history
        self.query_one(TitleBar).show(history_title(history))
        self.query_one(TextView).show([summary_line(history)])
        self.on_resize()
        table = self.query_one(LineTable)
        table.call_after_refresh(table.move_to, len(table.items))

    def on_resize(self) -> None:
        if self._history:
            self.query_one(LineTable).show(history_grid(self._history, self.size.width - _PANE_EDGES))

    def on_line_table_moved(self) -> None:
        if entry := self._entry:
            against = f"vs {entry.baseline.name}" if entry.baseline else ""
            lines = [dotted(safe(against), safe(entry.run.note, "italic"), provenance(entry.run.manifest))]
            self.query_one("#detail", Lines).show(lines)
        self.refresh_bindings()

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        entry: HistoryEntry = event.item
        self._open(entry, entry.baseline.id if entry.baseline else None)

    def action_first_pin(self) -> None:
        entry = self._entry
        if entry and entry.since_first_pin:
            self._open(entry, entry.since_first_pin.pin.id)

    def action_show_all(self) -> None:
        self._load(None)

    def _open(self, entry: HistoryEntry, baseline: str | None) -> None:
        def choose() -> ChosenRuns:
            if baseline is None:
                return open_alone(self._workspace, entry.run.id)
            return choose_runs(self._workspace, entry.run.id, baseline)

        self.in_background(choose, lambda chosen: self.app.push_screen(CompareScreen(chosen)))
