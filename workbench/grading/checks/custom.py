"""A user's own Python check."""

from collections.abc import Mapping
from typing import Any

from workbench.errors import clipped
from workbench.records.chat import (
    to_chat,
)
from workbench.records.trace import Trace, as_text
from workbench.records.trial import Criterion
from workbench.usercode.deadline import Deadline
from workbench.usercode.function import FunctionFailed, UserFunction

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
        return _read(await function.call(Deadline(_SECONDS), given))
    except (FunctionFailed, TimeoutError) as error:
        return Criterion(
            "python", "check", None, f"the check crashed: {str(error) or f'no result in {_SECONDS} s'}"
        )


def _read(value: Any) -> Criterion:
    passed, reason = value, None
    if isinstance(value, dict):
        passed, reason = value.get("pass"), value.get("reason")
    elif isinstance(value, list) and len(value) == 2:
        passed, reason = value
    if passed not in (True, False):
        wanted = "return true or false, or a pair of that and a reason"
        return Criterion("python", "check", None, f"the check returned {clipped(repr(value))}; {wanted}")
    return Criterion("python", "check", bool(passed), as_text(reason) or f"the check returned {bool(passed)}")
