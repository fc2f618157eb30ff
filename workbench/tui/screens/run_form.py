"""The form that starts a run."""

from collections.abc import Iterator
from dataclasses import dataclass

from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Input, Select, Static

from workbench.errors import WorkbenchError
from workbench.report.safe import safe
from workbench.tui.screens.dialogs import Dialog
from workbench.workspace.root import Workspace

_FIELDS = {
    "trials": ("Trials", "the suite's own"),
    "only": ("Only", "scenario ids; commas and * work"),
    "tag": ("Tags", "with commas between"),
    "name": ("Name", "the agent's"),
}


@dataclass(frozen=True)
class RunChoice:
    suite: str
    agent: str
    flags: list[tuple[str, str]]


class RunForm(Dialog[RunChoice]):
    BINDINGS = [Binding("ctrl+s", "start", show=False, priority=True)]

    def __init__(self, workspace: Workspace, suite: str | None, agent: str | None) -> None:
        super().__init__("Start a run", "tab next field · enter opens a list · ctrl+s starts · esc cancels")
        self._lists = {
            "suite": (workspace.suite_names(), suite),
            "agent": (list(workspace.config.agents), agent),
        }
        if not all(names for names, _ in self._lists.values()):
            raise WorkbenchError(
                f"A run needs a suite in {workspace.root / 'suites'}, and an agent in workbench.toml."
            )

    def body(self) -> Iterator[Widget]:
        for field, (names, chosen) in self._lists.items():
            options, value = [(safe(name), name) for name in names], chosen if chosen in names else names[0]
            select = Select(options, value=value, allow_blank=False, compact=True, id=field)
            yield Horizontal(Static(field.title()), select, classes="field")
        for field, (label, default) in _FIELDS.items():
            box = Input(
                placeholder=default, restrict=r"\d*" if field == "trials" else None, compact=True, id=field
            )
            yield Horizontal(Static(label), box, classes="field")

    def on_input_submitted(self) -> None:
        self.action_start()

    def action_start(self) -> None:
        suite, agent = (str(self.query_one(f"#{field}", Select).value) for field in self._lists)
        self.dismiss(
            RunChoice(
                suite, agent, [(field, self.query_one(f"#{field}", Input).value.strip()) for field in _FIELDS]
            )
        )
