"""Writing runs, triage marks and other tables out, for use elsewhere."""

from collections.abc import Iterable
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.text import write_whole
from workbench.tasks.own_files import check_output

_BYTE_ORDER_MARK = "\ufeff"


def table_form(output: Path | None, form: str | None = None) -> str:
    """The form that was asked for, or else the one that the file's suffix stands for."""
    suffix = output.suffix.lower() if output else ""
    if suffix in (".xlsx", ".xls", ".ods"):
        raise WorkbenchError(
            f"{output}: tables are written as CSV or JSONL. Name it .csv, which spreadsheets open."
        )
    if form:
        return form
    return "jsonl" if suffix in (".jsonl", ".json") else "csv"


def save_table(text: str, form: str, output: Path, inputs: Iterable[Path] = ()) -> None:
    """The one way to write to a path that a person named. `inputs` are the files that it was made from."""
    check_output(output, inputs)
    if form == "csv":
        text = _BYTE_ORDER_MARK + text  # Without it, Excel misreads accents.
    write_whole(output, text)
