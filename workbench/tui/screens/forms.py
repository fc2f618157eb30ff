"""Dialogs that stay open, with what was typed, when their answer is refused."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich.text import Text
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Input, Static

from workbench.errors import WorkbenchError, explain
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import one_line, safe
from workbench.report.styles import ACCENT, MUTED
from workbench.tui.screens.dialogs import Dialog
from workbench.tui.widgets.line_table import LineTable

Answer = TypeVar("Answer")


class Form(Dialog[Answer]):
    def fields(self) -> Iterator[Widget]:
        yield from ()

    def body(self) -> Iterator[Widget]:
        yield from self.fields()
        problem = Static(id="problem")
        problem.display = False
        yield problem

    @contextmanager
    def showing_problems(self) -> Iterator[None]:
        try:
            yield
        except (WorkbenchError, OSError) as error:
            self.show_problem(explain(error))

    def show_problem(self, message: str) -> None:
        problem = self.query_one("#problem", Static)
        problem.update(safe(message, lines=True))
        problem.display = True


class NameForm(Form[Answer]):
    """Asks for one line, and answers what `take` makes of it."""

    def __init__(self, heading: str, about: str, value: str, take: Callable[[str], Answer]) -> None:
        super().__init__(heading, "enter goes on · esc cancels")
        self._about = about
        self._value = one_line(value)
        self._take = take

    def fields(self) -> Iterator[Widget]:
        yield Static(safe(self._about, lines=True), classes="about")
        yield Input(self._value, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        with self.showing_problems():
            self.dismiss(self._take(event.value.strip()))


class Ticks(LineTable):
    """Names to tick, each with a line about it. Enter is left to the form."""

    BINDINGS = [Binding("enter", "screen.save", show=False), Binding("space", "choose", show=False)]

    def __init__(self, heading: str, choices: Mapping[str, str], ticked: Sequence[str]) -> None:
        super().__init__()
        self._choices = choices
        self._ticked = set(ticked)
        self._columns = [
            Column("", 3),
            Column(heading, name_width(list(choices), least=len(heading))),
            Column("", 5, grow=1),
        ]

    @property
    def ticked(self) -> list[str]:
        return [name for name in self._choices if name in self._ticked]

    def on_mount(self) -> None:
        self._draw()

    def action_choose(self) -> None:
        self._ticked ^= {self.current}
        self._draw()

    def _draw(self) -> None:
        self.show(Grid(self._columns, list(self._choices), self._cells, key=str))

    def _cells(self, name: str) -> list[Text]:
        box = Text("[✓]", f"bold {ACCENT}") if name in self._ticked else Text("[ ]", MUTED)
        return [box, safe(name), safe(self._choices[name], MUTED)]


def field(label: str, widget: Widget) -> Widget:
    return Horizontal(Static(label), widget, classes="field")
