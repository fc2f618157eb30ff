"""Search: find traces by what was said and done in them."""

from textual.app import ComposeResult
from textual.widgets import Input

from workbench.tasks.run_report import ChosenRuns
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.widgets.bars import TitleBar, footer


class SearchScreen(Page):
    """Searches the chosen runs, or with none, every stored run."""

    CRUMB = "Search"

    def __init__(self, workspace: Workspace | None, chosen_runs: ChosenRuns | None = None) -> None:
        super().__init__()
        self._workspace = workspace
        self._chosen_runs = chosen_runs

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield Input(compact=True)
        yield footer()
