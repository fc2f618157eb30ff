"""Checks on which tools were called, and in what order."""

from collections import Counter
from collections.abc import Sequence

from workbench.errors import listed
from workbench.grading.checks.context import CheckContext, CheckResult, failed, passed
from workbench.records.trace import Trace

Batches = list[list[str]]
"""The names of the tools that each reply called. Calls within one reply have no order, so each is sorted."""


def check_tools(context: CheckContext) -> CheckResult | None:
    wanted = context.expected.tools
    if not wanted:
        return None
    batches = _batches(context.trace)
    missing = list((Counter(wanted) - Counter(_names(batches))).elements())
    if missing:
        return failed(f"expected a call to {listed(missing)}; {_called(batches)}")
    return passed(_called(batches))


def check_first_tool(context: CheckContext) -> CheckResult | None:
    wanted = context.expected.first_tool
    if not wanted:
        return None
    batches = _batches(context.trace)
    if not batches or wanted not in batches[0]:
        return failed(f"expected {wanted} first; {_called(batches)}")
    return passed(_called(batches))


def check_tool_order(context: CheckContext) -> CheckResult | None:
    order = context.expected.tool_order
    if not order:
        return None
    batches = _batches(context.trace)
    if not _in_order(order, batches):
        return failed(f"expected {' then '.join(order)}; {_called(batches)}")
    return passed(_called(batches))


def check_forbidden_tools(context: CheckContext) -> CheckResult | None:
    forbidden = context.expected.forbidden_tools
    if not forbidden:
        return None
    batches = _batches(context.trace)
    names = _names(batches)
    used = [name for name in forbidden if name in names]
    if used:
        return failed(f"expected no call to {listed(used)}; {_called(batches)}")
    return passed(_called(batches))


def _batches(trace: Trace) -> Batches:
    return [sorted(call.name for call in reply.tool_calls) for reply in trace.replies if reply.tool_calls]


def _names(batches: Batches) -> list[str]:
    return [name for batch in batches for name in batch]


def _called(batches: Batches) -> str:
    return f"called {listed(_names(batches), 12) or 'no tool'}"


def _in_order(order: Sequence[str], batches: Batches) -> bool:
    done = 0
    for batch in batches:
        unused = Counter(batch)
        while done < len(order) and unused[order[done]]:
            unused[order[done]] -= 1
            done += 1
    return done == len(order)
