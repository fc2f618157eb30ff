"""A table that stays quick at any size, and holds still under the cursor as its rows change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.message import Message

from workbench.report.grid import Grid, fit, row_text
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED
from workbench.tui.views.wrap import wrap
from workbench.tui.widgets.line_view import LineView

MOVES = [
    Binding("down,j", "move(1)", show=False),
    Binding("up,k", "move(-1)", show=False),
    Binding("pagedown", "page(1)", show=False),
    Binding("pageup", "page(-1)", show=False),
    Binding("end,G", "move(100000000)", show=False),
    Binding("home,g", "move(-100000000)", show=False),
]


class LineTable(LineView):
    COMPONENT_CLASSES = {"line-table--header", "line-table--cursor"}
    BINDINGS = [*MOVES, Binding("enter", "choose", "Open", tooltip="Open the row under the cursor")]

    @dataclass
    class Moved(Message):
        table: "LineTable"

    @dataclass
    class Chosen(Message):
        table: "LineTable"
        item: Any

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.grid: Grid[Any] = Grid([], [], lambda _: [], empty="Loading …")
        self.items: Sequence[Any] = []
        self.cursor = 0
        self._was_moved = False
        self._rows: dict[tuple[int, int], Text] = {}

    @property
    def current(self) -> Any:
        return self.items[self.cursor] if self.items else None

    def show(self, grid: Grid[Any], *, restart: bool = False, hold_order: bool = False) -> None:
        """Once the cursor has been moved it keeps its row; with `hold_order`, so does every other row."""
        items, cursor, top = grid.items, self.cursor, self.top
        if restart:
            cursor, top, self._was_moved = 0, 0, False
        elif self._was_moved and self.items:
            if hold_order:
                places = {self.grid.key(item): at for at, item in enumerate(self.items)}
                items = sorted(items, key=lambda item: places.get(grid.key(item), len(places)))
            held = self.grid.key(self.current)
            cursor = next((at for at, item in enumerate(items) if grid.key(item) == held), cursor)
            top += cursor - self.cursor if top else 0
        self.grid, self.items, self.cursor = grid, items, max(0, min(cursor, len(items) - 1))
        self._rows.clear()
        self.repaint_changes(max(len(items), 2 * (not items)) + 1)
        if top != self.top:
            self.scroll_to_line(top)
        self.post_message(self.Moved(self))

    def say(self, message: str) -> None:
        self.show(Grid([], [], lambda _: [], empty=message))

    def move_to(self, row: int) -> None:
        self.cursor, self._was_moved = max(0, min(row, len(self.items) - 1)), True
        self.reveal(self.cursor, max(1, self.size.height - 1))
        self.repaint_changes()
        self.post_message(self.Moved(self))

    def action_move(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.move_to(self.cursor + pages * max(1, self.size.height - 2))

    def action_choose(self) -> None:
        if self.items:
            self.post_message(self.Chosen(self, self.current))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y and (row := self.top + offset.y - 1) < len(self.items):
            again = row == self.cursor
            self.move_to(row)
            if again:
                self.action_choose()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self.virtual_size.height

    def style_at(self, y: int) -> Style:
        part = "header" if y == 0 else "cursor" if self.top + y - 1 == self.cursor else None
        return (
            self.rich_style + self.get_component_rich_style(f"line-table--{part}")
            if part and self.items
            else self.rich_style
        )

    def text_at(self, y: int) -> Text:
        if not self.items:
            lines = wrap(safe(self.grid.empty, MUTED), self.line_width - 2)
            return Text.assemble("  ", lines[y - 1]) if 0 < y <= len(lines) else Text()
        row = self.top + y - 1 if y else -1
        if row >= len(self.items):
            return Text()
        if (row, self.line_width) not in self._rows:
            columns, widths = self.grid.columns, fit(self.grid.columns, self.line_width)
            cells = (
                self.grid.cells(self.items[row])
                if y
                else [Text(column.title, f"bold {MUTED}") for column in columns]
            )
            self._rows[row, self.line_width] = row_text(columns, widths, cells)
        text = self._rows[row, self.line_width]
        return Text.assemble(("▸", ACCENT), text[1:]) if row == self.cursor else text
