"""Styled text and grids as plain data, which the template escapes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from rich.console import Console
from rich.style import Style
from rich.text import Text

from workbench.report.grid import Grid
from workbench.report.safe import clean
from workbench.report.styles import ACCENT, BAD, GOOD, MUTED, WARN

_CLASSES = {GOOD: "good", BAD: "bad", WARN: "warn", ACCENT: "accent", MUTED: "muted", "blue": "key"}
_CONSOLE = Console()


class Span(NamedTuple):
    text: str
    classes: str


def spans(text: Text | str) -> list[Span]:
    if isinstance(text, str):
        return [Span(clean(text), "")]
    # Assembling turns the text's own style into a span, which rendering would otherwise drop.
    segments = Text.assemble(text).render(_CONSOLE)
    return [Span(clean(segment.text), _classes(segment.style)) for segment in segments if segment.text]


def tone_of(text: Text) -> str:
    return _classes(Style.parse(str(text.style)) if text.style else None)


def _classes(style: Style | None) -> str:
    if style is None:
        return ""
    classes = [_CLASSES.get(style.color.name, "") if style.color else ""]
    if style.bold:
        classes.append("bold")
    if style.underline:
        classes.append("marked")
    return " ".join(classes).strip()


@dataclass(frozen=True)
class Table:
    titles: list[str]
    right: list[bool]
    rows: list[list[Text]]
    left_out: int


def table_of(grid: Grid[Any] | None, most: int = 40) -> Table | None:
    if grid is None or not grid.items:
        return None
    shown = grid.text_columns
    rows = []
    for item in grid.items[:most]:
        cells = grid.cells(item)
        rows.append([cells[index] for index in shown])
    return Table(
        titles=[grid.columns[index].title for index in shown],
        right=[grid.columns[index].right for index in shown],
        rows=rows,
        left_out=len(grid.items) - len(rows),
    )
