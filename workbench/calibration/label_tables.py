"""Labels to and from tables, and agreement from any table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError, suggest
from workbench.files.cells import bad_cell, read_boolean
from workbench.files.documents import parse_json
from workbench.files.records import adapter, plain
from workbench.files.tables import TableRow, format_table, read_table
from workbench.providers.families import families
from workbench.records.chat import (
    from_chat,
    to_chat,
)
from workbench.records.fingerprint import fingerprint
from workbench.records.label import Example, Label, rubric_version
from workbench.records.manifest import FORMAT_VERSION, now
from workbench.records.trace import Message, Trace, as_text
from workbench.stats.agreement import Agreement, simple_agreement
from workbench.store.labels import add_labels, read_labels
from workbench.workspace.suite import Suite

ROLES = ("rubric", "label", "author", "note", "at", "rubric_version", "scenario", "model", "input", "answer")
_EXPORTED = (*ROLES, "example")
"""`example` holds the whole record, so that an export reads back unchanged."""


@dataclass(frozen=True)
class TableAgreement:
    agreement: Agreement
    left_out: int
    """Rows that lack one of the two verdicts."""


def table_agreement(path: Path, human: str, judge: str) -> TableAgreement:
    table = read_table(path, [human, judge], "Name two of its columns with --human and --judge.")
    columns = table.require(judge), table.require(human)
    verdicts = [[read_boolean(row, column) for column in columns] for row in table.rows]
    pairs = [(verdict, label) for verdict, label in verdicts if verdict is not None and label is not None]
    if not pairs:
        raise WorkbenchError(f"{path} has no row with both {human} and {judge} filled in. Check the columns.")
    return TableAgreement(simple_agreement(pairs), len(verdicts) - len(pairs))


def export_labels(suite: Suite, form: str) -> str:
    return format_table(map(_exported, read_labels(suite.folder)), _EXPORTED, form)


def import_labels(
    suite: Suite, path: Path, author: str, rubric: str | None, columns: Mapping[str, str]
) -> tuple[int, int]:
    """All rows or none. Returns how many were added, and how many were empty or already there."""
    for role in columns:
        if role not in (*ROLES, "messages"):
            raise WorkbenchError(f"--column {role}=…: there is no such role. {suggest(role, ROLES)}")
    headers = {"label": "label", **columns}
    table = read_table(path, list(headers.values()), "Name the right one with --column ROLE=HEADER.")
    column = {role: role for role in (*_EXPORTED, "messages")} | {
        r: table.require(h) for r, h in headers.items()
    }
    only_rubric = next(iter(suite.rubrics)) if len(suite.rubrics) == 1 else None
    rows = [
        TableRow(path, row.line, {role: row.value(key) for role, key in column.items()}) for row in table.rows
    ]
    labels = [
        _label(suite, row, author, rubric or only_rubric)
        for row in rows
        if read_boolean(row, "label") is not None
    ]
    held = {(each.example.id, each.author): (each.passed, each.note) for each in read_labels(suite.folder)}
    new = [
        replace(label, at=now()) if key in held else label
        for label in labels
        if held.get(key := (label.example.id, label.author)) != (label.passed, label.note)
    ]
    if new:
        add_labels(suite.folder, new)
    return len(new), len(rows) - len(new)


def _exported(label: Label) -> dict[str, Any]:
    example = label.example
    return {
        "rubric": example.rubric,
        "label": "pass" if label.passed else "fail",
        "author": label.author,
        "note": label.note,
        "at": label.at,
        "rubric_version": label.rubric_version,
        "scenario": example.scenario,
        "model": example.model,
        "input": "\n".join(message.content for message in example.messages if message.role == "user"),
        "answer": Trace("", 0, example.messages).answer,
        "example": plain(example),
    }


def _label(suite: Suite, row: TableRow, author: str, default_rubric: str | None) -> Label:
    rubric = row.text("rubric") or default_rubric
    if rubric not in suite.rubrics:
        remedy = suggest(rubric, suite.rubrics) if rubric else "Pass --rubric, or add a rubric column."
        raise WorkbenchError(f"{row.place}: the label names no rubric of {suite.name}. {remedy}")
    try:
        at = datetime.fromisoformat(row.text("at") or now())
    except ValueError:
        raise bad_cell(
            row, "at", "is no ISO time. Write it as 2026-03-01T12:00:00, or leave it empty"
        ) from None
    return Label(
        format=FORMAT_VERSION,
        at=at.replace(tzinfo=at.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds"),
        author=row.text("author") or author,
        example=_example(row, rubric),
        rubric_version=row.text("rubric_version") or rubric_version(suite.rubrics[rubric].text),
        passed=read_boolean(row, "label"),
        note=row.text("note"),
    )


def _example(row: TableRow, rubric: str) -> Example:
    try:
        if row.text("example"):
            example: Example = adapter(Example).validate_python(parse_json(row.text("example"), row.place))
            return example
        if row.text("messages"):
            messages = [from_chat(raw) for raw in parse_json(row.text("messages"), row.place)]
        elif row.text("answer"):
            messages = [Message("user", row.text("input")), Message("assistant", row.text("answer"))]
        else:
            raise WorkbenchError(
                f"{row.place}: the labelled text is missing. Add a column answer, or messages."
            )
    except (ValueError, TypeError):
        raise WorkbenchError(
            f"{row.place}: its example or messages are not in the exported shape. Mend them."
        ) from None
    model = row.text("model") or None
    identity = fingerprint(rubric, model, [as_text(to_chat(message)) for message in messages])
    scenario = row.text("scenario") or f"q-{fingerprint(row.text('input') or identity)[:10]}"
    return Example(identity, rubric, messages, "imported", scenario, model=model, families=families(model))
