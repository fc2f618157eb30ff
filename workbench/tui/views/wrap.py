"""Wrapping text for screens that draw only the lines in view."""

import io
from collections.abc import Iterable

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


def first_lines(lines: list[Line], most: int, width: int, more: Text) -> list[Line]:
    """Where some are left out, the last that is kept ends in `more`."""
    if len(lines) <= most:
        return lines
    last = Text.assemble(as_styled(lines[most - 1]))
    last.rstrip()
    last.truncate(max(1, width - more.cell_len))
    return [*lines[: most - 1], Text.assemble(last, more)]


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
