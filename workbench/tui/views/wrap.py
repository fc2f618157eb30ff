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


def wrap(text: Text, width: int) -> list[Line]:
    width = max(width, 2)
    if len(text) > _WORD_WRAPPED:
        return _chop(text.plain, width)
    if "\n" not in text.plain and text.cell_len <= width:
        return [text]
    return list(text.wrap(CONSOLE, width, overflow="fold", no_wrap=False))


def _chop(text: str, width: int) -> list[Line]:
    """Cuts anywhere in a word, which is quick at any length."""
    pieces: list[Line] = []
    for line in text.split("\n"):
        step = width if line.isascii() else width // 2  # Any character may be two cells wide.
        pieces += [line[start : start + step] for start in range(0, len(line) or 1, step)]
    return pieces


def wrap_all(texts: Iterable[Text], width: int) -> list[Line]:
    return [line for text in texts for line in wrap(text, width)]


def as_styled(line: Line) -> Text:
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
    left_lines = wrap_all(left, column_width(width))
    right_lines = wrap_all(right, column_width(width))
    return [
        beside(first, second, width) for first, second in zip_longest(left_lines, right_lines, fillvalue="")
    ]
