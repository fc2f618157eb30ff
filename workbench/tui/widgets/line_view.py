"""The base of the widgets that draw line by line."""

from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from workbench.tui.views.wrap import CONSOLE

MOVES = [
    Binding("down,j", "move(1)", show=False),
    Binding("up,k", "move(-1)", show=False),
    Binding("pagedown", "page(1)", show=False),
    Binding("pageup", "page(-1)", show=False),
    Binding("end", "move(100000000)", show=False),
    Binding("home,g", "move(-100000000)", show=False),
]
"""The keys of a widget that has `action_move` and `action_page`."""
_KEPT_STRIPS = 300


class _Rendered(NamedTuple):
    text: Text
    strip: Strip


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    """A scrolling widget that asks `text_at` for each row in view, and repaints only those that change."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._drawn: dict[int, Text] = {}
        self._rendered: dict[tuple[str, Style, int], _Rendered] = {}

    @property
    def line_width(self) -> int:
        """Leaves room for a scrollbar, so that its coming and going never rewraps the text."""
        return max(1, self.size.width - 1)

    @property
    def top(self) -> int:
        return self.scroll_offset.y

    def text_at(self, y: int) -> Text:
        """The line that belongs on this row of the widget."""
        raise NotImplementedError

    def style_at(self, y: int) -> Style:
        return self.rich_style

    def render_line(self, y: int) -> Strip:
        # Assembling turns the text's own style, which `render` and `==` leave out, into a span.
        text = Text.assemble(self.text_at(y))
        self._drawn[y] = text
        style = self.style_at(y)
        width = self.size.width
        key = (text.plain, style, width)
        kept = self._rendered.get(key)
        if kept is not None and kept.text == text:
            return kept.strip
        if len(self._rendered) > _KEPT_STRIPS:
            self._rendered.clear()
        strip = Strip(Segment.apply_style(text.render(CONSOLE), style)).adjust_cell_length(width, style)
        self._rendered[key] = _Rendered(text, strip)
        return strip

    def repaint_changes(self, lines: int | None = None) -> None:
        """Only the rows whose text is new, since most of a live view stays as it was."""
        if lines is not None and self.virtual_size.height != lines:
            self.virtual_size = Size(0, lines)
        width, height = self.size
        changed = []
        for y in range(height):
            if self._drawn.get(y) != Text.assemble(self.text_at(y)):
                changed.append(Region(0, y, width, 1))
        if changed:
            self.refresh(*changed)

    def scroll_to_line(self, top: int) -> None:
        self.scroll_to(y=max(0, top), animate=False, immediate=True, force=True)

    def reveal(self, line: int, visible: int) -> None:
        """Scroll no further than it takes to bring the line among the `visible` ones."""
        if line < self.top:
            self.scroll_to_line(line)
        elif line >= self.top + visible:
            self.scroll_to_line(line - visible + 1)
