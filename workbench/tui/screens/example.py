"""One trace under the verdicts that differ on it."""

from rich.text import Text
from textual.app import ComposeResult

from workbench.records.trace import Trace
from workbench.report.safe import safe
from workbench.report.styles import ACCENT
from workbench.triage.align import align
from workbench.tui.page import Page
from workbench.tui.widgets.bars import TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.panes import pane
from workbench.tui.widgets.text_view import TextView
from workbench.tui.widgets.trace_view import TraceView


class ExampleScreen(Page):
    AUTO_FOCUS = "TraceView"

    def __init__(self, heading: str, verdicts: list[Text], trace: Trace) -> None:
        super().__init__()
        self._heading = heading
        self._verdicts = verdicts
        self._trace = trace

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield pane(TextView("verdicts"), "Verdicts")
        yield pane(TraceView(), "Trace")
        yield KeyBar()

    def on_mount(self) -> None:
        self.query_one(TitleBar).show(safe(self._heading, f"bold {ACCENT}"))
        self.query_one(TextView).show(self._verdicts)
        self.query_one(TraceView).show(align(None, self._trace), paired=False)
