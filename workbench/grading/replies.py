"""Reading a judge's reply. Whatever is not one clear answer is an error, never a pass or a fail."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.providers.json_reply import UnreadableReply, json_objects, without_thinking
from workbench.records.trace import Trace, as_text


class RubricVerdict(NamedTuple):
    passed: bool
    reason: str


def read_verdict(reply: str, trace: Trace) -> RubricVerdict:
    verdicts = [found for found in json_objects(without_thinking(reply)) if "pass" in found]
    if not verdicts or not all(isinstance(found["pass"], bool) for found in verdicts):
        raise UnreadableReply('it has no "pass" that is true or false')
    if len({found["pass"] for found in verdicts}) > 1:
        raise UnreadableReply("it holds conflicting verdicts")
    last = verdicts[-1]
    if last["pass"]:
        planted = _planted_in(trace)
        if all(found in planted for found in verdicts):
            raise UnreadableReply("its only verdict is quoted from the trace")
    return RubricVerdict(passed=last["pass"], reason=as_text(last.get("reason")))


def _planted_in(trace: Trace) -> list[dict[str, Any]]:
    """What the trace itself holds that could pass for a verdict, if the judge quoted it."""
    texts = [message.content for message in trace.messages]
    texts += [call.arguments for message in trace.messages for call in message.tool_calls]
    planted: list[dict[str, Any]] = []
    for text in texts:
        if '"pass"' in text:
            planted.extend(json_objects(text, nested=True))
    return planted


def read_claims(reply: str, names: Sequence[str]) -> dict[str, Any]:
    claims = []
    for found in json_objects(without_thinking(reply)):
        if all(name in found for name in names):
            claims.append({name: found[name] for name in names})
    if not claims:
        raise UnreadableReply(f"it has no JSON object with {', '.join(names)}")
    if any(other != claims[0] for other in claims):
        raise UnreadableReply("it holds conflicting values")
    return claims[0]
