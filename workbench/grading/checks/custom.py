"""A user's own Python check."""

from collections.abc import Mapping
from typing import Any

from workbench.errors import clipped
from workbench.grading.checks.context import CheckResult, undecided
from workbench.records.chat import to_chat
from workbench.records.trace import Trace, as_text
from workbench.records.trial import Criterion
from workbench.usercode.deadline import Deadline
from workbench.usercode.function import FunctionFailed, UserFunction

PYTHON_CHECK = "python"
"""The name of its criterion."""
_SECONDS = 60


async def run_custom_check(
    function: UserFunction, trace: Trace, fixtures: Mapping[str, str | None]
) -> Criterion:
    given = {
        "scenario": trace.scenario,
        "trial": trace.trial,
        "answer": trace.answer,
        "messages": [to_chat(message) for message in trace.messages],
        "tool_calls": [{"name": call.name, "arguments": call.parsed()} for call in trace.tool_calls],
        "fixtures": fixtures,
    }
    try:
        result = _read(await function.call(Deadline(_SECONDS), given))
    except FunctionFailed as error:
        result = undecided(f"the check crashed: {error}")
    except TimeoutError:
        result = undecided(f"the check crashed: no result in {_SECONDS} s")
    return Criterion(PYTHON_CHECK, "check", result.passed, result.reason)


def _read(value: Any) -> CheckResult:
    if isinstance(value, dict):
        passed = value.get("pass")
        reason = value.get("reason")
    elif isinstance(value, list) and len(value) == 2:
        passed, reason = value
    else:
        passed = value
        reason = None
    if passed not in (True, False):
        wanted = "return true or false, or a pair of that and a reason"
        return undecided(f"the check returned {clipped(repr(value))}; {wanted}")
    return CheckResult(passed=bool(passed), reason=as_text(reason) or f"the check returned {bool(passed)}")
