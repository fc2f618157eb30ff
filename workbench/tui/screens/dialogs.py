"""Small modal questions."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen, Screen
from textual.widget import Widget
from textual.widgets import Input, Static, TextArea

from workbench.errors import WorkbenchError, explain
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import clean, one_line, safe
from workbench.report.styles import ACCENT, MUTED
from workbench.tui.page import Page
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.text_view import TextView

Answer = TypeVar("Answer")
_DIGITS = 9
_LONGEST_EDIT = 100_000


class Dialog(ModalScreen[Answer]):
    """Escape answers None."""

    BINDINGS = [Binding("escape", "dismiss", show=False)]

    def __init__(self, heading: str, hint: str) -> None:
        super().__init__()
        self._heading = heading
        self._hint = hint

    def compose(self) -> ComposeResult:
        with Vertical(id="box"):
            yield Static(safe(self._heading), id="heading")
            yield from self.body()
            yield Static(Text(self._hint), id="hint")

    def body(self) -> Iterator[Widget]:
        yield from ()


class TextDialog(Dialog[Answer]):
    """Its body is text of any length."""

    def __init__(self, heading: str, hint: str, lines: list[Text]) -> None:
        super().__init__(heading, hint)
        self._lines = lines

    def body(self) -> Iterator[Widget]:
        yield TextView()

    def on_mount(self) -> None:
        self.query_one(TextView).show(self._lines)


class ConfirmDialog(TextDialog[bool]):
    BINDINGS = [Binding("y,enter", "dismiss(True)", show=False), Binding("n", "dismiss(False)", show=False)]

    def __init__(self, question: str, detail: str = "") -> None:
        super().__init__(question, "y yes · n no", [safe(detail, lines=True)])


class GraveDialog(TextDialog[bool]):
    """For what cannot be undone. Enter is too easily pressed twice, so it is no yes."""

    BINDINGS = [Binding("y", "dismiss(True)", show=False), Binding("n", "dismiss(False)", show=False)]

    def __init__(self, question: str, detail: str) -> None:
        super().__init__(question, "y yes · n no", [safe(detail, lines=True)])


class ReadingDialog(TextDialog[None]):
    BINDINGS = [Binding("q,i", "dismiss", show=False)]

    def __init__(self, heading: str, lines: list[Text]) -> None:
        super().__init__(heading, "j/k, arrows or page keys scroll · esc closes", lines)


class PromptDialog(Dialog[str]):
    def __init__(self, question: str, value: str = "") -> None:
        super().__init__(question, "enter saves · esc cancels")
        self._value = one_line(value, 10_000)

    def body(self) -> Iterator[Widget]:
        yield Input(self._value, compact=True, select_on_focus=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class ChoiceDialog(Dialog[int]):
    """Answers the index of the choice. A digit picks one of the first nine."""

    BINDINGS = [Binding(str(number), f"pick({number - 1})", show=False) for number in range(1, _DIGITS + 1)]

    def __init__(self, title: str, choices: Sequence[tuple[str, str]]) -> None:
        super().__init__(title, "enter or a digit picks · esc cancels")
        self._choices = choices

    def body(self) -> Iterator[Widget]:
        yield LineTable()

    def on_mount(self) -> None:
        def cells(index: int) -> list[Text]:
            name, about = self._choices[index]
            digit = str(index + 1) if index < _DIGITS else ""
            return [Text(digit, ACCENT), safe(name), safe(about, MUTED)]

        columns = [
            Column("", 1),
            Column("Choice", name_width([name for name, _ in self._choices])),
            Column("", 5, grow=1),
        ]
        self.query_one(LineTable).show(Grid(columns, range(len(self._choices)), cells))

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        self.dismiss(event.item)

    def action_pick(self, index: int) -> None:
        if index < len(self._choices):
            self.dismiss(index)


class EditDialog(Dialog[bool]):
    """Starts with the cursor on `line`, counted from 0. Stays open, with the text, when saving fails."""

    BINDINGS = [Binding("ctrl+s", "save", show=False, priority=True)]

    def __init__(
        self, title: str, text: str, save: Callable[[str], object], about: str = "", line: int = 0
    ) -> None:
        if clean(text) != text or len(text) > _LONGEST_EDIT:
            raise WorkbenchError("This text is very long, or holds control characters. Edit it in its file.")
        super().__init__(title, "ctrl+s saves · ctrl+k deletes to the end of the line · esc cancels")
        self._text = text
        self._save = save
        self._about = about
        self._line = line

    def body(self) -> Iterator[Widget]:
        if self._about:
            yield Static(safe(self._about, MUTED))
        yield TextArea(self._text, soft_wrap=True, show_line_numbers=True)
        yield Static(id="problem")

    def on_mount(self) -> None:
        self.query_one(TextArea).move_cursor((self._line, 0))

    def action_save(self) -> None:
        try:
            self._save(self.query_one(TextArea).text)
        except (WorkbenchError, OSError) as error:
            self.query_one("#problem", Static).update(safe(explain(error), lines=True))
        else:
            self.dismiss(True)


def confirm(screen: Screen[Any], question: str, detail: str, then: Callable[[], object]) -> None:
    def answered(yes: bool | None) -> None:
        if yes:
            then()

    screen.app.push_screen(ConfirmDialog(question, detail), answered)


def pick(page: Page, question: str, choices: list[tuple[str, str]], then: Callable[[int], object]) -> None:
    def chosen(index: int | None) -> None:
        if index is not None:
            with page.reporting_errors():
                then(index)

    page.app.push_screen(ChoiceDialog(question, choices), chosen)
