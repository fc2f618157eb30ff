"""A table in memory, whichever form its file has."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError, suggest
from workbench.records.trace import as_text


def column_key(header: str) -> str:
    """A header without the case and spacing that people vary."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", header).strip().casefold())


@dataclass(slots=True)
class TableRow:
    """One row's cells by column, and where in its file the row begins."""

    path: Path
    line: int
    cells: dict[str, Any]

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def value(self, column: str) -> Any:
        return self.cells.get(column)

    def text(self, column: str) -> str:
        return as_text(self.cells.get(column)).strip()


@dataclass
class Table:
    """The rows of a CSV or JSONL file, with notes on how it was read."""

    path: Path
    columns: list[str]
    """As `column_key` spells them; so are the keys of each row."""
    rows: list[TableRow]
    delimiter: str | None = None
    """None for JSONL."""
    notes: list[str] = field(default_factory=list)

    def require(self, header: str, remedy: str = "") -> str:
        key = column_key(header)
        if key not in self.columns:
            raise WorkbenchError(
                f"{self.path} has no column '{header}'. {suggest(key, self.columns)} {remedy}"
            )
        return key
