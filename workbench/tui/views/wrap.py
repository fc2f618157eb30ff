"""Wrapping text for screens that draw only the lines in view."""

import io
from collections.abc import Iterable
from itertools import zip_longest

from rich.console import Console
from rich.text import Text

from workbench.report.styles import MUTED

Line = Text | str
"""A str is clean, unstyled text, kept so because a megabyte of Text objects is slow to make."""

CONSOLE = Console(file=io.StringIO())
_WORD_WRAPPED = 20_000
_DIVIDER = " │ "


class Tinted(str):
    """Clean text in one style, which becomes a Text only when it is drawn."""

    style = ""


def tinted(text: str, style: str) -> Tinted:
    line = Tinted(text)
    line.style = style
    return line


def wrap(text: Text, width: int) -> list[Line]:
    width = max(width, 2)
    if len(text) > _WORD_WRAPPED:
        return chop(text.plain, width)
    if "\n" not in text.plain and text.cell_len <= width:
        return [text]
    return list(text.wrap(CONSOLE, width, overflow="fold", no_wrap=False))


def chop(text: str, width: int) -> list[Line]:
    """Cuts anywhere in a word, which is quick at any length."""
    pieces: list[Line] = []
    for line in text.split("\n"):
        step = width if line.isascii() else width // 2  # Any character may be two cells wide.
        pieces += [line[start : start + step] for start in range(0, len(line) or 1, step)]
    return pieces


def wrap_all(texts: Iterable[Text], width: int) -> list[Line]:
    return [line for text in texts for line in wrap(text, width)]


def wrap_hanging(texts: Iterable[Text], width: int) -> list[Line]:
    """A line that is set in stays so where it wraps, which keeps a list readable."""
    wrapped: list[Line] = []
    for text in texts:
        for line in text.split("\n", allow_blank=True):
            indent = len(line.plain) - len(line.plain.lstrip(" "))
            if not indent or indent > width // 2 or line.cell_len <= width:
                wrapped += wrap(line, width)
                continue
            first, *rest = wrap(line[indent:], width - indent - 2)
            wrapped.append(Text.assemble(" " * indent, first))
            wrapped += [Text.assemble(" " * (indent + 2), piece) for piece in rest]
    return wrapped


def as_styled(line: Line) -> Text:
    if isinstance(line, Tinted):
        return Text(str(line), line.style)
    if isinstance(line, str):
        return Text(line)
    return line


def column_width(width: int) -> int:
    return (width - len(_DIVIDER)) // 2


def beside(left: Line, right: Line, width: int) -> Text:
    cell = as_styled(left).copy()
    cell.truncate(column_width(width))
    padding = " " * (column_width(width) - cell.cell_len)
    return Text.assemble(cell, padding, (_DIVIDER, MUTED), right)


def two_columns(left: Iterable[Text], right: Iterable[Text], width: int) -> list[Line]:
    left_lines = wrap_hanging(left, column_width(width))
    right_lines = wrap_hanging(right, column_width(width))
    return [
        beside(first, second, width) for first, second in zip_longest(left_lines, right_lines, fillvalue="")
    ]
