"""The one way in and out for every table: scores, labels and scenarios, as CSV or JSONL."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError, listed
from workbench.files.csv_tables import format_csv, read_csv
from workbench.files.jsonl_tables import format_jsonl, read_jsonl
from workbench.files.rows import Table, column_key
from workbench.files.summary_rows import refuse_summary_row
from workbench.files.text import read_text


def read_table(
    path: Path,
    required: Sequence[str],
    remedy: str,
    text: str | None = None,
    prose: str | None = None,
    *,
    or_else: Sequence[Sequence[str]] = (),
) -> Table:
    """The header is the first row that has every required column, or else all of one set in `or_else`.

    A row with words of its own in the column `prose` is data, even if its name is "mean" or "total".
    """
    if text is None:
        text = read_text(path)
    text = unicodedata.normalize("NFC", text)
    # UTF-16 has a NUL in its first line. Further down, one is part of a cell.
    if "\0" in text.lstrip().partition("\n")[0]:
        raise WorkbenchError(f'{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, as "CSV UTF-8").')
    choices = [{column_key(header) for header in headers} for headers in (required, *or_else)]
    is_jsonl = re.match(r"\s*\{", text)
    table = read_jsonl(path, text) if is_jsonl else _read_first_fit(path, text, choices)
    if not any(wanted.issubset(table.columns) for wanted in choices):
        require_columns(table, choices[0], remedy)
    if not table.rows:
        raise WorkbenchError(f"{path} has a header and no rows. Export it again with its data.")
    refuse_summary_row(table, prose)
    return table


def format_table(rows: Iterable[Mapping[str, Any]], columns: Sequence[str], form: str) -> str:
    """As `csv` or as `jsonl`."""
    if form == "jsonl":
        return format_jsonl(rows, columns)
    return format_csv(rows, columns)


def _read_first_fit(path: Path, text: str, choices: Sequence[set[str]]) -> Table:
    misfits = []
    for wanted in choices:
        table = read_csv(path, text, wanted)
        if wanted.issubset(table.columns):
            return table
        misfits.append(table)
    return misfits[0]


def require_columns(table: Table, wanted: set[str], remedy: str) -> None:
    missing = sorted(wanted - set(table.columns))
    if not missing:
        return
    names = " or ".join(repr(name) for name in missing)
    found = "it is empty"
    if table.columns:
        found = f"its columns are {listed(table.columns, 20)}"
    raise WorkbenchError(f"{table.path} has no column named {names}; {found}. {remedy}")
