"""Scenarios from the rows of a CSV or JSONL file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.files.cells import cluster_name, read_boolean, read_number, split_list
from workbench.files.documents import validate
from workbench.files.tables import Table, TableRow, read_table
from workbench.files.text import slug
from workbench.records.chat import (
    content_text,
)
from workbench.records.fingerprint import fingerprint
from workbench.records.suite import Scenario, ScenarioTable, clean_id
from workbench.workspace.suite import Place

_REMEDY = 'Name the right one in its [[tables]] entry, as in columns = { input = "question" }.'


def read_scenarios(path: Path, text: str, listing: ScenarioTable) -> Iterator[tuple[Scenario, Place]]:
    required = {"input": "input"} | listing.columns
    table = read_table(path, list(required.values()), _REMEDY, text, prose=required["input"])
    column: dict[str, str] = {role: table.require(header) for role, header in listing.columns.items()}

    def cell(row: TableRow, role: str) -> str:
        return row.text(column.get(role, role))

    for row in table.rows:
        turns = _user_turns(row, column.get("input", "input"))
        # A variant group may also be named in TOML, so its spelling is kept.
        group = (
            cluster_name(cell(row, "cluster"))
            if "cluster" in column or "cluster" in table.columns
            else row.text("variant_group")
        )
        has_ids = column.get("id", "id") in table.columns
        own_expected = row.value("expected")
        written = {
            # Made from the question, so that sorting the rows or mending an answer keeps the id.
            "id": cell(row, "id")
            if has_ids
            else f"{slug(' '.join(turns))[:18].lower().rstrip('-')}-{fingerprint(turns, group)[:8]}",
            "input": turns,
            "category": clean_id(cell(row, "category")) or None,
            "tags": split_list(row.value(column.get("tags", "tags"))),
            "fixtures": split_list(row.value("fixtures")),
            "variant_group": group or None,
            "persona": cell(row, "persona") or None,
            "guardrail": bool(read_boolean(row, column.get("guardrail", "guardrail"))),
            "anchor_date": row.text("anchor_date") or None,
            "expected": _fill(listing.expected, row, table)
            | (own_expected if isinstance(own_expected, dict) else {}),
        }
        if not written["expected"] and own_expected:
            raise WorkbenchError(
                f"{row.place}: say how the column 'expected' is checked. In its [[tables]] entry, "
                'write for example expected = { contains = [{ column = "expected" }] }.'
            )
        yield validate(Scenario, written, row.place), Place(path, line=row.line)


def _user_turns(row: TableRow, column: str) -> list[str]:
    value = row.value(column)
    if not isinstance(value, list):
        return [clean_id(row.text(column))]
    if any(isinstance(turn, dict) and turn.get("role") != "user" for turn in value):
        raise WorkbenchError(
            f"{row.place}, column {column}: a scenario holds only the user's turns. "
            "Remove the other messages; a system prompt belongs to the agent."
        )
    return [clean_id(content_text(turn.get("content") if isinstance(turn, dict) else turn)) for turn in value]


def _fill(template: Any, row: TableRow, table: Table) -> Any:
    """Replace each { column = "name" } by that cell. Cells are never read as templates."""
    if isinstance(template, list):
        return [_fill(item, row, table) for item in template]
    if not isinstance(template, dict):
        return template
    if "column" not in template or not set(template) <= {"column", "type"}:
        filled = {key: _fill(value, row, table) for key, value in template.items()}
        if isinstance(truth := template.get("truth"), dict) and "type" in template:
            filled["truth"] = _fill({"type": template["type"]} | truth, row, table)
        return filled
    column = table.require(str(template["column"]))
    match template.get("type"):
        case "number":
            return read_number(row, column, point_may_be_thousands=table.delimiter == ";")
        case "boolean":
            return read_boolean(row, column)
        case "list":
            return split_list(row.value(column))
    value = row.value(column)
    return row.text(column) if value is None or isinstance(value, str) else value
