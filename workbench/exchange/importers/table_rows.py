"""The rows of a score table, each as a trial."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

from pydantic import ValidationError

from workbench.errors import WorkbenchError, counted
from workbench.exchange import details
from workbench.exchange.blame import record_error
from workbench.exchange.details import AMOUNTS, CHECK_CODE, COUNTS, RUN_DETAILS, TRIAL_DETAILS
from workbench.exchange.fields import IdCheck, exchange
from workbench.exchange.imported import ImportedTrial
from workbench.exchange.scale import scale_to_points
from workbench.files import cells, tables
from workbench.files.records import adapter
from workbench.records.chat import (
    from_lossless_chat,
)
from workbench.records.manifest import Scale
from workbench.records.trace import as_text
from workbench.records.trial import FULL_SCORE, Call, Criterion, Outcome

ROLES = (
    *("run", "suite", "version", "model", "judge", "simulated"),
    *("scenario", "trial", "score", "outcome", "cluster", "tags", "guardrail", "reason"),
    *(*COUNTS, *AMOUNTS, "input_fingerprint", "criteria_fingerprint"),
    *("input", "output", "error", "criteria", "calls", "messages", "metadata"),
)
_PLAIN_ROLES = {"scenario", "trial", "score", "cluster", "tags", "guardrail"}
_ERROR_WORDS = ("error", "errored")


class RowReader:
    """Reads rows one by one; `finish` then settles what depends on all of them."""

    def __init__(self, column: dict[str, str], cluster_by: Sequence[str]) -> None:
        self._not_metadata = {*column.values(), CHECK_CODE, TRIAL_DETAILS, RUN_DETAILS}
        self._not_metadata -= set(map(tables.column_key, cluster_by))
        self._column = column
        self._ids = IdCheck()
        self._bare: list[ImportedTrial] = []
        """Rows whose score is a plain number, of a scale yet to be settled."""
        self._percent: ImportedTrial | None = None
        self._has_words = False
        self._explained: list[tuple[ImportedTrial, Criterion]] = []
        """Rows whose reason became a criterion, which passes or fails once the scale is settled."""
        self._zeros_with_errors = 0

    def text(self, source: tables.TableRow, role: str) -> str:
        return source.text(self._column[role]) if role in self._column else ""

    def row(self, source: tables.TableRow) -> ImportedTrial:
        scenario = self._ids.text(self._value(source, "scenario"), source.place)
        row = ImportedTrial(source.place, scenario, self._count(source, "trial"), None)
        row.exported = bool(source.text(TRIAL_DETAILS))
        self._score(source, row)
        row.tags = cells.split_list(self._value(source, "tags"))
        row.links = [_link(name) for name in cells.split_list(self._value(source, "cluster"))]
        if "guardrail" in self._column:
            row.guardrail = bool(cells.read_boolean(source, self._column["guardrail"]))
        row.metadata = {key: value for key, value in source.cells.items() if key not in self._not_metadata}
        if self._column.keys() - _PLAIN_ROLES:
            self._describe(source, row)
        if row.exported:
            self._restore(source, row)
        else:
            self._explain(source, row)
        return row

    def finish(self, given: float | None, notes: list[str]) -> Scale | None:
        """Put the scores into points, and say how the table was read."""
        highest = max((row.score or 0 for row in self._bare), default=0)
        if self._percent and given is None and 0 < highest <= 1:
            unclear = next(row for row in self._bare if row.score)
            raise WorkbenchError(
                f"{unclear.place}: {unclear.score:g} could be a fraction or a percentage, "
                f"since {self._percent.place} "
                "has a % sign. Write all scores one way, or pass --scale 1 or --scale 100."
            )
        scale = scale_to_points(self._bare, given, notes)
        for row, criterion in self._explained:
            criterion.passed = row.outcome == "passed" if row.outcome else row.score == FULL_SCORE
        if self._bare:
            notes.append(f"Scores were read as {scale or Scale(given or 1)}.")
        elif self._percent:
            notes.append("Scores were read as percentages.")
        elif self._has_words:
            notes.append("Scores were read as pass or fail.")
        if self._zeros_with_errors:
            notes.append(
                f"Errored, for an error beside a score of 0: {counted(self._zeros_with_errors, 'row')}. "
                f"If that column says why the agent failed, pass --column reason={self._column['error']}."
            )
        return scale

    def _value(self, source: tables.TableRow, role: str) -> Any:
        return source.value(self._column[role]) if role in self._column else None

    def _score(self, source: tables.TableRow, row: ImportedTrial) -> None:
        text = self.text(source, "score")
        if cells.is_empty(text):
            return
        if (truth := cells.word_truth(text)) is not None:
            row.score = FULL_SCORE * truth
            self._has_words = True
            return
        row.score = cells.small_number(text.removesuffix("%").strip())
        if row.score is None:
            problem = "is no score. Write a number, 80%, pass or fail; or leave it empty if ungraded"
            raise cells.bad_cell(source, self._column["score"], problem)
        if text.endswith("%"):
            scale_to_points([row], FULL_SCORE, [])
            self._percent = self._percent or row
        elif row.exported and self._column["score"] == "score":
            # An export is in fractions, whatever --scale says of the file that it is compared with.
            scale_to_points([row], 1, [])
        else:
            self._bare.append(row)

    def _count(self, source: tables.TableRow, role: str) -> int | None:
        if cells.is_empty(self.text(source, role)):
            return None
        number = cells.read_number(source, self._column[role])
        if not (number.is_integer() and 0 <= number < 2**53):
            raise cells.bad_cell(source, self._column[role], "is no whole number from 0 up. Mend it")
        return int(number)

    def _amount(self, source: tables.TableRow, role: str) -> float | None:
        number = cells.small_number(self.text(source, role).strip("$€ "))
        return number if number is not None and 0 <= number < 2**53 else None

    def _describe(self, source: tables.TableRow, row: ImportedTrial) -> None:
        outcome = self.text(source, "outcome")
        row.outcome = next((known for known in get_args(Outcome) if known == outcome), None)
        measures: dict[str, Any] = {role: self._count(source, role) for role in COUNTS}
        measures |= {role: self._amount(source, role) for role in AMOUNTS}
        row.trial = replace(row.trial, **measures)
        row.input_fingerprint = self.text(source, "input_fingerprint") or None
        row.criteria_fingerprint = self.text(source, "criteria_fingerprint") or None
        if row.criteria_fingerprint:
            row.check_code = source.text(CHECK_CODE) or None
        given = self._value(source, "input")
        row.input = [as_text(turn) for turn in (given if isinstance(given, list) else [given]) if turn]
        if isinstance(metadata := self._value(source, "metadata"), dict):
            row.metadata |= metadata
        try:
            row.criteria = self._records(source, "criteria", Criterion)
            row.trial.calls = self._records(source, "calls", Call)
            if isinstance(messages := self._value(source, "messages"), list):
                row.messages = [from_lossless_chat(message) for message in messages]
        except (ValidationError, ValueError) as error:
            problem = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise WorkbenchError(f"{row.place}: {problem}. Mend its messages, criteria or calls.") from None
        if row.messages is None and self.text(source, "output"):
            row.messages = exchange("\n".join(row.input), self._value(source, "output"))

    def _restore(self, source: tables.TableRow, row: ImportedTrial) -> None:
        """An exported row says exactly how its trial ended."""
        exported = details.read_cell(source, TRIAL_DETAILS, details.TrialDetails)
        in_columns = {name: getattr(row.trial, name) for name in (*COUNTS, *AMOUNTS, "calls")}
        row.trial = replace(exported.trial, trace_offset=None, **in_columns)
        row.grading_error = exported.grading_error
        row.judge_tokens = exported.judge_tokens
        row.judge_cost = exported.judge_cost
        row.persona = exported.persona
        if not row.criteria and source.text("criteria"):
            row.criteria = details.read_cell(source, "criteria", list[Criterion])

    def _explain(self, source: tables.TableRow, row: ImportedTrial) -> None:
        """Any other row says it in its outcome, error and reason."""
        reason = self.text(source, "reason")
        error = self._error(source)
        # Scripts write a 0 beside an error. A higher score shows that the trial got over it.
        has_only_zero = row.score == 0 and row.outcome not in ("passed", "failed")
        states = (self.text(source, "outcome"), source.text("status"))
        if row.score is None and row.number is None and reason == details.NOT_RUN:
            row.ran = False
        elif not row.score and any(state.casefold() in _ERROR_WORDS for state in states):
            row.score = None
            row.error = error or reason or "the file records an error"
        elif error and (row.score is None or has_only_zero):
            record_error(row, error)
            if has_only_zero and row.error:
                self._zeros_with_errors += 1
        elif row.score is None:
            if row.outcome != "skipped-same-family":
                row.error = reason
        elif reason and not row.criteria:
            criterion = _criterion(reason, is_named=row.outcome is not None)
            row.criteria = [criterion]
            self._explained.append((row, criterion))

    def _error(self, source: tables.TableRow) -> str:
        text = self.text(source, "error")
        if cells.is_empty(text) or text in ("{}", "[]"):
            return ""
        if cells.word_truth(text) is False or cells.small_number(text) == 0:
            return ""
        return text

    def _records(self, source: tables.TableRow, role: str, kind: type) -> tuple[Any, ...]:
        listed = self._value(source, role)
        if not isinstance(listed, list):
            return ()
        return tuple(adapter(kind).validate_python(each) for each in listed)


def _criterion(reason: str, is_named: bool) -> Criterion:
    name, colon, rest = reason.partition(": ")
    if is_named and colon:
        return Criterion(name, "check", None, rest)
    return Criterion("score", "check", None, reason)


def _link(name: str) -> str:
    if name.startswith(("fixture ", "variant group ", "cluster ")):
        return name
    return f"cluster {cells.cluster_name(name)}"
