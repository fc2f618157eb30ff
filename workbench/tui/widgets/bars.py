"""The title bar, lines that change often, and the filter box."""

from collections.abc import Iterable
from itertools import takewhile

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input, Static

from workbench.report.styles import MUTED
from workbench.tui.page import Page

_ALL_CRUMBS_FROM = 110


class Lines(Static):
    """Unwrapped lines. The screen is laid out again only when their number changes."""

    def __init__(self, id: str | None = None, classes: str = "padded") -> None:
        super().__init__(id=id, classes=f"one-line {classes}", markup=False)
        self._shown: list[Text] = []

    def show(self, lines: Iterable[Text]) -> None:
        shown = list(lines)
        if shown == self._shown and self.display == bool(shown):
            return
        self.update(Text("\n").join(shown), layout=self._changes_size(shown))
        self._shown = shown
        self.display = bool(shown)

    def _changes_size(self, lines: list[Text]) -> bool:
        if len(lines) != len(self._shown):
            return True
        # Only the lines on the right are as wide as their text.
        if not self.has_class("right"):
            return False
        return any(len(new) != len(old) for new, old in zip(lines, self._shown, strict=True))


class TitleBar(Horizontal):
    def compose(self) -> ComposeResult:
        yield Lines(classes="left")
        yield Lines(classes="right")

    def show(self, left: Text, right: Text | None = None) -> None:
        self.query_one(".left", Lines).show([Text.assemble(self._breadcrumb(), left)])
        self.query_one(".right", Lines).show([right or Text()])

    def _breadcrumb(self) -> Text:
        """The pages that Escape leads back to. A narrow screen has room for only the last."""
        below = takewhile(lambda screen: screen is not self.screen, self.app.screen_stack)
        crumbs = [screen.CRUMB for screen in below if isinstance(screen, Page) and screen.CRUMB]
        most = 3 if self.app.size.width >= _ALL_CRUMBS_FROM else 1
        return Text("".join(f"{crumb} › " for crumb in crumbs[-most:]), MUTED)


class FilterInput(Input):
    """A box that shows only while it is typed in. It keeps its text when it closes."""

    BINDINGS = [Binding("escape", "clear", "Clear")]

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder=placeholder, compact=True)

    def open(self) -> None:
        self.display = True
        self.focus()

    def action_clear(self) -> None:
        self.value = ""
        self.post_message(self.Submitted(self, ""))

    def on_input_submitted(self) -> None:
        self.display = False
