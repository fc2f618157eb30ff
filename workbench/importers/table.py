"""Score tables: CSV in its many dialects, and plain JSONL with optional messages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from workbench.errors import WorkbenchError, suggest
from workbench.files import cells, tables
from workbench.files.records import adapter
from workbench.importers.base import ImportOptions, Row, Sheet
from workbench.importers.fields import IdCheck, chat_messages, exchange
from workbench.importers.scale import scale_to_points
from workbench.records.trace import as_text
from workbench.records.trial import FULL_SCORE, Call, Criterion, Outcome

COUNTS = ("round_trips", "input_tokens", "output_tokens")
AMOUNTS = ("seconds", "tool_seconds", "cost")
ROLES = (
    *(
        "run",
        "suite",
        "version",
        "model",
        "judge",
        "simulated",
        "scenario",
        "trial",
        "score",
        "outcome",
        "cluster",
    ),
    *("tags", "guardrail", "reason", *COUNTS, *AMOUNTS, "input_fingerprint", "criteria_fingerprint"),
    *("input", "output", "error", "criteria", "calls", "messages", "metadata"),
)
_REMEDY = "Name the right one with --column ROLE=HEADER, as in --column scenario=id --column score=correct."


def read(path: Path, text: str, options: ImportOptions) -> list[Sheet]:
    for role in options.columns:
        if role not in ROLES:
            raise WorkbenchError(f"--column {role}=…: there is no such role. {suggest(role, ROLES)}")
    headers = {"scenario": "scenario", "score": options.score or "score", **options.columns}
    table = tables.read_table(path, list(headers.values()), _REMEDY, text)
    named = {role: table.require(header) for role, header in headers.items()}
    column = {role: role for role in ROLES if role in table.columns and role not in named.values()} | named
    reader = _RowReader(column, options.cluster_by)
    groups: defaultdict[tuple[str, str], list[tuple[tables.Row, Row]]] = defaultdict(list)
    for source in table.rows:
        groups[reader.text(source, "run"), reader.text(source, "model")].append((source, reader.row(source)))
    notes = [*table.notes, reader.rescale(options.scale)]
    sheets = []
    for (run, model), members in groups.items():
        label = f"{run} {model}" if sum(name == run for name, _ in groups) > 1 else run
        sheet = Sheet("table", [row for _, row in members], label.strip() or model or "unnamed", notes=notes)
        sheet.suite, sheet.version, sheet.judge = (
            _the_one([source for source, _ in members], column.get(role))
            for role in ("suite", "version", "judge")
        )
        sheet.model = model or None
        sheet.simulated = "simulated" in column and bool(
            cells.read_boolean(members[0][0], column["simulated"])
        )
        sheets.append(sheet)
    return sheets


def _the_one(rows: list[tables.Row], column: str | None) -> str | None:
    values = sorted({row.text(column) for row in rows} - {""}) if column else []
    return " + ".join(values) or None


class _RowReader:
    def __init__(self, column: dict[str, str], cluster_by: Sequence[str]) -> None:
        self._not_metadata = set(column.values()) - set(map(tables.column_key, cluster_by))
        self._column = column
        self._ids = IdCheck()
        self._bare: list[Row] = []
        """Rows whose score is a plain number, of a scale yet to be settled."""
        self._percent: Row | None = None
        self._explained: list[Row] = []
        """Rows whose reason became a criterion, which passes or fails once the scale is settled."""

    def text(self, source: tables.Row, role: str) -> str:
        return source.text(self._column[role]) if role in self._column else ""

    def row(self, source: tables.Row) -> Row:
        place = source.place
        row = Row(
            place, self._ids.text(self._value(source, "scenario"), place), self._count(source, "trial"), None
        )
        self._score(source, row)
        row.tags = cells.split_list(self._value(source, "tags"))
        row.links = [_link(name) for name in cells.split_list(self._value(source, "cluster"))]
        row.guardrail = "guardrail" in self._column and bool(
            cells.read_boolean(source, self._column["guardrail"])
        )
        row.metadata = {key: value for key, value in source.cells.items() if key not in self._not_metadata}
        if self._column.keys() - {"scenario", "trial", "score", "cluster", "tags", "guardrail"}:
            self._details(source, row)
        return row

    def rescale(self, scale: float | None) -> str:
        if (
            self._percent
            and scale is None
            and 0 < max((row.score or 0 for row in self._bare), default=0) <= 1
        ):
            unclear = next(row for row in self._bare if row.score)
            raise WorkbenchError(
                f"{unclear.place}: {unclear.score:g} could be a fraction or a percentage, "
                f"since {self._percent.place} "
                "has a % sign. Write all scores one way, or pass --scale 1 or --scale 100."
            )
        reading = scale_to_points(self._bare, scale)
        for row in self._explained:
            row.criteria[0].passed = row.outcome == "passed" if row.outcome else row.score == FULL_SCORE
        explicit = "percentages" if self._percent else "pass or fail"
        return f"Scores were read as {reading if self._bare else explicit}."

    def _value(self, source: tables.Row, role: str) -> Any:
        return source.value(self._column[role]) if role in self._column else None

    def _score(self, source: tables.Row, row: Row) -> None:
        text = self.text(source, "score")
        if cells.is_empty(text):
            return
        if (truth := cells.word_truth(text)) is not None:
            row.score = FULL_SCORE * truth
            return
        row.score = cells.small_number(text.removesuffix("%").strip())
        if row.score is None:
            problem = "is no score. Write a number, 80%, pass or fail; or leave it empty if ungraded"
            raise cells.bad_cell(source, self._column["score"], problem)
        if text.endswith("%"):
            scale_to_points([row], FULL_SCORE)
            self._percent = self._percent or row
        else:
            self._bare.append(row)

    def _count(self, source: tables.Row, role: str) -> int | None:
        if cells.is_empty(self.text(source, role)):
            return None
        number = cells.read_number(source, self._column[role])
        if not (number.is_integer() and 0 <= number < 2**53):
            raise cells.bad_cell(source, self._column[role], "is no whole number from 0 up. Mend it")
        return int(number)

    def _amount(self, source: tables.Row, role: str) -> float | None:
        number = cells.small_number(self.text(source, role).strip("$€ "))
        return number if number is not None and 0 <= number < 2**53 else None

    def _details(self, source: tables.Row, row: Row) -> None:
        outcome = self.text(source, "outcome")
        row.outcome = next((known for known in get_args(Outcome) if known == outcome), None)
        reason = self.text(source, "reason")
        if row.score is None:
            row.error = self.text(source, "error") or (reason if row.outcome != "skipped-same-family" else "")
        measures: dict[str, Any] = {role: self._count(source, role) for role in COUNTS}
        measures |= {role: self._amount(source, role) for role in AMOUNTS}
        row.trial = replace(row.trial, **measures)
        row.input_fingerprint = self.text(source, "input_fingerprint") or None
        row.criteria_fingerprint = self.text(source, "criteria_fingerprint") or None
        given = self._value(source, "input")
        row.input = [as_text(turn) for turn in (given if isinstance(given, list) else [given]) if turn]
        if isinstance(metadata := self._value(source, "metadata"), dict):
            row.metadata |= metadata
        try:
            row.criteria = self._records(source, "criteria", Criterion)
            row.trial.calls = self._records(source, "calls", Call)
            if isinstance(messages := self._value(source, "messages"), list):
                row.messages = chat_messages(messages)
        except (ValidationError, ValueError) as error:
            problem = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise WorkbenchError(f"{row.place}: {problem}. Mend its messages, criteria or calls.") from None
        if row.messages is None and self.text(source, "output"):
            row.messages = exchange("\n".join(row.input), self._value(source, "output"))
        if reason and not row.criteria and row.score is not None:
            name, found, rest = reason.partition(": ") if row.outcome else ("", "", "")
            row.criteria = [Criterion(name if found else "score", "check", None, rest if found else reason)]
            self._explained.append(row)

    def _records(self, source: tables.Row, role: str, kind: type) -> tuple[Any, ...]:
        listed = self._value(source, role)
        return (
            tuple(adapter(kind).validate_python(each) for each in listed) if isinstance(listed, list) else ()
        )


def _link(name: str) -> str:
    return (
        name
        if name.startswith(("fixture ", "variant group ", "cluster "))
        else f"cluster {cells.cluster_name(name)}"
    )
