"""A suite's regular expressions, which can take for ever and so are matched under a time limit."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from workbench.errors import clipped
from workbench.records.suite import Expected
from workbench.records.trace import Trace
from workbench.records.trial import Criterion

Patterns = tuple[str, ...]
TimeLimit = Callable[[Patterns], AbstractContextManager[object]]
"""Goes around the matching of the given patterns. Raises OutOfTime."""


class OutOfTime(Exception):
    def __init__(self, patterns: Patterns, seconds: float) -> None:
        named = " or ".join(f"/{pattern}/" for pattern in patterns)
        super().__init__(
            f"the pattern {named} gave no result in {seconds:.3g} s. Rewrite it so that it backtracks less, "
            "as by taking a repeat out of a repeat, and regrade"
        )


def has_patterns(expected: Expected) -> bool:
    if expected.regex or expected.not_regex:
        return True
    return any(schema_patterns(want.json_schema) for want in expected.tool_args)


def schema_patterns(schema: Any) -> Patterns:
    """Those that a JSON Schema holds, at any depth."""
    found: list[str] = []
    parts = []
    if isinstance(schema, list):
        parts = schema
    elif isinstance(schema, dict):
        parts = list(schema.values())
        if isinstance(schema.get("pattern"), str):
            found.append(schema["pattern"])
        if isinstance(schema.get("patternProperties"), dict):
            found.extend(schema["patternProperties"])
    for part in parts:
        found.extend(schema_patterns(part))
    return tuple(found)


def check_patterns(expected: Expected, trace: Trace, limit: TimeLimit) -> Iterator[Criterion]:
    if expected.regex:
        yield _check_each("regex", expected.regex, trace.answer, limit, must_match=True)
    if expected.not_regex:
        yield _check_each("not_regex", expected.not_regex, trace.answer, limit, must_match=False)


def _check_each(
    name: str, patterns: Sequence[str], answer: str, limit: TimeLimit, must_match: bool
) -> Criterion:
    """A pattern that runs out of time decides nothing, so another may still fail the answer."""
    undecided = ""
    for pattern in patterns:
        try:
            with limit((pattern,)):
                match = re.search(pattern, answer)
        except OutOfTime as error:
            undecided = str(error)
            continue
        if must_match and not match:
            reason = f"expected a match of /{pattern}/; the answer was {clipped(answer, 120)!r}"
            return Criterion(name, "check", False, reason)
        if match and not must_match:
            reason = f"expected no match of /{pattern}/; found {clipped(match[0])!r}"
            return Criterion(name, "check", False, reason)
    if undecided:
        return Criterion(name, "check", None, undecided)
    return Criterion(name, "check", True, "every pattern matches" if must_match else "no pattern matches")
