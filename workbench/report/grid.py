"""A table as data, which a command prints and a screen draws line by line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from rich.text import Text

Item = TypeVar("Item")


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    grow: int = 0
    """Its share of the spare room."""
    right: bool = False
    from_width: int = 0
    """Left out on a narrower screen."""


@dataclass(frozen=True)
class Grid(Generic[Item]):
    columns: Sequence[Column]
    items: Sequence[Item]
    cells: Callable[[Item], Sequence[Text]]
    """Called only for the rows that are shown."""
    key: Callable[[Item], object] = id
    empty: str = ""

    def saying(self, empty: str) -> "Grid[Item]":
        return replace(self, empty=empty)


def fit(columns: Sequence[Column], width: int) -> list[int]:
    """Each column's width; 0 for one that is left out."""
    shown = [column.from_width <= width for column in columns]
    spare = width - 1 - sum(column.width + 2 for column, on in zip(columns, shown, strict=True) if on) + 1
    shares = sum(column.grow for column, on in zip(columns, shown, strict=True) if on) or 1
    return [
        max(1, column.width + spare * column.grow // shares) if on else 0
        for column, on in zip(columns, shown, strict=True)
    ]


def row_text(columns: Sequence[Column], widths: Sequence[int], cells: Sequence[Text]) -> Text:
    line = Text(no_wrap=True, end="")
    for column, width, cell in zip(columns, widths, cells, strict=True):
        if width:
            shown = cell.copy()
            shown.truncate(width, overflow="ellipsis")
            padding = " " * (width - shown.cell_len)
            line.append_text(
                Text.assemble(" ", padding, shown, " ")
                if column.right
                else Text.assemble(" ", shown, padding, " ")
            )
    return line


def header_text(columns: Sequence[Column], widths: Sequence[int], style: str) -> Text:
    return row_text(columns, widths, [Text(column.title, style) for column in columns])


def name_width(names: Sequence[str], least: int = 8, most: int = 28) -> int:
    return max(least, min(most, max(map(len, names), default=0)))
