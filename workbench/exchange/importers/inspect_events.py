"""What the events of an Inspect sample say: the agent's usage, the judge's, and how far it got."""

from dataclasses import dataclass, field
from typing import Any

from workbench.exchange.fields import summary_of
from workbench.providers.base import amount, whole_number
from workbench.records.trace import as_text
from workbench.records.trial import Call, Trial, known_sum


@dataclass
class Usage:
    """One sample's calls, with the judge's kept apart from the agent's."""

    agent_calls: list[Call] = field(default_factory=list)
    tool_seconds: list[float | None] = field(default_factory=list)
    judge_calls: list[Call] = field(default_factory=list)
    judges: dict[str, str] = field(default_factory=dict)
    """Each scorer's model."""

    @property
    def judge_tokens(self) -> int | None:
        counts = []
        for call in self.judge_calls:
            counts += [call.input_tokens, call.output_tokens]
        return known_sum(counts)


def sample_usage(sample: Any, model: Any) -> Usage:
    """`model` is the agent's. Its total stands in for a sample that has no events of its calls."""
    usage = Usage()
    scorer = None
    for event in _events(sample):
        kind = event.get("event")
        if _begins_scorer(event):
            scorer = as_text(event.get("name"))
        elif kind == "model" and not event.get("error"):
            output = event.get("output") or {}
            call = _call(output.get("usage"), seconds=event.get("working_time") or output.get("time"))
            if scorer is not None or event.get("role") == "grader":
                usage.judges[scorer or ""] = as_text(event.get("model"))
                usage.judge_calls.append(call)
            else:
                usage.agent_calls.append(call)
        elif kind == "tool":
            usage.tool_seconds.append(amount(event.get("working_time")))
    if not usage.agent_calls:
        totals = sample.get("model_usage") or {}
        if total := totals.get(model):
            usage.agent_calls.append(_call(total, seconds=None))
    return usage


def agent_summary(sample: Any, usage: Usage) -> Trial:
    """The sample's own time includes its scoring, so it counts only where the events give none."""
    tool_seconds = known_sum(usage.tool_seconds) if usage.agent_calls else None
    durations = [call.seconds for call in usage.agent_calls]
    durations.append(tool_seconds)
    summary = summary_of(calls=usage.agent_calls, seconds=known_sum(durations), tool_seconds=tool_seconds)
    if not summary.seconds:
        summary.seconds = amount(sample.get("working_time") or sample.get("total_time"))
    return summary


def reached_scoring(sample: Any) -> bool:
    """Before its error. Inspect can also score a sample after one."""
    for event in _events(sample):
        if event.get("event") == "error":
            return False
        if _begins_scorer(event):
            return True
    return False


def _events(sample: Any) -> Any:
    return sample.get("events") or (sample.get("transcript") or {}).get("events") or ()


def _begins_scorer(event: Any) -> bool:
    return event.get("event") in ("span_begin", "step") and event.get("type") == "scorer"


def _call(counts: Any, seconds: Any) -> Call:
    counts = counts or {}
    input_tokens = whole_number(counts.get("input_tokens"))
    output_tokens = whole_number(counts.get("output_tokens"))
    total = whole_number(counts.get("total_tokens"))
    cache_read = whole_number(counts.get("input_tokens_cache_read")) or 0
    cache_write = whole_number(counts.get("input_tokens_cache_write")) or 0
    if input_tokens is not None and output_tokens is not None and total is not None:
        # Whether the counts hold cached and reasoning tokens varies by provider; the total settles it.
        if total >= input_tokens + output_tokens + cache_read + cache_write:
            input_tokens += cache_read + cache_write
        output_tokens = max(output_tokens, total - input_tokens)
    return Call(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cached_tokens=cache_read,
        cache_write_tokens=cache_write,
        reasoning_tokens=whole_number(counts.get("reasoning_tokens")) or 0,
        seconds=amount(seconds),
    )
