"""The dialog that names a trace's failure mode, or gives its scenario one of the four causes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.binding import Binding
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Input, Static

from workbench.errors import counted
from workbench.records.label import Cause, TraceMark
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import one_line, safe
from workbench.report.styles import ACCENT, MUTED
from workbench.tasks.marking import LONGEST_MODE
from workbench.tui.screens.dialogs import Dialog
from workbench.tui.widgets.line_table import LineTable

_CAUSES: dict[Cause | None, str] = {
    "agent": "the agent is wrong",
    "grader": "the answer is right, and the grade is wrong",
    "scenario": "the question or its truth is faulty",
    "flaky": "it varies from trial to trial",
    None: "take the cause off",
}


@dataclass(frozen=True)
class ModeAnswer:
    mode: str
    note: str
    takes_off: bool = False


@dataclass(frozen=True)
class CauseAnswer:
    cause: Cause | None
    note: str


@dataclass(frozen=True)
class _Option:
    name: str
    about: str
    digit: str = ""
    """Only a cause has one."""


_CAUSE_OPTIONS = [
    _Option(cause or "no cause", about, str(number))
    for number, (cause, about) in enumerate(_CAUSES.items(), 1)
]


class ModeDialog(Dialog[ModeAnswer | CauseAnswer]):
    AUTO_FOCUS = "#mode"
    BINDINGS = [
        Binding("down", "pick(1)", show=False),
        Binding("up", "pick(-1)", show=False),
        Binding("ctrl+r", "take_off", show=False, priority=True),
    ]

    def __init__(self, heading: str, known: Counter[str], on_trace: Sequence[TraceMark]) -> None:
        hint = "enter saves · → completes · ↑↓ picks · tab adds a note · esc cancels"
        if on_trace:
            hint += "\nctrl+r takes the named mode off this trace"
        super().__init__(heading, hint)
        self._notes = {mark.mode.casefold(): mark.note for mark in on_trace}
        self._modes = [_Option(name, self._about(name, count)) for name, count in known.most_common()]
        self._picked = -1
        self._note_filled_in = ""
        self._asked_about = ""

    def _about(self, name: str, count: int) -> str:
        if name.casefold() in self._notes:
            return f"{counted(count, 'trace')}, with this one"
        return counted(count, "trace")

    def body(self) -> Iterator[Widget]:
        names = SuggestFromList([one_line(option.name) for option in self._modes], case_sensitive=False)
        asked = "What went wrong, in your own words; or a cause's digit"
        yield Input(placeholder=asked, suggester=names, max_length=LONGEST_MODE, compact=True, id="mode")
        yield Input(placeholder="A note, if you like", compact=True, select_on_focus=False, id="note")
        yield LineTable()
        yield Static(id="problem")

    def on_mount(self) -> None:
        self.query_one(LineTable).can_focus = False
        self._list("")

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input.id == "mode":
            self._list(event.value)
            self._fill_in_note(event.value)

    def _list(self, typed: str) -> None:
        typed = typed.strip().casefold()
        options = [
            option
            for option in (*self._modes, *_CAUSE_OPTIONS)
            if typed in option.name.casefold() or typed == option.digit
        ]
        columns = [
            Column("", 1),
            Column("Mode or cause", name_width([option.name for option in options], least=13, most=36)),
            Column("", 5, grow=1),
        ]
        self._picked = -1
        table = self.query_one(LineTable)
        table.shows_cursor = False
        table.show(Grid(columns, options, _cells, empty="Enter makes it a new mode."), restart=True)

    def _fill_in_note(self, mode: str) -> None:
        """With the note that this trace has under that mode, unless one has been typed."""
        note = self.query_one("#note", Input)
        if note.value == self._note_filled_in:
            self._note_filled_in = one_line(self._notes.get(mode.strip().casefold(), ""), 10_000)
            note.value = self._note_filled_in

    def action_pick(self, step: int) -> None:
        table = self.query_one(LineTable)
        if table.items:
            self._picked = max(0, min(self._picked + step, len(table.items) - 1))
            table.shows_cursor = True
            table.move_to(self._picked)
            table.refresh()
            self._fill_in(table.current)

    def _fill_in(self, option: _Option) -> None:
        box = self.query_one("#mode", Input)
        with box.prevent(Input.Changed):
            box.value = option.name
        box.cursor_position = len(option.name)
        self._fill_in_note(option.name)

    def on_line_table_chosen(self, event: LineTable.Chosen) -> None:
        self._fill_in(event.item)
        self.on_input_submitted()

    def on_input_submitted(self) -> None:
        mode = self.query_one("#mode", Input).value.strip()
        note = self.query_one("#note", Input).value.strip()
        is_a_mode = any(mode.casefold() == option.name.casefold() for option in self._modes)
        for cause, option in zip(_CAUSES, _CAUSE_OPTIONS, strict=True):
            if mode.casefold() in (option.digit, option.name) and not is_a_mode:
                self.dismiss(CauseAnswer(cause, note))
                return
        if mode and not is_a_mode and mode != self._asked_about and (longer := self._completion(mode)):
            self._asked_about = mode
            asked = f"→ completes it to “{longer}”. Enter again makes it a new mode."
            self.query_one("#problem", Static).update(safe(asked))
        elif mode or note or "" in self._notes:
            self.dismiss(ModeAnswer(mode, note))
        else:
            self.query_one("#problem", Static).update("Type a name or a digit first.")

    def _completion(self, typed: str) -> str | None:
        names = (option.name for option in self._modes)
        return next((name for name in names if name.casefold().startswith(typed.casefold())), None)

    def action_take_off(self) -> None:
        mode = self.query_one("#mode", Input).value.strip()
        if mode.casefold() in self._notes:
            self.dismiss(ModeAnswer(mode, "", takes_off=True))
        else:
            self.query_one("#problem", Static).update("First type or pick a mode that this trace has.")


def _cells(option: _Option) -> list[Text]:
    style = "" if option.digit else ACCENT
    return [Text(option.digit, ACCENT), safe(option.name, style), Text(option.about, MUTED)]
