"""The base of the widgets that draw line by line."""

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from workbench.display.wrap import CONSOLE


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    @property
    def line_width(self) -> int:
        """Leaves room for a scrollbar, so that its coming and going never rewraps the text."""
        return max(1, self.size.width - 1)

    @property
    def top(self) -> int:
        return self.scroll_offset.y

    def set_line_count(self, lines: int) -> None:
        if self.virtual_size.height != lines:
            self.virtual_size = Size(0, lines)
        self.refresh()

    def scroll_to_line(self, top: int) -> None:
        self.scroll_to(y=max(0, top), animate=False, immediate=True, force=True)

    def reveal(self, line: int, visible: int) -> None:
        if not self.top <= line < self.top + visible:
            self.scroll_to_line(line if line < self.top else line - visible + 1)

    def strip(self, text: Text, style: Style | None = None) -> Strip:
        base = self.rich_style + style if style else self.rich_style
        # Assembling turns the text's own style, which `render` would leave out, into a span.
        segments = Segment.apply_style(Text.assemble(text).render(CONSOLE), base)
        return Strip(segments).adjust_cell_length(self.size.width, base)
