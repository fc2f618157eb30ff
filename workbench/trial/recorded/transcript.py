"""Merging what was said in a trial with its recorded calls, into the messages of one trace."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from workbench.records.trace import SIDE_CALL, Message
from workbench.relay.calls import RecordedCall
from workbench.trial.recorded.blame import succeeded
from workbench.trial.recorded.ledger import Entry, Ledger

_QUOTED = "[…]"
_SHORTEST_QUOTE = 20


@dataclass
class Turn:
    """What the user said, the calls that the agent then made, and what it returned."""

    user: Message
    calls: list[RecordedCall] = field(default_factory=list)
    answer: Message | None = None
    returned: list[Message] = field(default_factory=list)
    """The answer as it came, with any other messages."""


@dataclass(frozen=True)
class Transcript:
    messages: list[Message]
    tool_runs: list[tuple[float, float]]
    """From each reply that called a tool to the request that brought its result."""


@dataclass
class _Step:
    """One reply of a model. It has no `call` where its tool calls showed only in a later request."""

    reply: Message
    entries: list[Entry]
    call: RecordedCall | None = None
    was_returned: bool = False


def transcribe(opening: Sequence[Message], turns: Sequence[Turn]) -> Transcript:
    """`opening` is what came before the first turn: the configured prompt, the persona and the history."""
    reader = _Reader(opening)
    # All turns are read first, since a result may show only in a later one.
    steps = [reader.read(turn) for turn in turns]
    messages = [*reader.prompts, *opening]
    used_ids = {call.id for message in opening for call in message.tool_calls}
    for turn, its_steps in zip(turns, steps, strict=True):
        kept = _without_retried(its_steps, turn.calls)
        answer = _take_answer(turn.answer, kept)
        messages.append(turn.user)
        for step in kept:
            messages += _messages_of(step, used_ids)
        if answer:
            messages.append(answer)
    return Transcript(messages, reader.tool_runs)


class _Reader:
    """Goes through the calls in the order of their requests."""

    def __init__(self, opening: Sequence[Message]) -> None:
        self.prompts: list[Message] = []
        self.tool_runs: list[tuple[float, float]] = []
        self._ledger = Ledger()
        self._ledger.add_history(opening)
        self._seen_prompts = {message.content for message in opening if message.role == "system"}
        self._said = {message.content for message in opening}
        self._written = {message.content for message in opening if message.role == "assistant"}
        self._held_by_host: dict[str | None, list[Message]] = {}

    def read(self, turn: Turn) -> list[_Step]:
        self._said.add(turn.user.content)
        steps = []
        made_at: dict[Entry, float] = {}
        to_retry: list[RecordedCall] = []
        for call in turn.calls:
            asked = [*self._held_by_host.get(call.continues, ()), *call.asked]
            first_try = next((at for at, each in enumerate(to_retry) if _is_same_request(each, call)), None)
            if first_try is None:
                answered, unknown = self._ledger.read(asked, _position_of(turn.user, asked))
                self.tool_runs += [(made_at[entry], call.started) for entry in answered if entry in made_at]
                self._said.update(entry.result or "" for entry in answered)
                steps.append(_Step(Message("assistant"), unknown))
                self._note_prompts(call.asked)
            else:
                del to_retry[first_try]
            if not succeeded(call):
                to_retry.append(call)
            if call.reply:
                steps.append(self._step(call, replace(call.reply), asked))
                made_at |= dict.fromkeys(steps[-1].entries, call.ended or call.silent_since)
        if turn.answer:
            self._said.add(turn.answer.content)
            self._written.add(turn.answer.content)
        return steps + self._only_returned(turn, steps)

    def _only_returned(self, turn: Turn, recorded: Sequence[_Step]) -> list[_Step]:
        """What the agent says that it did and wrote counts, also where no recorded model had a part in it."""
        of_turn = [entry for step in recorded for entry in step.entries]
        steps = [_Step(Message("assistant"), self._ledger.add_returned(turn.returned, of_turn))]
        for message in turn.returned:
            text = message.content.strip()
            if message.role == "assistant" and text and not any(text in known for known in self._written):
                self._written.add(text)
                steps.append(_Step(Message("assistant", text), [], was_returned=True))
        return steps

    def _step(self, call: RecordedCall, reply: Message, asked: list[Message]) -> _Step:
        entries = self._ledger.add(reply.tool_calls, asked)
        run_by_host = {result.tool_call_id: result.content for result in call.host_results}
        for entry in entries:
            entry.result = run_by_host.get(entry.call.id)
        if call.response_id:
            self._held_by_host[call.response_id] = [*asked, reply]
        self._said.add(reply.content)
        self._written.add(reply.content)
        return _Step(reply, entries, call)

    def _note_prompts(self, asked: Sequence[Message]) -> None:
        """A prompt may quote a draft or a tool's result. To say that again is no leak of the prompt."""
        for message in asked:
            if message.role != "system" or message.content in self._seen_prompts:
                continue
            self._seen_prompts.add(message.content)
            text = message.content
            for said in sorted(self._said, key=len, reverse=True):
                if len(said) >= _SHORTEST_QUOTE:
                    text = text.replace(said, _QUOTED)
            is_new = all(text != prompt.content for prompt in self.prompts)
            if is_new and text.replace(_QUOTED, "").strip():
                self.prompts.append(Message("system", text))


