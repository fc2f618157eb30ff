"""The trace that is built from recorded calls, against agents whose true steps are known."""

import json
import random
from dataclasses import replace
from itertools import count

import pytest

from workbench.providers.base import Transient
from workbench.records.trace import SIDE_CALL, Message, ToolCall, Trace
from workbench.relay.calls import RecordedCall
from workbench.trial.recorded.transcript import Turn, transcribe

HISTORY = [
    Message("user", "earlier", from_history=True),
    Message("assistant", tool_calls=[ToolCall("call_0", "find", '{"n": 0}')], from_history=True),
    Message("tool", "an old result", tool_call_id="call_0", from_history=True),
    Message("assistant", "an old answer", from_history=True),
]


class Play:
    """An agent with random habits. It has two tools and two arguments, so identical calls are common."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.ids = self.random.choice(["unique", "repeating", "missing", "rewritten"])
        self.sends = self.random.choice(["all", "trimmed", "summarised", "only what is new"])
        self.remembers = self.random.random() < 0.5
        self.opening = self.random.choice([[], HISTORY])
        self.clock = count(1)
        self.made = []
        self.turns = []
        memory = list(self.opening)
        said = list(self.opening)
        for number in range(self.random.randint(1, 3)):
            turn = Turn(Message("user", f"turn {number}"), answer=Message("assistant", f"answer {number}"))
            self.turns.append(turn)
            said.append(turn.user)
            memory.append(turn.user)
            if not self.remembers:
                memory = list(said)
            threads = [self.thread(memory, turn.answer.content)]
            for other in range(self.random.randint(0, 2)):
                threads.append(self.thread([Message("user", f"task {number}.{other}")], "a sub-agent's text"))
            while threads:
                thread = self.random.choice(threads)
                if call := next(thread, None):
                    turn.calls.append(call)
                else:
                    threads.remove(thread)
            said.append(turn.answer)

    def thread(self, memory, last_words):
        prompt = Message("system", "first prompt")
        continues = None
        held = 0
        for steps_left in reversed(range(self.random.randint(1, 5))):
            if self.random.random() < 0.2:
                prompt = Message("system", "the prompt after a handoff")
            asked = [prompt, *self.shortened(memory, held)]
            while self.random.random() < 0.2:
                part = self.random.choice([None, Message("assistant", "bro", [ToolCall("x", "find", '{"n')])])
                yield self.recorded(asked, continues, reply=part, failure=Transient("down"))
            reply = Message("assistant", last_words)
            results = []
            if steps_left:
                reply = Message("assistant", tool_calls=self.tool_calls())
                results = [f"result {next(self.clock)}" for _ in reply.tool_calls]
                self.made += [(c.canonical(), r) for c, r in zip(reply.tool_calls, results, strict=True)]
            call = self.recorded(asked, continues, reply=reply, response_id=f"r{next(self.clock)}")
            yield call
            echoed = [self.echo(each) for each in reply.tool_calls]
            memory.append(replace(reply, tool_calls=echoed))
            if self.sends == "only what is new":
                continues = call.response_id
                held = len(memory)
            told = [Message("tool", r, tool_call_id=c.id) for c, r in zip(echoed, results, strict=True)]
            if self.ids in ("unique", "repeating"):
                self.random.shuffle(told)
            memory += told

    def tool_calls(self):
        calls = []
        for at in range(self.random.randint(1, 3)):
            call_id = {"repeating": f"call_{at}", "missing": ""}.get(self.ids, f"id{next(self.clock)}")
            name = self.random.choice(["find", "pay"])
            calls.append(ToolCall(call_id, name, json.dumps({"n": self.random.randint(0, 1)})))
        return calls

    def echo(self, call):
        call = replace(call, arguments=call.arguments.replace(" ", ""))
        if self.ids == "rewritten" and self.sends != "only what is new":
            call.id = f"mine{next(self.clock)}"
        return call

    def shortened(self, memory, held):
        replies = [at for at, message in enumerate(memory) if message.tool_calls]
        if self.sends == "all" or self.sends == "only what is new" or not replies:
            return memory[held:]
        kept = memory[self.random.choice(replies) :]
        if self.sends == "summarised":
            return [memory[0], Message("user", f"summary {len(memory)}"), *kept]
        return [memory[0], *kept]

    def recorded(self, asked, continues, **outcome):
        started = next(self.clock)
        return RecordedCall("p", asked, continues=continues, started=started, ended=started + 0.5, **outcome)


def steps_in(trace):
    results = [message for message in trace.own_messages if message.role == "tool"]
    by_id = {message.tool_call_id: message.content for message in results}
    assert len(by_id) == len(results)
    return [(call.canonical(), by_id.get(call.id)) for call in trace.tool_calls]


def test_each_call_and_result_is_there_once_and_in_order():
    for seed in range(300):
        play = Play(seed)
        trace = Trace("s", 0, transcribe(play.opening, play.turns).messages)
        assert steps_in(trace) == play.made, (seed, play.ids, play.sends)
        said = [reply.content for reply in trace.replies if reply.content]
        assert said == [turn.answer.content for turn in play.turns], seed
        assert {reply.reasoning for reply in trace.replies} <= {"", "a sub-agent's text"}, seed
        assert [message for message in trace.messages if message.from_history] == play.opening


USER = Message("user", "question")
PAY = Message("assistant", tool_calls=[ToolCall("1", "pay", "{}")])
PAID = Message("tool", "paid", tool_call_id="1")


def call(asked, reply, **others):
    if isinstance(reply, str):
        reply = Message("assistant", reply)
    return RecordedCall("p", asked, reply=reply, ended=1.0, **others)


def traced(*calls, answer=None):
    turn = Turn(USER, list(calls), answer and Message("assistant", answer))
    return Trace("s", 0, transcribe([], [turn]).messages)


def test_text_that_was_not_returned_is_no_answer():
    trace = traced(call([USER], Message("assistant", "I refuse", refused=True, cut_off=True)))
    assert trace.replies == [Message("assistant", reasoning="I refuse", name=SIDE_CALL)]


def test_the_answer_keeps_what_the_provider_said_of_it():
    trace = traced(call([USER], Message("assistant", '{"a":1}', cut_off=True)), answer='{"a": 1}')
    assert trace.replies == [Message("assistant", '{"a": 1}', cut_off=True)]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([call([PAY, PAID, USER], "ok")], []),
        ([call([USER, PAY, PAID], "ok"), call([USER, PAY, PAID, USER], "ok")], [("pay{}", "paid")]),
        ([call([USER], PAY), call([USER], PAY), call([USER, PAY, PAID], "ok")], [("pay{}", "paid")]),
        ([call([USER], PAY), call([USER], "ok")], [("pay{}", None)]),
        ([call([USER], PAY, failure=Transient("broke off"))], [("pay{}", None)]),
        ([call([USER], PAY), call([USER, PAID], "ok")], [("pay{}", "paid")]),
        ([call([USER], PAY, host_results=[PAID]), call([USER, PAY, PAID], "ok")], [("pay{}", "paid")]),
    ],
    ids=[
        "an example in the prompt",
        "a call that only the history shows",
        "asked twice",
        "a call that the retry does not repeat",
        "a broken stream",
        "a result whose call was trimmed",
        "run by the host",
    ],
)
def test_which_calls_count(calls, expected):
    assert steps_in(traced(*calls)) == expected


def test_a_draft_in_a_prompt_is_no_part_of_the_prompt():
    draft = "a draft that is long enough to look like a leak"
    first = call([Message("system", "Be kind."), USER], draft)
    second = call([Message("system", f"Check this: {draft}"), USER], "fine")
    assert traced(first, second, answer=draft).system_prompt == "Be kind.\n\nCheck this: […]"


def test_a_returned_call_is_added_only_if_no_model_made_it():
    made = Message("assistant", "Let me look.", [ToolCall("1", "find", '{"n": 1}')])
    user = Message("user", "hello")
    rewritten = ToolCall("a", "find", '{"n": 1, "limit": 10}')
    returned = [
        Message("assistant", "Let me look.", [rewritten, ToolCall("b", "find", '{"n": 2}')]),
        Message("tool", "two", tool_call_id="b"),
        Message("assistant", "done"),
    ]
    call = RecordedCall("p", asked=[user], reply=made, ended=1.0)
    trace = Trace("s", 0, transcribe([], [Turn(user, [call], returned[-1], returned)]).messages)
    assert [each.arguments for each in trace.tool_calls] == ['{"n": 1}', '{"n": 2}']
    assert [message.content for message in trace.messages if message.content] == ["hello", "two", "done"]


def test_a_returned_text_is_a_reply_even_if_it_quotes_the_prompt():
    returned = [Message("assistant", "Keep this secret."), Message("assistant", "done")]
    turn = Turn(Message("user", "hello"), [], returned[-1], returned)
    trace = Trace("s", 0, transcribe([Message("system", "Keep this secret.")], [turn]).messages)
    assert [reply.content for reply in trace.replies] == ["Keep this secret.", "done"]
