"""An exported end state, read back. It is outside data, from which a regrade makes files and runs SQL.

Rebuilding keeps within its copy whatever it is given. These checks refuse, with the line, what no trial
could have left, so that it is never stored.
"""

import re
from collections.abc import Iterator

from workbench.errors import WorkbenchError, clipped
from workbench.exchange.columns import END_STATE
from workbench.exchange.details import read_cell
from workbench.files.rows import TableRow
from workbench.records.state import DatabaseChange, EndState, FileChange

_DEFINITION = re.compile(
    r"CREATE\s.*|PRAGMA (user_version|application_id) = -?\d+", re.IGNORECASE | re.DOTALL
)


def read_end_state(row: TableRow) -> EndState | None:
    if not row.text(END_STATE):
        return None
    state = read_cell(row, END_STATE, EndState)
    for name, change in state.items():
        for file in change.files:
            if problem := next(_problems(file), None):
                raise WorkbenchError(
                    f"{row.place}, column {END_STATE}: in the fixture {clipped(name)!r}, {problem}. "
                    f"Export the run again, or remove {END_STATE} from the row."
                )
    return state


def _problems(file: FileChange) -> Iterator[str]:
    # Imported here, since most files have no state.
    from workbench.state.tree import plain_path

    path = plain_path(file.path)
    if path and ("\0" in path or any(part in ("", ".", "..") for part in path.split("/"))):
        yield f"the path {clipped(path)!r} is not within the fixture"
    for hunk in file.hunks or []:
        if hunk.start < 0 or not all(line.startswith((" ", "-", "+")) for line in hunk.lines):
            yield f"the change to {clipped(path)!r} is no unified diff"
    if file.database:
        yield from _database_problems(file.database)


def _database_problems(change: DatabaseChange) -> Iterator[str]:
    for each in change.schema:
        if each.new and not _DEFINITION.fullmatch(each.new):
            yield f"{clipped(each.new)!r} defines no table, index, view or trigger"
    for table in change.tables:
        rows = [cells for row in table.rows for cells in (row.old, row.new) if cells is not None]
        if any(len(cells) != len(table.columns) for cells in rows):
            yield f"a row of {clipped(table.name)!r} does not have one value for each column"
