"""The one way in and out for every table: scores, labels and scenarios, as CSV or JSONL."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError, listed, suggest
from workbench.files import limits
from workbench.files.documents import parse_json_lines
from workbench.files.summary_rows import summary_rows
from workbench.files.text import read_text
from workbench.records.trace import as_text

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 30
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def column_key(header: str) -> str:
    """A header without the case and spacing that people vary."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", header).strip().casefold())


@dataclass(slots=True)
class TableRow:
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
    path: Path
    columns: list[str]
    """As `column_key` spells them; so are the keys of each row."""
    rows: list[TableRow]
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)

    def require(self, header: str, remedy: str = "") -> str:
        if (key := column_key(header)) not in self.columns:
            raise WorkbenchError(
                f"{self.path} has no column '{header}'. {suggest(key, self.columns)} {remedy}"
            )
        return key


def read_table(
    path: Path, required: Sequence[str], remedy: str, text: str | None = None, prose: str | None = None
) -> Table:
    """The header is the first row that has every required column.

    A row with words of its own in the column `prose` is data, even if its name is "mean" or "total".
    """
    text = unicodedata.normalize("NFC", read_text(path) if text is None else text)
    # UTF-16 has a NUL in its first line. Further down, one is part of a cell.
    if "\0" in text.lstrip().partition("\n")[0]:
        raise WorkbenchError(f'{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, as "CSV UTF-8").')
    wanted = {column_key(header) for header in required}
    table = _read_json_lines(path, text) if re.match(r"\s*\{", text) else _read_csv(path, text, wanted)
    if missing := sorted(wanted - set(table.columns)):
        found = f"its columns are {listed(table.columns, 20)}" if table.columns else "it is empty"
        raise WorkbenchError(
            f"{path} has no column named {' or '.join(map(repr, missing))}; {found}. {remedy}"
        )
    if not table.rows:
        raise WorkbenchError(f"{path} has a header and no rows. Export it again with its data.")
    _refuse_summary_row(table, prose and column_key(prose))
    return table


def _read_json_lines(path: Path, text: str) -> Table:
    limits.check_trials(path, text.count("\n{") + 1)
    rows: list[TableRow] = []
    keys: dict[str, str] = {}
    for line, cells in parse_json_lines(text, path):
        keys.update({name: column_key(name) for name in cells.keys() - keys.keys()})
        rows.append(TableRow(path, line, {keys[name]: value for name, value in cells.items()}))
        if len(rows[-1].cells) < len(cells):
            raise WorkbenchError(f"{path}, line {line}: two keys differ only in case or spacing. Rename one.")

    return Table(path, sorted(set(keys.values())), rows)


def _records(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(limits.FILE_BYTES)
    read = partial(csv.reader, delimiter=delimiter, strict=strict, skipinitialspace=True)
    source = io.StringIO(text)
    reader = read(source)
    while True:
        line, start = reader.line_num + 1, source.tell()
        try:
            try:
                cells = next(reader)
            except csv.Error:
                if reader.line_num != line:
                    raise
                # Within one line, a quote that borders no delimiter can only be text that was not doubled.
                edge = re.escape(delimiter)
                cells = next(
                    read([re.sub(rf'(?<=[^{edge}"])"(?=[^{edge}"\n])', '""', text[start : source.tell()])])
                )
        except StopIteration:
            return
        except csv.Error as error:
            raise WorkbenchError(
                f"{path}, line {line}: the quotes do not pair up ({error}). "
                'Close the quoted cell, and double each " inside it.'
            ) from None
        if any(cell.strip() for cell in cells):
            yield line, cells


def _read_csv(path: Path, text: str, wanted: set[str]) -> Table:
    candidates = []
    for delimiter in _DELIMITERS:
        for line, cells in islice(_records(path, text[:1_000_000], delimiter, False), _HEADER_SEARCH_ROWS):
            keys = [column_key(cell) for cell in cells]
            candidates.append(
                (len(wanted.intersection(keys)), len(keys) > 1, -line, len(keys), delimiter, keys)
            )
    if not candidates:
        return Table(path, [], [])
    matched, _, negated_line, _, delimiter, keys = max(candidates, key=lambda candidate: candidate[:4])
    table = Table(path, [key for key in keys if key], [], delimiter)
    if matched < len(wanted):
        return table
    header_line = -negated_line
    if twice := [key for key in table.columns if table.columns.count(key) > 1]:
        raise WorkbenchError(f"{path}, line {header_line}: two columns are named '{twice[0]}'. Rename one.")
    if text.count("\n") > limits.TRIALS:
        limits.check_trials(path, sum(1 for _ in _records(path, text, delimiter, True)) - 1)
    for line, cells in _records(path, text, delimiter, True):
        if line > header_line:
            table.rows.append(_row(path, line, keys, cells, delimiter))
        elif line < header_line and not table.notes:
            table.notes.append(
                f"{path.name}: the header is on line {header_line}; the rows above it are titles."
            )
    return table


def _row(path: Path, line: int, keys: list[str], cells: list[str], delimiter: str) -> TableRow:
    if (len(cells) < len(keys) and any(keys[len(cells) :])) or any(
        cell.strip() for cell in cells[len(keys) :]
    ):
        raise WorkbenchError(
            f"{path}, line {line}: the row has {len(cells)} cells and the header has {len(keys)}. "
            f"Give it one cell for each column, quote any cell that holds {delimiter!r}, "
            "or delete the row if it is no data."
        )
    return TableRow(path, line, {key: _unguard(cell) for key, cell in zip(keys, cells, strict=False) if key})


def _refuse_summary_row(table: Table, prose: str | None) -> None:
    readings = [[row.text("scenario") for row in table.rows]]
    if table.delimiter:
        readings.append([_first_label(row) for row in table.rows])
    for labels in readings:
        for index in summary_rows(labels):
            row = table.rows[index]
            words = row.text(prose) if prose else ""
            has_own_words = words != labels[index] and any(map(str.isalpha, words))
            if not (has_own_words or _is_exported(row)):
                raise WorkbenchError(
                    f"{row.place}: '{labels[index]}' looks like a summary row, which would count "
                    "as data. Delete it and any like it, or move it to the top if it is data."
                )


def _first_label(row: TableRow) -> str:
    """A run or a rubric may well be named "overall", on any number of rows."""
    cells = (row.text(column) for column in row.cells if column not in ("run", "rubric"))
    return next(filter(None, cells), "")


def _is_exported(row: TableRow) -> bool:
    return any(row.text(column) for column in ("outcome", "simulated", "example"))


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _guard(value: Any) -> str:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    text = as_text(value)
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) else text


def format_table(rows: Iterable[Mapping[str, Any]], columns: Sequence[str], form: str) -> str:
    """As `csv`, or as `jsonl` without the empty cells."""
    if form == "jsonl":
        filled = (
            {key: row[key] for key in columns if row.get(key) not in ("", None, [], {})} for row in rows
        )
        return "".join(json.dumps(row, default=str) + "\n" for row in filled)
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_MINIMAL)
    writer.writerow(columns)
    writer.writerows([_guard(row.get(key)) for key in columns] for row in rows)
    return out.getvalue()
