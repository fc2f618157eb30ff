"""Scenarios from the rows of a CSV or JSONL file."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.files.cells import cluster_name, read_boolean, read_number, split_list
from workbench.files.rows import Table, TableRow
from workbench.files.tables import read_table
from workbench.files.text import slug
from workbench.files.validation import validate
from workbench.records.chat import content_text
from workbench.records.fingerprint import fingerprint
from workbench.records.suite import ColumnRole, Scenario, ScenarioTable, clean_id
from workbench.workspace.suite import Place

# The other roles are read only where `columns` names them. Tables often have a column called history or
# metadata for their own ends, and reading it would change the fingerprints of their scenarios.
_FOUND_BY_NAME = ("id", "input", "cluster", "tags", "category", "persona", "guardrail")
_REMEDY = 'Name the right one in its [[tables]] entry, as in columns = { input = "question" }.'


def read_scenarios(path: Path, text: str, listing: ScenarioTable) -> Iterator[tuple[Scenario, Place]]:
    table = _read_table(path, text, listing)
    columns = {role: role for role in _FOUND_BY_NAME}
    for role, header in listing.columns.items():
        columns[role] = table.require(header)
    for row in table.rows:
        written = _written_scenario(row, table, columns)
        written["history"] = _history(row, columns.get("history"))
        own_metadata = _metadata(row, columns.get("metadata"))
        shared_metadata = {
            key: _shared_metadata(value, row, table) for key, value in listing.metadata.items()
        }
        written["metadata"] = shared_metadata | own_metadata
        written["expected"] = _criteria(row, table, listing.expected)
        yield validate(Scenario, written, row.place), Place(path, line=row.line)


def _read_table(path: Path, text: str, listing: ScenarioTable) -> Table:
    """A table of goals needs no column of inputs."""
    opening: ColumnRole = "input"
    if "user_goal" in listing.columns and "input" not in listing.columns:
        opening = "user_goal"
    required = {opening: opening} | listing.columns
    return read_table(path, list(required.values()), _REMEDY, text, prose=required[opening])


def _written_scenario(row: TableRow, table: Table, columns: Mapping[str, str]) -> dict[str, Any]:
    """The row as it would be written in TOML, but for its criteria. `columns` gives each role's header."""
    turns = _user_turns(row, columns["input"])
    goal = ""
    if "user_goal" in columns:
        goal = row.text(columns["user_goal"])
    if goal and not any(turns):
        turns = []
    if columns["cluster"] in table.columns:
        group = cluster_name(row.text(columns["cluster"]))
    else:
        # A variant group may also be named in TOML, so its spelling is kept.
        group = row.text("variant_group")
    if columns["id"] in table.columns:
        scenario_id = row.text(columns["id"])
    else:
        scenario_id = _id_from_question([*turns, goal] if goal else turns, group)
    return {
        "id": scenario_id,
        "input": turns,
        "user_goal": goal or None,
        "max_turns": (goal and row.text("max_turns")) or None,
        "category": clean_id(row.text(columns["category"])) or None,
        "tags": split_list(row.value(columns["tags"])),
        "fixtures": split_list(row.value("fixtures")),
        "variant_group": group or None,
        "persona": row.text(columns["persona"]) or None,
        "guardrail": bool(read_boolean(row, columns["guardrail"])),
        "anchor_date": row.text("anchor_date") or None,
    }


def _history(row: TableRow, column: str | None) -> list[Any]:
    if column is None or not row.text(column):
        return []
    value = _json_cell(row, column)
    if not isinstance(value, list):
        raise WorkbenchError(
            f"{row.place}, column {column}: write a history as JSON, "
            'as in [{"role": "user", "content": "Hi"}].'
        )
    return value


def _metadata(row: TableRow, column: str | None) -> dict[str, Any]:
    if column is None or not row.text(column):
        return {}
    value = _json_cell(row, column)
    if not isinstance(value, dict):
        raise WorkbenchError(
            f'{row.place}, column {column}: write metadata as JSON, as in {{"order": 1001}}.'
        )
    return value


def _shared_metadata(template: Any, row: TableRow, table: Table) -> Any:
    """A whole number stays one, since it is often an id."""
    value = _fill(template, row, table)
    if isinstance(template, dict) and isinstance(value, float):
        with suppress(ValueError):
            return int(row.text(table.require(str(template["column"]))))
    return value


def _json_cell(row: TableRow, column: str) -> Any:
    value = row.value(column)
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _id_from_question(turns: list[str], group: str | None) -> str:
    """Sorting the rows or mending an answer keeps such an id."""
    opening = slug(" ".join(turns))[:18].lower().rstrip("-")
    return f"{opening}-{fingerprint(turns, group)[:8]}"


def _criteria(row: TableRow, table: Table, template: dict[str, Any]) -> Any:
    """Those that the table gives every row, and the row's own."""
    own = row.value("expected")
    own_criteria = own if isinstance(own, dict) else {}
    shared_criteria = _fill(template, row, table)
    if not isinstance(shared_criteria, dict):
        raise WorkbenchError(
            f"{row.place}: its [[tables]] entry names a column as `expected`, and no check for it. "
            'Write for example expected = { contains = [{ column = "answer" }] }.'
        )
    criteria = shared_criteria | own_criteria
    if own and not criteria:
        raise WorkbenchError(
            f"{row.place}: say how the column 'expected' is checked. In its [[tables]] entry, "
            'write for example expected = { contains = [{ column = "expected" }] }.'
        )
    return criteria


def _user_turns(row: TableRow, column: str) -> list[str]:
    value = row.value(column)
    if not isinstance(value, list):
        return [clean_id(row.text(column))]
    if any(isinstance(turn, dict) and turn.get("role") != "user" for turn in value):
        raise WorkbenchError(
            f"{row.place}, column {column}: a scenario holds only the user's turns. "
            "Move the other messages to a column that `columns` names as the history; a system prompt "
            "belongs to the agent."
        )
    return [_turn_text(turn) for turn in value]


def _turn_text(turn: Any) -> str:
    content = turn.get("content") if isinstance(turn, dict) else turn
    return clean_id(content_text(content))


def _fill(template: Any, row: TableRow, table: Table) -> Any:
    """Replace each { column = "name" } by that cell. Cells are never read as templates."""
    if isinstance(template, list):
        return [_fill(item, row, table) for item in template]
    if not isinstance(template, dict):
        return template
    if "column" in template and set(template) <= {"column", "type"}:
        return _read_cell(row, table, str(template["column"]), template.get("type"))
    filled = {key: _fill(value, row, table) for key, value in template.items()}
    truth = template.get("truth")
    if isinstance(truth, dict) and "type" in template:  # A value's type says how to read its truth.
        filled["truth"] = _fill({"type": template["type"]} | truth, row, table)
    return filled


def _read_cell(row: TableRow, table: Table, header: str, value_type: Any) -> Any:
    column = table.require(header)
    match value_type:
        case "number":
            return read_number(row, column, point_may_be_thousands=table.delimiter == ";")
        case "boolean":
            return read_boolean(row, column)
        case "list":
            return split_list(row.value(column))
    value = row.value(column)
    if value is None or isinstance(value, str):
        return row.text(column)
    return value