def _position_of(turn: Message, asked: Sequence[Message]) -> int:
    """Past the end, where the request does not have the user's turn."""
    for at in reversed(range(len(asked))):
        if asked[at].role == "user" and turn.content in asked[at].content:
            return at
    return len(asked)


def _is_same_request(one: RecordedCall, other: RecordedCall) -> bool:
    return one.continues == other.continues and one.asked == other.asked


def _without_retried(steps: list[_Step], calls: Sequence[RecordedCall]) -> list[_Step]:
    """A reply that the agent asked for again was never used, unless a result shows that it was.

    A whole reply may have been acted on all the same, so it loses only the calls that the retry repeats.
    """
    position = {id(call): at for at, call in enumerate(calls)}
    kept = []
    for step in steps:
        call = step.call
        if call is None or any(entry.result is not None for entry in step.entries):
            kept.append(step)
            continue
        retries = [each for each in calls[position[id(call)] + 1 :] if _is_same_request(each, call)]
        replies = [each.reply for each in retries if each.reply]
        if replies and not succeeded(call):
            continue
        repeated = {tool_call.canonical() for reply in replies for tool_call in reply.tool_calls}
        step.entries = [entry for entry in step.entries if entry.call.canonical() not in repeated]
        kept.append(step)
    return kept


def _take_answer(answer: Message | None, steps: Sequence[_Step]) -> Message | None:
    """The reply that the agent passed on becomes the answer, with what the provider said of it."""
    if answer is None:
        return None
    for step in reversed(steps):
        reply = step.reply
        if reply.content.strip() and _says_the_same(reply.content, answer.content):
            step.reply = Message("assistant")
            return replace(
                answer,
                reasoning=reply.reasoning,
                refused=answer.refused or reply.refused,
                cut_off=answer.cut_off or reply.cut_off,
            )
    return answer


def _says_the_same(written: str, returned: str) -> bool:
    if written.strip() == returned.strip():
        return True
    try:
        return bool(json.loads(written) == json.loads(returned))
    except (ValueError, RecursionError):
        return False


def _messages_of(step: _Step, used_ids: set[str]) -> list[Message]:
    reply = step.reply
    if step.was_returned:
        return [reply]
    texts = [text for text in (reply.reasoning, reply.content) if text.strip()]
    if not texts and not step.entries:
        return []
    message = Message("assistant", reasoning="\n\n".join(texts))
    if reply.content.strip():
        message.name = SIDE_CALL
    results = []
    for entry in step.entries:
        call_id = _unused(entry.call.id, used_ids)
        message.tool_calls.append(replace(entry.call, id=call_id))
        if entry.result is not None:
            results.append(Message("tool", entry.result, tool_call_id=call_id))
    return [message, *results]


def _unused(call_id: str, used: set[str]) -> str:
    """Whoever reads a trace finds a call's result by its id."""
    number = len(used)
    while not call_id or call_id in used:
        number += 1
        call_id = f"call_{number}"
    used.add(call_id)
    return call_id
