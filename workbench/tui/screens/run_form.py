"""The form that starts a run."""

from collections.abc import Iterator
from dataclasses import dataclass

from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Input, Select, Static

from workbench.errors import WorkbenchError
from workbench.report.safe import safe
from workbench.tasks.workspaces import Workspace
from workbench.tui.screens.dialogs import Dialog


@dataclass(frozen=True)
class _Field:
    flag: str
    """The flag of `workbench run` that it fills."""
    label: str
    placeholder: str
    pattern: str | None = None


_FIELDS = (
    _Field("trials", "Trials", "the suite's own", pattern=r"\d*"),
    _Field("only", "Only", "scenario ids; commas and * work"),
    _Field("tag", "Tags", "with commas between"),
    _Field("name", "Name", "the agent's"),
)


@dataclass(frozen=True)
class RunChoice:
    suite: str
    agent: str
    flags: list[tuple[str, str]]
    """Each flag's name, and what was typed for it."""


class RunForm(Dialog[RunChoice]):
    """Opens on the given suite and agent, where the workspace has them."""

    BINDINGS = [Binding("ctrl+s", "start", show=False, priority=True)]

    def __init__(self, workspace: Workspace, suite: str | None, agent: str | None) -> None:
        super().__init__("Start a run", "tab next field · enter opens a list · ctrl+s starts · esc cancels")
        self._suites = workspace.suite_names()
        self._agents = list(workspace.config.agents)
        self._suite = suite
        self._agent = agent
        if not self._suites or not self._agents:
            raise WorkbenchError(
                f"A run needs a suite in {workspace.root / 'suites'}, and an agent in workbench.toml."
            )

    def body(self) -> Iterator[Widget]:
        yield _row("Suite", _select("suite", self._suites, self._suite))
        yield _row("Agent", _select("agent", self._agents, self._agent))
        for field in _FIELDS:
            box = Input(placeholder=field.placeholder, restrict=field.pattern, compact=True, id=field.flag)
            yield _row(field.label, box)

    def on_input_submitted(self) -> None:
        self.action_start()

    def action_start(self) -> None:
        suite = str(self.query_one("#suite", Select).value)
        agent = str(self.query_one("#agent", Select).value)
        flags = [(field.flag, self.query_one(f"#{field.flag}", Input).value.strip()) for field in _FIELDS]
        self.dismiss(RunChoice(suite, agent, flags))


def _select(widget_id: str, names: list[str], preferred: str | None) -> Widget:
    options = [(safe(name), name) for name in names]
    value = preferred if preferred in names else names[0]
    return Select(options, value=value, allow_blank=False, compact=True, id=widget_id)


def _row(label: str, widget: Widget) -> Widget:
    return Horizontal(Static(label), widget, classes="field")
