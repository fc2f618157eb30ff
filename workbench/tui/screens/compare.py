"""Compare: the verdict, the interval, the cluster map, and the scenarios worst first."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Static, Tab, Tabs

from workbench.compare.pairing import ScenarioPair
from workbench.compare.tags import TagResult
from workbench.report import verdict
from workbench.report.markdown import triage_markdown
from workbench.report.safe import safe
from workbench.report.sections import SECTIONS
from workbench.report.styles import MUTED, WARN
from workbench.tasks.choosing import open_alone
from workbench.tasks.pace import Pace
from workbench.tasks.run_report import ChosenRuns, RunReport
from workbench.tasks.suites import suite_name_of
from workbench.tasks.triaging import Marks, save_triage
from workbench.triage.failures import FailureGroup
from workbench.triage.places import Place
from workbench.triage.scenarios import ORDERS, STATES, ScenarioFilter
from workbench.tui.live import Refresher
from workbench.tui.screens.dialogs import ChoiceDialog
from workbench.tui.screens.scenario import ScenarioScreen
from workbench.tui.screens.workspace_page import WorkspacePage, workspace_keys
from workbench.tui.views.cluster_layout import LEGEND, LEGEND_ALONE
from workbench.tui.views.compare_view import TABS, CompareView, compare_view
from workbench.tui.widgets.bars import FilterInput, Lines, TitleBar, footer
from workbench.tui.widgets.chart import DistributionChart
from workbench.tui.widgets.cluster_map import ClusterMap
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.text_view import TextView

_SCENARIOS_TAB = TABS[0]
_FILTERED_TABS = [section.tab for section in SECTIONS if section.follows_filter]


class CompareScreen(WorkspacePage):
    """The report on the chosen runs, worked out again on a thread whenever a trial lands."""

    AUTO_FOCUS = "LineTable"
    BINDINGS = [
        Binding("c", "clusters", "Clusters", tooltip="Walk the cluster map, worst first"),
        Binding(
            "right",
            "next_tab(1)",
            "Tabs",
            key_display="←→",
            tooltip=f"Next tab; 1 to {len(TABS)} go straight to one",
        ),
        Binding("left", "next_tab(-1)", show=False),
        *(Binding(str(at + 1), f"tab({at})", show=False) for at in range(len(TABS))),
        Binding(
            "f",
            "choose_state",
            "Filter",
            tooltip="Only the regressed, fixed, failing, flaky, errored or skipped",
        ),
        Binding("slash", "search", "Search", tooltip="Filter by text, tag:NAME or cluster:NAME"),
        Binding("o", "order", "Order", show=False, tooltip="Sort the scenarios"),
        Binding("w", "write_triage", "Export", show=False, tooltip="Write the marks and notes as Markdown"),
        *workspace_keys("h"),
    ]

    def __init__(self, chosen_runs: ChosenRuns) -> None:
        super().__init__(chosen_runs.workspace)
        self._chosen_runs = chosen_runs
        self._marks: Marks | None = None
        self._pace = Pace()
        self._filter = ScenarioFilter()
        self._tab = _SCENARIOS_TAB
        self._report: RunReport | None = None
        self.view: CompareView | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield Lines("summary")
        with Horizontal(id="panels"):
            yield DistributionChart()
            yield TextView("problems")
            with Vertical(id="map-panel"):
                yield Lines("legend", "")
                yield ClusterMap()
        yield Lines("cluster")
        yield Lines("counts")
        yield Static(id="advice", classes="padded")
        with Horizontal(id="tab-row"):
            yield Tabs(*(Tab(name, id=name) for name in TABS))
            yield Lines("progress", "right")
        yield Static(id="caption", classes="padded")
        yield LineTable()
        yield TextView("notes")
        yield FilterInput("Text, tag:NAME, cluster:NAME or is:flaky")
        yield footer()

    def on_mount(self) -> None:
        self.query_one(Tabs).can_focus = False
        for hidden in self.query("#problems, #notes, #advice, #caption"):
            hidden.display = False
        self._refresher = Refresher(self, self._compute, self._show, seconds=0.25)

    def on_screen_resume(self) -> None:
        self._refresher.request()

    def run_folder(self) -> Path | None:
        return self._chosen_runs.candidate.run.folder

    def suite_name(self) -> str | None:
        return suite_name_of(self._chosen_runs.candidate.run)

    def work_failed(self, message: str) -> None:
        super().work_failed(message)
        if self.view is None:
            self.query_one(LineTable).say(message)

    def _compute(self, wanted: bool) -> CompareView | None:
        self._marks = self._chosen_runs.candidate.marks
        if self._chosen_runs.poll() or self._report is None:
            self._report = self._chosen_runs.report(watching=True, earlier=self._report)
            self._pace.record(self._report)
        elif not wanted:
            return None
        return compare_view(self._report, self._tab, self._filter, self._marks, self._pace)

    def _show(self, view: CompareView) -> None:
        before = self.view
        self.view = view
        if before is None or before.report is not view.report:
            self._show_report(view)
        self.query_one("#progress", Lines).show([view.progress])
        restart = before is None or before.tab != view.tab or before.scenario_filter != view.scenario_filter
        if restart or _caption_differs(before, view):
            self._show_caption(view, restart=restart)
        self._show_table(view, restart=restart)

    def _show_caption(self, view: CompareView, *, restart: bool) -> None:
        """Above the table, or in its place on a tab that has none."""
        notes = self.query_one("#notes", TextView)
        if view.grid:
            self._set_text("#caption", view.caption)
            notes.show([], restart=restart)
        else:
            self._set_text("#caption", [])
            notes.show(view.caption, restart=restart)

    def _show_table(self, view: CompareView, *, restart: bool) -> None:
        table = self.query_one(LineTable)
        notes = self.query_one("#notes", TextView)
        has_table = bool(view.grid)
        if table.display != has_table:
            table.display = has_table
            notes.display = not has_table
            if has_table:
                table.focus()
            else:
                notes.focus()
        if view.grid:
            table.show(view.grid, restart=restart, hold_order=True)

    def _show_report(self, view: CompareView) -> None:
        report = view.report
        problems = [Text.assemble(("• ", WARN), safe(problem)) for problem in verdict.problems(report)]
        self.query_one(TitleBar).show(verdict.title(report), view.status)
        self.query_one("#summary", Lines).show(view.summary)
        self.query_one("#counts", Lines).show(view.under_chart)
        self.query_one("#legend", Lines).show([LEGEND if report.has_deltas else LEGEND_ALONE])
        self.query_one(DistributionChart).display = not problems
        self.query_one("#problems").display = bool(problems)
        # A refusal replaces the verdict, and needs the room for its reasons.
        self.query_one("#map-panel").display = report.has_deltas or report.comparison is None
        self.query_one(DistributionChart).show(report.estimate)
        self.query_one("#problems", TextView).show(problems, restart=False)
        self.query_one(ClusterMap).show(report.pairing.worst_clusters)
        self._set_text("#advice", view.advice)
        notes_tab = self.query_one("#Notes", Tab)
        label = f"Notes ({view.notes})" if view.notes else "Notes"
        if notes_tab.label_text != label:
            notes_tab.label = label

    def _set_text(self, selector: str, lines: list[Text]) -> None:
        widget = self.query_one(selector, Static)
        if lines or widget.display:
            widget.update(Text("\n").join(lines))
            widget.display = bool(lines)

    def _select(self, tab: str | None = None, **change: Any) -> None:
        """Change the filter, and go to the given tab, or else to one where the filter shows."""
        self._filter = replace(self._filter, **change)
        if tab is not None:
            self._tab = tab
        elif self._tab not in _FILTERED_TABS:
            self._tab = _SCENARIOS_TAB
        self.query_one(Tabs).active = self._tab
        self._refresher.request()

    def on_cluster_map_moved(self) -> None:
        cluster_map = self.query_one(ClusterMap)
        if self.view and (cluster := cluster_map.current) and self.query_one("#map-panel").display:
            label = "Cluster " if cluster_map.cursor else "Worst cluster "
            line = verdict.cluster_line(self.view.report.pairing, cluster)
            self.query_one("#cluster", Lines).show([Text.assemble((label, MUTED), line)])
        else:
            self.query_one("#cluster", Lines).show([])

    def on_cluster_map_chosen(self, event: ClusterMap.Chosen) -> None:
        self._select(_SCENARIOS_TAB, cluster=event.cluster.key)
        self.query_one(LineTable).focus()

    def on_tabs_tab_activated(self) -> None:
        self._tab = self.query_one(Tabs).active
        self._refresher.request()

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        if isinstance(event.item, FailureGroup):
            self._select(_SCENARIOS_TAB, criterion=event.item.criterion)
        elif isinstance(event.item, TagResult):
            self._select(_SCENARIOS_TAB, tag=event.item.tag)
        elif isinstance(event.item, ScenarioPair) and self._marks:
            places = [Place(self._chosen_runs.candidate.run.id, pair.id) for pair in event.table.items]
            self.app.push_screen(
                ScenarioScreen(
                    places, event.table.cursor, lambda _: self._chosen_runs, open_run=self._open_run
                )
            )

    def _open_run(self, run_id: str) -> None:
        """Alone, since one scenario can give no verdict."""
        with self.reporting_errors():
            self.app.push_screen(CompareScreen(open_alone(self.workspace(), run_id)))

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value != self._filter.text:
            self._select(text=event.value)

    def on_input_submitted(self) -> None:
        self.query_one(LineTable).focus()

    def action_back(self) -> None:
        if self.query_one(ClusterMap).has_focus:
            self.query_one(LineTable).focus()
        elif self._filter.narrows:
            self._filter = ScenarioFilter(order=self._filter.order)
            self.query_one(FilterInput).value = ""
            self._refresher.request()
        else:
            super().action_back()

    def action_clusters(self) -> None:
        cluster_map = self.query_one(ClusterMap)
        if cluster_map.has_focus:
            self.query_one(LineTable).focus()
        else:
            cluster_map.focus()

    def action_tab(self, index: int) -> None:
        self._select(TABS[index % len(TABS)])

    def action_next_tab(self, step: int) -> None:
        self.action_tab(TABS.index(self._tab) + step)

    def action_search(self) -> None:
        self.query_one(FilterInput).open()

    def action_choose_state(self) -> None:
        states = [*STATES, None]

        def chosen(index: int | None) -> None:
            if index is not None:
                self._select(state=states[index])

        dialog = ChoiceDialog("Show only", [(state or "everything", "") for state in states])
        self.app.push_screen(dialog, chosen)

    def action_order(self) -> None:
        def chosen(index: int | None) -> None:
            if index is not None:
                self.query_one(LineTable).show(self.query_one(LineTable).grid, restart=True)
                self._select(order=list(ORDERS)[index])

        self.app.push_screen(ChoiceDialog("Sort", [(order, "") for order in ORDERS]), chosen)

    def action_write_triage(self) -> None:
        if self.view and self._marks:
            report = self.view.report
            with self.reporting_errors():
                path = save_triage(report.run, triage_markdown(report, self._marks))
                self.say(f"Wrote {path}.")


def _caption_differs(before: CompareView | None, view: CompareView) -> bool:
    """In its text, or in whether a table goes with it."""
    if before is None or before.caption != view.caption:
        return True
    return (before.grid is None) != (view.grid is None)
