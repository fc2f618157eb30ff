"""The base of the widgets that draw line by line."""

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from workbench.tui.views.wrap import CONSOLE

_KEPT_STRIPS = 300


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._drawn: dict[int, Text] = {}
        self._strips: dict[tuple[str, Style, int], tuple[Text, Strip]] = {}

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
        self._drawn[y] = text = Text.assemble(self.text_at(y))
        style = self.style_at(y)
        kept = self._strips.get((text.plain, style, self.size.width))
        if kept is None or kept[0] != text:
            if len(self._strips) > _KEPT_STRIPS:
                self._strips.clear()
            strip = Strip(Segment.apply_style(text.render(CONSOLE), style))
            kept = self._strips[text.plain, style, self.size.width] = (
                text,
                strip.adjust_cell_length(self.size.width, style),
            )
        return kept[1]

    def repaint_changes(self, lines: int | None = None) -> None:
        """Only the rows whose text is new, since most of a live view stays as it was."""
        if lines is not None and self.virtual_size.height != lines:
            self.virtual_size = Size(0, lines)
        width, height = self.size
        if changed := [
            Region(0, y, width, 1)
            for y in range(height)
            if self._drawn.get(y) != Text.assemble(self.text_at(y))
        ]:
            self.refresh(*changed)

    def scroll_to_line(self, top: int) -> None:
        self.scroll_to(y=max(0, top), animate=False, immediate=True, force=True)

    def reveal(self, line: int, visible: int) -> None:
        if not self.top <= line < self.top + visible:
            self.scroll_to_line(line if line < self.top else line - visible + 1)
