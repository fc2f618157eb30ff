"""Recognising a file by its content, and reading it."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.exchange.build import build_run, check_types
from workbench.exchange.imported import ImportedRun, Importer, ImportOptions
from workbench.exchange.importers import inspect_ai, promptfoo, pydantic_evals, table, tau, tau2
from workbench.exchange.importers.eval_archive import read_archive
from workbench.files.documents import parse_json
from workbench.files.text import read_text
from workbench.records.run import Run

IMPORTERS: tuple[Importer, ...] = (inspect_ai, promptfoo, pydantic_evals, tau2, tau)


def read_runs(path: Path, options: ImportOptions, name: str | None = None) -> list[Run]:
    """Each model, prompt or run in the file becomes a run."""
    try:
        sheets = _read_sheets(path, options)
    except MemoryError:
        raise WorkbenchError(f"{path} does not fit in memory. Split it, or export only its scores.") from None
    if not sheets:
        raise WorkbenchError(f"{path} has no trials. Check that the run which wrote it got under way.")
    if len(sheets) > 1 and options.model:
        sheets = [sheet for sheet in sheets if options.model in (sheet.model, sheet.label)] or sheets
        options = replace(options, model=options.model if not any(sheet.model for sheet in sheets) else None)
    if len(sheets) == 1:
        return [build_run(path, name or path.stem, sheets[0], options)]
    return [build_run(path, f"{name or path.stem}#{sheet.label}", sheet, options) for sheet in sheets]


def _read_sheets(path: Path, options: ImportOptions) -> list[ImportedRun]:
    with path.open("rb") as file:
        is_archive = file.read(4) == b"PK\x03\x04" or zipfile.is_zipfile(file)
    if is_archive:
        with _in_format(path, inspect_ai.FORMAT):
            return _checked(path, inspect_ai.read(path, read_archive(path), options))
    text = read_text(path)
    is_json = re.match(r"\s*(\{|\[\s*[\[{\]])", text)
    # In JSONL the first line is a whole object, and another follows it.
    if not is_json or re.match(r"\s*\{[^\n]*\}[ \t]*\n\s*\{", text):
        return table.read(path, text, options)
    document = parse_json(text, path)
    for importer in IMPORTERS:
        if importer.recognises(document):
            del text
            with _in_format(path, importer.FORMAT):
                return _checked(path, importer.read(path, document, options))
    if isinstance(document, dict) and "\n" not in text.strip() and {"score", "scenario"} & document.keys():
        return table.read(path, text, options)
    formats = ", ".join(importer.FORMAT for importer in IMPORTERS)
    raise WorkbenchError(
        f"{path} is JSON, but none of the formats that can be imported ({formats}). "
        'Export it as CSV or JSONL, with "scenario" and "score" in each row.'
    )


def _checked(path: Path, sheets: list[ImportedRun]) -> list[ImportedRun]:
    for sheet in sheets:
        check_types(path, sheet)
    return [sheet for sheet in sheets if sheet.rows]


@contextmanager
def _in_format(path: Path, name: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        problem = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)
        place = "".join(f", {note}" for note in getattr(error, "__notes__", ()))
        raise WorkbenchError(
            f"{path}{place}: not a whole {name} file ({problem:.200}). Export it again."
        ) from None
