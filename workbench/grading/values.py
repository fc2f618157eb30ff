"""Extraction grading: a model says what the answer claims, and this code says whether it is true."""

import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from math import isfinite
from typing import Any

from workbench.errors import WorkbenchError, clipped
from workbench.files.sqlite import query
from workbench.grading.checks.text import fold
from workbench.records.suite import Scenario, Value, ValueType
from workbench.records.trace import as_text
from workbench.records.trial import Criterion, value_criterion
from workbench.workspace.fixtures import Fixtures
from workbench.workspace.suite import Suite

_MOST_ROWS = 10_000
_DATE_FORMS = ("%Y-%m-%d", "%B %d, %Y", "%d %B %Y", "%b %d, %Y", "%d %b %Y")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Truth:
    """A value that a scenario expects, with its type settled and its query run."""

    value: Value
    type: ValueType
    truth: Any


def find_truths(suite: Suite, scenario: Scenario, fixtures: Fixtures) -> list[Truth]:
    truths = []
    for value in scenario.expected.values:
        try:
            truth = value.truth if value.sql is None else _queried(value, scenario, fixtures)
            kind = value.type or _type_of(truth)
            if _normal(truth, kind) is None:
                raise ValueError(f"its truth {truth!r} is no {kind}")
        except (sqlite3.Error, ValueError) as error:
            place = f"{suite.places[scenario.id]}, scenario '{scenario.id}', value '{value.name}'"
            raise WorkbenchError(f"{place}: {error}. Mend its truth or its sql.") from None
        if isinstance(truth, date):
            truth = truth.isoformat()
        truths.append(Truth(value, kind, truth))
    return truths


def compare_value(truth: Truth, claimed: Any) -> Criterion:
    if claimed is None:
        passed = False
        reason = f"no claim found, truth {_shown(truth.truth)}"
    else:
        passed = _is_true(truth, claimed)
        reason = f"claimed {_shown(claimed)}, truth {_shown(truth.truth)}"
    if isinstance(claimed, float) and not isfinite(claimed):
        claimed = None  # JSON cannot store it.
    name = value_criterion(truth.value.name)
    return Criterion(name, "value", passed=passed, reason=reason, claimed=claimed, truth=truth.truth)


def _is_true(truth: Truth, claimed: Any) -> bool:
    got = _normal(claimed, truth.type)
    wanted = _normal(truth.truth, truth.type)
    if truth.type != "number" or got is None:
        return bool(got == wanted)
    allowed = max(truth.value.tolerance, truth.value.relative_tolerance * abs(wanted))
    # A sum of floats is a little off; a whole number is not.
    if not (wanted.is_integer() and got.is_integer()):
        allowed += 1e-12 * max(1000.0, abs(wanted))
    return bool(abs(got - wanted) <= allowed)


def _queried(value: Value, scenario: Scenario, fixtures: Fixtures) -> Any:
    name = value.fixture or scenario.fixtures[0]
    path = fixtures[name].path
    if path is None:
        raise ValueError(f"the fixture {name} has no path or build, so there is nothing to query")
    columns, rows = query(path, value.sql or "", _MOST_ROWS)
    if len(rows) == _MOST_ROWS:
        raise ValueError(f"its query gives {_MOST_ROWS:,} rows or more")
    if len(columns) != 1:
        raise ValueError(f"its query gives {len(columns)} columns, and must give one")
    if value.type == "list" or (value.type is None and len(rows) > 1):
        return [row[0] for row in rows]
    if len(rows) != 1:
        raise ValueError(f"its query gives {len(rows)} rows, and must give one value")
    if rows[0][0] is None:
        raise ValueError("its query gives NULL, and must give one value")
    return rows[0][0]


def _type_of(truth: Any) -> ValueType:
    if isinstance(truth, bool):
        return "boolean"
    if isinstance(truth, int | float):
        return "number"
    if isinstance(truth, list):
        return "list"
    return "date" if re.fullmatch(r"\d{4}-\d\d-\d\d", str(truth)) else "text"


def _normal(value: Any, kind: ValueType) -> Any:
    """A form in which equal claims are equal; None when it is not of that type."""
    if kind == "list":
        items = value if isinstance(value, list) else [value]
        return sorted(_list_item(item) for item in items)
    if kind == "number":
        return _number(value)
    if kind == "boolean":
        return _BOOLEANS.get(str(value).strip().lower())
    if kind == "date":
        return _date(value)
    return _text(value) or None


def _list_item(item: Any) -> str:
    number = _number(item)
    if number is None:
        return _text(item)
    return repr(number)


def _date(value: Any) -> date | None:
    without_time = re.sub(r"[T ]\d\d:.*", "", str(value).strip())
    for form in _DATE_FORMS:
        with suppress(ValueError):
            return datetime.strptime(without_time, form).date()
    return None


def _text(value: Any) -> str:
    return fold(as_text(value)).strip(" .\"'")


def _number(value: Any) -> float | None:
    text = re.sub(r"[$€£%\s]|,(?=\d{3}(?!\d))", "", str(value)).replace("−", "-")
    with suppress(ValueError):
        number = float(text)
        if isfinite(number):
            return number
    return None


def _shown(value: Any) -> str:
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
    if not is_number:
        return clipped(as_text(value), 120)
    if abs(value) >= 1:
        value = round(value, 4)
    return f"{value:,.15g}"
