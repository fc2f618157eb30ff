"""Wrapped text of any length."""

from collections.abc import Callable, Iterable

from rich.text import Text
from textual.geometry import Size

from workbench.tui.views.wrap import Line, as_styled, wrap_all
from workbench.tui.widgets.line_view import MOVES, LineView


class TextView(LineView):
    BINDINGS = [*MOVES]

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._lay_out: Callable[[int], list[Line]] = lambda _: []
        self._lines: list[Line] = []
        self._laid_out_for = 0

    def show(self, texts: Iterable[Text], *, restart: bool = True) -> None:
        kept = list(texts)
        self.show_laid_out(lambda width: wrap_all(kept, width), restart=restart)

    def show_laid_out(self, lay_out: Callable[[int], list[Line]], *, restart: bool = True) -> None:
        """`lay_out` gives the lines for a width, and is asked again when the width changes."""
        self._lay_out = lay_out
        self._laid_out_for = 0
        self.on_resize()
        if restart:
            self.scroll_to_line(0)

    def on_resize(self) -> None:
        if self.size.width and self._laid_out_for != self.line_width:
            self._lines = self._lay_out(self.line_width)
            self._laid_out_for = self.line_width
            self.repaint_changes(len(self._lines))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(1, len(self._lines))

    def action_move(self, lines: int) -> None:
        self.scroll_to_line(self.top + lines)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 1))

    def text_at(self, y: int) -> Text:
        line = self.top + y
        if line >= len(self._lines):
            return Text()
        return as_styled(self._lines[line])
