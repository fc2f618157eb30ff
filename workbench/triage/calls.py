"""The tool calls that an agent made, and whether each met an error."""

import re
from dataclasses import dataclass

from workbench.records.trace import ToolCall, Trace

# A trace has no flag for this, so it goes by how the workbench and most frameworks word a tool's error.
_ERROR = re.compile(
    r"""\s*(?: error\b(?!s|-|_) | \w+(?:error|exception): | traceback\ \( | an\ error\ occurred
        | \{\s*"error"\s*:\s*(?:true|\{\s*"|"[^"]) )""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(slots=True)
class MadeCall:
    call: ToolCall
    index: int
    """Its place among the agent's own calls in the trace."""
    met_an_error: bool = False


def calls_made(trace: Trace) -> list[MadeCall]:
    made: list[MadeCall] = []
    unanswered: list[MadeCall] = []
    for message in trace.own_messages:
        if message.tool_calls:
            unanswered = [MadeCall(call, index) for index, call in enumerate(message.tool_calls, len(made))]
            made += unanswered
        if message.role == "tool" and unanswered:
            # Some logs give a result no id, and then the results come in the order of the calls.
            answered = next(
                (each for each in unanswered if each.call.id == message.tool_call_id), unanswered[0]
            )
            unanswered.remove(answered)
            answered.met_an_error = _ERROR.match(message.content) is not None
    return made
