"""The check on the arguments that tools were called with."""

import json
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from workbench.errors import clipped
from workbench.grading.checks.context import (
    CheckContext,
    CheckResult,
    OutOfTime,
    TimeLimit,
    failed,
    passed,
    undecided,
)
from workbench.grading.checks.patterns import schema_patterns
from workbench.records.trace import ToolCall, as_text

if TYPE_CHECKING:
    from workbench.records.suite import Expected, ToolArguments


def check_tool_args(context: CheckContext) -> CheckResult | None:
    wanted = context.expected.tool_args
    if not wanted:
        return None
    try:
        problem = _unmatched(wanted, context.trace.tool_calls, context.time_limit)
    except OutOfTime as error:
        return undecided(str(error))
    if problem:
        return failed(problem)
    return passed("the arguments are as expected")


def argument_patterns(expected: "Expected") -> list[str]:
    return [pattern for want in expected.tool_args for pattern in schema_patterns(want.json_schema)]


def _unmatched(wanted: Sequence["ToolArguments"], calls: Sequence[ToolCall], limit: TimeLimit) -> str:
    """Match one to one by augmenting paths, so a loose expectation cannot take a strict one's call."""
    calls = sorted(calls, key=ToolCall.canonical)
    # For each expectation: by the place of each call to its tool, what is wrong with that call, if anything.
    problems = [
        {at: _mismatch(want, call, limit) for at, call in enumerate(calls) if call.name == want.tool}
        for want in wanted
    ]
    taken: dict[int, int] = {}

    def assign(index: int, tried: set[int]) -> bool:
        for at, problem in problems[index].items():
            if not problem and at not in tried:
                tried.add(at)
                if at not in taken or assign(taken[at], tried):
                    taken[at] = index
                    return True
        return False

    for index, want in enumerate(wanted):
        if not assign(index, set()):
            if not problems[index]:
                return f"expected a call to {want.tool}; it was never called"
            spare = (problem for at, problem in problems[index].items() if at not in taken)
            return f"{want.tool}: {next(spare, 'expected one more such call than it made')}"
    return ""


def _mismatch(want: "ToolArguments", call: ToolCall, limit: TimeLimit) -> str:
    arguments = call.parsed()
    if arguments is None:
        return f"expected JSON arguments; got {clipped(call.arguments, 120)!r}"
    for key, value in (want.equals or {}).items():
        wanted = json.dumps(value, ensure_ascii=False, default=str)
        if key not in arguments:
            return f"expected {key} = {wanted}; got none"
        if not is_same_json(arguments[key], json.loads(wanted)):
            got = json.dumps(arguments[key], ensure_ascii=False)
            return f"expected {key} = {wanted}; got {clipped(got, 80)}"
    if want.json_schema is not None:
        validator = _validator(as_text(want.json_schema))
        with limit(schema_patterns(want.json_schema)):
            error = next(validator.iter_errors(arguments), None)
        if error is not None:
            return f"the arguments break the schema at {error.json_path}: {clipped(error.message)}"
    return ""


def is_same_json(got: Any, wanted: Any) -> bool:
    """As JSON sees it, where true is not 1."""
    if isinstance(got, dict) and isinstance(wanted, dict):
        return got.keys() == wanted.keys() and all(is_same_json(got[key], wanted[key]) for key in got)
    if isinstance(got, list) and isinstance(wanted, list):
        return len(got) == len(wanted) and all(is_same_json(got[at], wanted[at]) for at in range(len(got)))
    return bool(got == wanted) and isinstance(got, bool) == isinstance(wanted, bool)


@cache
def _validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads(schema), format_checker=Draft202012Validator.FORMAT_CHECKER)
