"""Score tables: CSV in its many dialects, and plain JSONL with optional messages."""

import re
from collections import defaultdict
from pathlib import Path

from workbench.errors import WorkbenchError, listed, suggest
from workbench.exchange.details import RUN_DETAILS, RunDetails, read_cell
from workbench.exchange.imported import TABLE, ImportedRun, ImportedTrial, ImportOptions
from workbench.exchange.importers.table_rows import ROLES, RowReader
from workbench.files import cells, tables

_REMEDY = "Name the right one with --column ROLE=HEADER, as in --column scenario=id --column score=correct."
_REPEAT = re.compile(r"(r|run|rep|repeat|trial|attempt|epoch|seed)?[\s_#-]*\d{1,4}(\.0)?", re.IGNORECASE)


def read(path: Path, text: str, options: ImportOptions) -> list[ImportedRun]:
    for role in options.columns:
        if role not in ROLES:
            raise WorkbenchError(f"--column {role}=…: there is no such role. {suggest(role, ROLES)}")
    headers = {"scenario": "scenario", "score": options.score or "score", **options.columns}
    table = tables.read_table(path, list(headers.values()), _REMEDY, text)
    named = {role: table.require(header) for role, header in headers.items()}
    column = {role: role for role in ROLES if role in table.columns and role not in named.values()} | named
    notes = list(table.notes)
    if "run" not in named and (repeats := _repeat_numbers(table, column)):
        del column["run"]
        notes.append(
            f"The column run only numbers repeats ({listed(repeats)}), so they are trials of one run. "
            "If they are different runs, pass --column run=run."
        )
    reader = RowReader(column, options.cluster_by)
    groups: defaultdict[tuple[str, str], list[tuple[tables.TableRow, ImportedTrial]]] = defaultdict(list)
    for source in table.rows:
        groups[reader.text(source, "run"), reader.text(source, "model")].append((source, reader.row(source)))
    scale = reader.finish(options.scale, notes)
    sheets = []
    for (run, model), members in groups.items():
        label = f"{run} {model}" if sum(name == run for name, _ in groups) > 1 else run
        sheet = ImportedRun(
            TABLE,
            [row for _, row in members],
            label=label.strip() or model or "unnamed",
            model=model or None,
            scale=scale,
            notes=list(notes),
        )
        _describe(sheet, [source for source, _ in members], column)
        sheets.append(sheet)
    return sheets


def _repeat_numbers(table: tables.Table, column: dict[str, str]) -> list[str]:
    """The values of a `run` column that does the job of `trial`; otherwise none."""
    if "run" not in column:
        return []
    if "trial" in column and any(row.text(column["trial"]) for row in table.rows):
        return []
    values = list(dict.fromkeys(row.text(column["run"]) for row in table.rows))
    if len(values) > 1 and all(map(_REPEAT.fullmatch, values)):
        return values
    return []


def _describe(sheet: ImportedRun, sources: list[tables.TableRow], column: dict[str, str]) -> None:
    sheet.suite = _the_one(sources, column.get("suite"))
    sheet.version = _the_one(sources, column.get("version"))
    sheet.judge = _the_one(sources, column.get("judge"))
    if "simulated" in column:
        sheet.simulated = any(cells.read_boolean(source, column["simulated"]) for source in sources)
    detailed = [source for source in sources if source.text(RUN_DETAILS)]
    for source in detailed[1:]:
        if source.value(RUN_DETAILS) != detailed[0].value(RUN_DETAILS):
            raise WorkbenchError(
                f"{source.place}: another export begins here, under the run name of line {detailed[0].line}. "
                "Give each its own name in the column run."
            )
    if detailed:
        exported = read_cell(detailed[0], RUN_DETAILS, RunDetails)
        sheet.manifest = exported.manifest
        sheet.grading = exported.grading
    elif any(row.exported for row in sheet.rows):
        sheet.notes.append(
            f"The export has lost the row with its {RUN_DETAILS}, so its fixtures, "
            "its filter and its ending are unchecked."
        )


def _the_one(rows: list[tables.TableRow], column: str | None) -> str | None:
    values = sorted({row.text(column) for row in rows} - {""}) if column else []
    return " + ".join(values) or None
