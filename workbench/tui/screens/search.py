"""Search: find traces by what was said and done in them, and open one at the step that matched."""

import time
from dataclasses import dataclass
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import Input
from textual.worker import get_current_worker

from workbench.errors import WorkbenchError
from workbench.report.safe import safe
from workbench.report.search import match_grid, place_line
from workbench.report.styles import MUTED, WARN
from workbench.tasks.live_search import Findings, LiveSearch
from workbench.tasks.run_report import ChosenRuns
from workbench.tasks.searching import Query, parse_query
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.scenario import ScenarioScreen
from workbench.tui.views import search_view
from workbench.tui.widgets.bars import Lines, TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.panes import pane, set_title
from workbench.tui.widgets.text_view import TextView

_TYPING_PAUSE_SECONDS = 0.06
_SECONDS_BETWEEN_LOOKS = 2.0
_SEARCH = "search"


class QueryInput(Input):
    def check_consume_key(self, key: str, character: str | None) -> bool:
        """In an empty box, ? asks for help as it does everywhere."""
        if character == "?" and not self.value:
            return False
        return super().check_consume_key(key, character)


class SearchScreen(Page):
    """Searches the chosen runs, or with none, every stored run."""

    CRUMB = "Search"
    AUTO_FOCUS = "QueryInput"
    KEY_GROUPS = {"Search": ("open", "choose", "widen", "narrow", "edit_query")}
    BINDINGS = [
        Binding("enter", "open", "Open", priority=True, tooltip="Open the trace at the step that matched"),
        Binding("down", "move(1)", show=False),
        Binding("up", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("ctrl+r", "widen", "All runs", tooltip="Search every stored run"),
        Binding("ctrl+r", "narrow", "These runs", tooltip="Search only the runs that you came from"),
        Binding("slash", "edit_query", "Query", tooltip="Go back to the query"),
        Binding("question_mark", "app.help", "Help", priority=True),
        Binding("f1", "help_while_typing", "Help"),
    ]

    @dataclass
    class Found(Message):
        number: int
        findings: Findings

    def __init__(self, workspace: Workspace | None, chosen_runs: ChosenRuns | None = None) -> None:
        super().__init__()
        self._search = LiveSearch(workspace, chosen_runs)
        self._wanted = parse_query("")
        self._problem = ""
        self._findings: Findings | None = None
        self._number = 0
        """Of the latest query. Findings for an earlier one are dropped."""
        self._shown_number = 0
        self._opens_first_match = False

    def compose(self) -> ComposeResult:
        yield TitleBar()
        with pane(Vertical(id="query-pane"), "Query"):
            yield QueryInput(placeholder="Type to search", compact=True, select_on_focus=False)
            yield Lines("hint")
        with pane(Vertical(id="results"), "What to type"):
            yield TextView("syntax")
            yield LineTable()
        yield pane(TextView("preview"), "Step")
        yield Lines("notes")
        yield KeyBar()

    def on_mount(self) -> None:
        syntax = self.query_one("#syntax", TextView)
        syntax.can_focus = False
        syntax.show(search_view.syntax_lines())
        self.query_one(LineTable).display = False
        self.query_one("#notes", Lines).show([])
        self._show_hint()
        self._start()
        self.set_interval(_SECONDS_BETWEEN_LOOKS, self._look_again)

    def on_screen_resume(self) -> None:
        self._look_again()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("widen", "narrow"):
            return self._search.can_change_width and self._search.is_wide == (action == "narrow")
        if action == "edit_query":
            return not isinstance(self.focused, QueryInput)
        if action == "help_while_typing":
            return isinstance(self.focused, QueryInput) and bool(self.focused.value)
        return True

    def on_input_changed(self, event: Input.Changed) -> None:
        self.refresh_bindings()
        try:
            query = parse_query(event.value)
        except WorkbenchError as error:
            # Most are only half typed, so the results stay.
            self._problem = str(error)
        else:
            self._problem = ""
            if query != self._wanted:
                self._wanted = query
                self._start()
        self._show_hint()

    def action_widen(self) -> None:
        self._search.is_wide = not self._search.is_wide
        self.refresh_bindings()
        self._start()

    action_narrow = action_widen

    def _start(self) -> None:
        self._number += 1
        self._opens_first_match = False
        self._show_title(Text())
        self.run_worker(
            partial(self._find, self._number, self._wanted), group=_SEARCH, exclusive=True, thread=True
        )

    def _find(self, number: int, query: Query) -> None:
        worker = get_current_worker()
        time.sleep(_TYPING_PAUSE_SECONDS)
        self._search.search(
            query,
            lambda findings: self.post_message(self.Found(number, findings)),
            lambda: worker.is_cancelled,
        )

    def _look_again(self) -> None:
        """A live run grows, and a trace that was opened from here may come back marked."""
        is_busy = any(worker.node is self and not worker.is_finished for worker in self.workers)
        if self.is_active and self._number and not is_busy:
            self.run_worker(
                partial(self._find_if_changed, self._number, self._wanted), group=_SEARCH, thread=True
            )

    def _find_if_changed(self, number: int, query: Query) -> None:
        worker = get_current_worker()

        def report(findings: Findings) -> None:
            if findings.is_whole:  # Or the list would shrink under the cursor.
                self.post_message(self.Found(number, findings))

        if self._search.has_changed():
            self._search.search(query, report, lambda: worker.is_cancelled)

    def on_search_screen_found(self, event: Found) -> None:
        if event.number != self._number:
            return
        findings = self._findings = event.findings
        self.query_one(LineTable).display = not findings.query.is_empty
        self.query_one("#syntax").display = findings.query.is_empty
        self._show_matches(findings, restart=event.number != self._shown_number)
        self._shown_number = event.number
        set_title(self.query_one("#results"), search_view.results_title(findings))
        self._show_title(search_view.status_text(findings))
        self.query_one("#notes", Lines).show(search_view.note_lines(findings))
        if self._opens_first_match and (findings.matches or findings.is_whole):
            self._opens_first_match = False
            self.action_open()

    def _show_matches(self, findings: Findings, *, restart: bool) -> None:
        grid = match_grid(findings.matches, findings.run_names, findings.query, self.size.width)
        self.query_one(LineTable).show(grid.saying(search_view.when_empty(findings)), restart=restart)

    def on_resize(self) -> None:
        if self._findings:
            self._show_matches(self._findings, restart=False)

    def _show_title(self, status: Text) -> None:
        title = Text.assemble(("Search  ", "bold"), safe(self._search.scope))
        self.query_one(TitleBar).show(title, status)

    def _show_hint(self) -> None:
        hint = safe(self._problem, WARN) if self._problem else Text(search_view.HINT, MUTED)
        self.query_one("#hint", Lines).show([hint])

    def on_line_table_moved(self) -> None:
        match = self.query_one(LineTable).current
        preview = self.query_one("#preview", TextView)
        preview.set_class(match is not None, "-has-match")
        if match and (findings := self._findings):
            set_title(preview, place_line(match, findings.run_names[match.run], findings.query))
            preview.show_laid_out(
                lambda width: search_view.preview_lines(match, findings.query, width, preview.size.height)
            )

    def action_move(self, rows: int) -> None:
        self.query_one(LineTable).action_move(rows)

    def action_page(self, pages: int) -> None:
        self.query_one(LineTable).action_page(pages)

    def action_edit_query(self) -> None:
        self.query_one(QueryInput).focus()

    async def action_help_while_typing(self) -> None:
        await self.app.run_action("help")

    def on_line_table_chosen(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        findings = self._findings
        if self._problem:
            self.complain(self._problem)
        elif (
            findings is None
            or self._shown_number != self._number
            or not (findings.matches or findings.is_whole)
        ):
            # What is listed belongs to an earlier query.
            self._opens_first_match = True
        elif findings.matches:
            places = [self._search.place_of(match) for match in findings.matches]
            start = self.query_one(LineTable).cursor
            self.app.push_screen(
                ScenarioScreen(places, start, self._search.runs_of, words=findings.query.words)
            )
