"""Tables of conversations, which need neither ids nor scores."""

from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import Any

from workbench.errors import WorkbenchError, listed
from workbench.exchange.columns import ABOUT_TRACE, EXPORT_ONLY, TRIAL_DETAILS
from workbench.files import cells, limits
from workbench.files.documents import parse_json
from workbench.files.rows import Table, TableRow, column_key

NO_SCORE = "none"
"""With this for --score, no column is taken for the score."""
_ID_OWNERS = ("conversation", "trace", "thread", "chat", "session", "example", "sample", "case", "task")
_IDS = ("id", *(f"{owner}id" for owner in _ID_OWNERS), "uuid")
_SCORE_NAMES = {
    *("scores", "correct", "iscorrect", "correctness", "accuracy", "reward"),
    *("pass", "passed", "success", "grade", "verdict"),
}
_HIGHEST_RATING = 10


@dataclass(slots=True)
class _Item(TableRow):
    """An element of a JSON array, whose number stands in for a line's."""

    @property
    def place(self) -> str:
        return f"{self.path}, conversation {self.line}"


def table_of(path: Path, document: Any) -> Table | None:
    """A JSON document of one conversation or of several, as a table. None if it is anything else."""
    found = _conversations_in(document)
    if not found:
        return None
    limits.check_trials(path, len(found))
    rows: list[TableRow] = []
    for number, written in enumerate(found, 1):
        row = _Item(path, number, {})
        if isinstance(written, list):
            written = {"messages": written}
        if not isinstance(written, dict):
            raise WorkbenchError(f'{row.place}: it is no object with "messages". Mend it, or delete it.')
        row.cells = {column_key(key): value for key, value in written.items()}
        rows.append(row)
    return Table(path, columns=sorted({key for row in rows for key in row.cells}), rows=rows)


def _conversations_in(document: Any) -> list[Any]:
    if _is_conversation(document):
        return [document]
    arrays = list(document.values()) if isinstance(document, dict) else [document]
    found = [each for each in arrays if isinstance(each, list) and any(map(_is_conversation, each))]
    return found[0] if len(found) == 1 else []


def _is_conversation(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get("messages"), list) or {"input", "output"} <= value.keys()
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict) and "role" in value[0]


def parse_messages(table: Table, column: str) -> None:
    """In CSV they are JSON in a cell."""
    for row in table.rows:
        if isinstance(row.value(column), str) and row.text(column):
            row.cells[column] = parse_json(row.text(column), f"{row.place}, column {column}")
        if row.value(column) and not isinstance(row.value(column), list):
            raise cells.bad_cell(row, column, "is no list of messages. Mend it")


def id_column(table: Table, notes: list[str]) -> str | None:
    """The column that names every row, if there is one."""
    by_spelling = {column.replace("_", ""): column for column in table.columns}
    named = [by_spelling[spelling] for spelling in _IDS if spelling in by_spelling]
    for column in named:
        if all(row.text(column) for row in table.rows):
            return column
    if named:
        notes.append(f"Some rows have no {named[0]}, so the conversations are numbered.")
    return None


def check_no_score_is_missed(table: Table, columns: dict[str, str], notes: list[str]) -> None:
    """A score under another name must not be dropped in silence. `columns` are those with a role."""
    if TRIAL_DETAILS in table.columns:
        return
    taken = {column for role, column in columns.items() if role != "outcome"}
    likely = []
    for column in table.columns:
        if column in taken or column in (*ABOUT_TRACE, *EXPORT_ONLY):
            continue
        values = {row.text(column) for row in table.rows} - {""}
        if values and column.replace("_", "") in _SCORE_NAMES:
            raise WorkbenchError(
                f"{table.path} has no column named 'score', but has one named '{column}'. Pass "
                f"--column score={quote(column)}, or --score {NO_SCORE} to read the traces as unscored."
            )
        if values and ("score" in column or all(_may_be_a_score(value) for value in values)):
            likely.append(column)
    if likely:
        notes.append(
            f"No column is named score, so {listed(likely)} went unused. If that is the score, "
            f"read the file with --column score={quote(likely[0])}."
        )


def _may_be_a_score(text: str) -> bool:
    if cells.is_empty(text) or text.endswith("%") or cells.word_truth(text) is not None:
        return True
    number = cells.small_number(text)
    return number is not None and 0 <= number <= _HIGHEST_RATING
