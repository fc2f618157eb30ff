"""Dialogs that stay open, with what was typed, when their answer is refused."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich.text import Text
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Input, SelectionList, Static

from workbench.errors import WorkbenchError, explain
from workbench.report.safe import one_line, safe
from workbench.report.styles import MUTED
from workbench.tui.screens.dialogs import Dialog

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


class Ticks(SelectionList[str]):
    """Names to tick, each with a line about it. Enter is left to the form."""

    BINDINGS = [
        Binding("enter", "screen.save", show=False),
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]

    def __init__(self, choices: Mapping[str, str], ticked: Sequence[str]) -> None:
        self._names = list(choices)
        rows = [
            (Text.assemble(safe(name), "  ", safe(about, MUTED)), name, name in ticked)
            for name, about in choices.items()
        ]
        super().__init__(*rows, compact=True)

    @property
    def ticked(self) -> list[str]:
        return [name for name in self._names if name in self.selected]


def field(label: str, widget: Widget) -> Widget:
    return Horizontal(Static(label), widget, classes="field")
