"""Runs as a score table, and writing any table to a path that a person named."""

from collections.abc import Iterable
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.exchange.options import ImportOptions
from workbench.files.text import write_whole
from workbench.tasks.open_run import files_behind, open_runs
from workbench.tasks.own_files import check_output
from workbench.workspace.root import Workspace

__all__ = ["ImportOptions", "exported_files", "save_table", "score_table", "table_form"]

_BYTE_ORDER_MARK = "\ufeff"


def score_table(
    workspace: Workspace | None, run: str, baseline: str | None, imports: ImportOptions, form: str
) -> str:
    """Every run that the names stand for, as the table that imports back."""
    from workbench.exchange.export import export_runs

    runs = []
    for reference in _references(run, baseline):
        runs += [opened.run for opened in open_runs(workspace, reference, imports)]
    return export_runs(runs, form)


def exported_files(run: str, baseline: str | None) -> list[Path]:
    """The files that an export reads, and so must not write over."""
    return [file for reference in _references(run, baseline) for file in files_behind(reference)]


def _references(run: str, baseline: str | None) -> list[str]:
    """The baseline comes first, since a table's second run is compared with its first."""
    return [reference for reference in (baseline, run) if reference]


def table_form(output: Path | None, form: str | None = None) -> str:
    """The form that was asked for, or else the one that the file's suffix stands for."""
    suffix = output.suffix.lower() if output else ""
    if suffix in (".xlsx", ".xls", ".ods"):
        raise WorkbenchError(
            f"{output}: tables are written as CSV or JSONL. Name it .csv, which spreadsheets open."
        )
    if form:
        return form
    if suffix in (".jsonl", ".json"):
        return "jsonl"
    return "csv"


def save_table(text: str, form: str, output: Path, inputs: Iterable[Path] = ()) -> None:
    """The one way to write to a path that a person named. `inputs` are the files that it was made from."""
    check_output(output, inputs)
    if form == "csv":
        text = _BYTE_ORDER_MARK + text  # Without it, Excel misreads accents.
    write_whole(output, text)
