"""Checks on which tools were called, in what order and with what arguments."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from workbench.errors import clipped, listed
from workbench.grading.checks.patterns import OutOfTime, TimeLimit, schema_patterns
from workbench.records.suite import Expected, ToolArguments
from workbench.records.trace import ToolCall, Trace, as_text
from workbench.records.trial import Criterion


def check_tools(expected: Expected, trace: Trace, limit: TimeLimit) -> Iterator[Criterion]:
    # Calls within one reply have no order, so each reply is a sorted batch.
    batches = [sorted(call.name for call in reply.tool_calls) for reply in trace.replies if reply.tool_calls]
    names = [name for batch in batches for name in batch]
    called = f"called {listed(names, 12) or 'no tool'}"
    if expected.tools:
        missing = list((Counter(expected.tools) - Counter(names)).elements())
        yield _criterion("tools", not missing, f"expected a call to {listed(missing)}", called)
    if expected.first_tool:
        first = batches[0] if batches else []
        yield _criterion(
            "first_tool", expected.first_tool in first, f"expected {expected.first_tool} first", called
        )
    if expected.tool_order:
        wanted = f"expected {' then '.join(expected.tool_order)}"
        yield _criterion("tool_order", _in_order(expected.tool_order, batches), wanted, called)
    if expected.forbidden_tools:
        used = [name for name in expected.forbidden_tools if name in names]
        yield _criterion("forbidden_tools", not used, f"expected no call to {listed(used)}", called)
    if expected.tool_args:
        yield _check_arguments(expected.tool_args, trace.tool_calls, limit)


def _check_arguments(
    wanted: Sequence[ToolArguments], calls: Sequence[ToolCall], limit: TimeLimit
) -> Criterion:
    try:
        problem = _unmatched(wanted, calls, limit)
    except OutOfTime as error:
        return Criterion("tool_args", "check", None, str(error))
    return Criterion("tool_args", "check", not problem, problem or "the arguments are as expected")


def _criterion(name: str, passed: bool, wanted: str, happened: str) -> Criterion:
    return Criterion(name, "check", passed, happened if passed else f"{wanted}; {happened}")


def _in_order(order: Sequence[str], batches: list[list[str]]) -> bool:
    done = 0
    for batch in map(Counter, batches):
        while done < len(order) and batch[order[done]]:
            batch[order[done]] -= 1
            done += 1
    return done == len(order)


def _unmatched(wanted: Sequence[ToolArguments], calls: Sequence[ToolCall], limit: TimeLimit) -> str:
    """Match one to one by augmenting paths, so a loose expectation cannot take a strict one's call."""
    calls = sorted(calls, key=ToolCall.canonical)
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


def _mismatch(want: ToolArguments, call: ToolCall, limit: TimeLimit) -> str:
    if (arguments := call.parsed()) is None:
        return f"expected JSON arguments; got {clipped(call.arguments, 120)!r}"
    for key, value in (want.equals or {}).items():
        if key not in arguments or not _same(arguments[key], json.loads(json.dumps(value, default=str))):
            got = clipped(json.dumps(arguments[key], ensure_ascii=False), 80) if key in arguments else "none"
            return f"expected {key} = {json.dumps(value, ensure_ascii=False, default=str)}; got {got}"
    if want.json_schema is not None:
        validator = _validator(as_text(want.json_schema))
        with limit(schema_patterns(want.json_schema)):
            error = next(validator.iter_errors(arguments), None)
        if error is not None:
            return f"the arguments break the schema at {error.json_path}: {clipped(error.message)}"
    return ""


def _same(got: Any, wanted: Any) -> bool:
    """As JSON sees it, where true is not 1."""
    if isinstance(got, dict) and isinstance(wanted, dict):
        return got.keys() == wanted.keys() and all(_same(got[key], wanted[key]) for key in got)
    if isinstance(got, list) and isinstance(wanted, list):
        return len(got) == len(wanted) and all(map(_same, got, wanted))
    return bool(got == wanted) and isinstance(got, bool) == isinstance(wanted, bool)


@cache
def _validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads(schema), format_checker=Draft202012Validator.FORMAT_CHECKER)
