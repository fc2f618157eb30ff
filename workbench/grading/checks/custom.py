"""A user's own Python check."""

from collections.abc import Mapping
from typing import Any

from workbench.errors import clipped
from workbench.grading.checks.context import CheckResult, undecided
from workbench.grading.checks.unseen import NOT_RECORDED
from workbench.records.chat import to_chat
from workbench.records.suite import Scenario
from workbench.records.trace import SIDE_CALL, Trace, as_text
from workbench.records.trial import Trial
from workbench.usercode.deadline import Deadline
from workbench.usercode.function import FunctionFailed, UserFunction


def given_to_check(
    scenario: Scenario,
    trial: Trial,
    trace: Trace,
    fixtures: Mapping[str, str | None],
    state: Mapping[str, Any],
) -> dict[str, Any]:
    return {
        "scenario": trace.scenario,
        "trial": trace.trial,
        "answer": trace.answer,
        "messages": _messages(trace),
        "tool_calls": _tool_calls(trace),
        "fixtures": fixtures,
        "metadata": scenario.model_dump(mode="json", include={"metadata"})["metadata"],
        "state": state,
        "usage": {
            "input_tokens": trial.input_tokens,
            "output_tokens": trial.output_tokens,
            "cost": trial.cost,
            "round_trips": trial.round_trips,
            "seconds": trial.seconds,
            "tool_seconds": trial.tool_seconds,
        },
    }


async def run_custom_check(function: UserFunction, given: dict[str, Any], seconds: float) -> CheckResult:
    try:
        return _read(await function.call(Deadline(seconds), given))
    except FunctionFailed as error:
        if given["tool_calls"] is None:
            return undecided(f"the check crashed: {error}. Its tool_calls are None: {NOT_RECORDED}")
        return undecided(f"the check crashed: {error}")
    except TimeoutError:
        return undecided(
            f"the check crashed: no result in {seconds:g} s. If it needs longer, raise check_timeout"
        )


def _messages(trace: Trace) -> list[dict[str, Any]]:
    messages = []
    for message in trace.messages:
        if message.name == SIDE_CALL and not message.tool_calls:
            continue  # It would look like an empty reply.
        chat = to_chat(message)
        if message.from_history:
            chat["from_history"] = True
        messages.append(chat)
    return messages


def _tool_calls(trace: Trace) -> list[dict[str, Any]] | None:
    """None where they are unknown. A part of them could pass a check that looks for a forbidden one."""
    if trace.tool_calls_unknown:
        return None
    return [{"name": call.name, "arguments": call.parsed()} for call in trace.tool_calls]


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
