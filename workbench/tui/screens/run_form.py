"""The form that starts a run."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input, Select, Static

from workbench.errors import WorkbenchError
from workbench.report.safe import safe
from workbench.tasks.agents import agents_by_suite
from workbench.tasks.background import BackgroundRun
from workbench.tasks.workspaces import Workspace
from workbench.tui.screens.forms import Form, field

_HINT = "tab next field · enter opens a list · ctrl+s starts · esc cancels"
_POLL_SECONDS = 0.1
_STOPS = {"after every trial": (), "once the verdict is in": ("until-decided",)}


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
    _Field("max-cost", "Cap, $", "none; it stops, resumable, at the cap", pattern=r"[\d.]*"),
)


class RunForm(Form[BackgroundRun]):
    """Opens on the given suite and agent. It closes once the run has begun, so no mistake loses the text."""

    BINDINGS = [
        Binding("ctrl+s", "start", show=False, priority=True),
        Binding("escape", "close", show=False),
    ]

    def __init__(self, workspace: Workspace, suite: str | None, agent: str | None) -> None:
        super().__init__("Start a run", _HINT)
        self._workspace = workspace
        self._agents = agents_by_suite(workspace)
        if not self._agents or not workspace.config.agents:
            raise WorkbenchError(
                f"A run needs a suite in {workspace.root / 'suites'}, and an agent in workbench.toml."
            )
        self._suite = _preferring(suite, list(self._agents))
        self._agent = agent
        self._starting: BackgroundRun | None = None

    def fields(self) -> Iterator[Widget]:
        yield field("Suite", _select("suite", list(self._agents), self._suite))
        yield field("Agent", _select("agent", self._agents[self._suite], self._agent))
        for each in _FIELDS:
            box = Input(placeholder=each.placeholder, restrict=each.pattern, compact=True, id=each.flag)
            yield field(each.label, box)
        yield field("Stop", _select("stop", list(_STOPS), None))

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._look)

    def on_select_changed(self, event: Select.Changed) -> None:
        if event.select.id == "suite" and event.value != self._suite:
            self._suite = str(event.value)
            names = self._agents[self._suite]
            agents = self.query_one("#agent", Select)
            chosen = _preferring(str(agents.value), names)
            agents.set_options(_options(names))
            agents.value = chosen

    def on_input_submitted(self) -> None:
        self.action_start()

    def action_start(self) -> None:
        if self._starting:
            return
        agent = str(self.query_one("#agent", Select).value)
        flags = [(each.flag, self.query_one(f"#{each.flag}", Input).value.strip()) for each in _FIELDS]
        switches = _STOPS[str(self.query_one("#stop", Select).value)]
        with self.showing_problems():
            self._starting = BackgroundRun.start(
                self._workspace, self._suite, agent, flags, switches=switches
            )
            self.query_one("#hint", Static).update("Starting … esc leaves it to go on")

    def action_close(self) -> None:
        starting = self._starting
        self._starting = None
        self.dismiss(starting)

    def _look(self) -> None:
        if self._starting is None:
            return
        has_ended = self._starting.has_ended  # Asked first, so that all it told before it ended is seen.
        if self._starting.run_id():
            self.action_close()
        elif has_ended:
            self.show_problem(self._starting.failure() or "The run ended before it began.")
            self.query_one("#hint", Static).update(_HINT)
            self._starting = None


def _preferring(preferred: str | None, names: list[str]) -> str:
    return preferred if preferred in names else names[0]


def _options(names: list[str]) -> list[tuple[Text, str]]:
    return [(safe(name), name) for name in names]


def _select(widget_id: str, names: list[str], preferred: str | None) -> Widget:
    value = _preferring(preferred, names)
    return Select(_options(names), value=value, allow_blank=False, compact=True, id=widget_id)
