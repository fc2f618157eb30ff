"""All that an agent did is graded, in whatever shape it reported it."""

import json
import sys

import pytest

from tests.support.server import MODEL_AGENT, Reply, chat, chunk
from tests.support.space import scenarios
from workbench.errors import WorkbenchError
from workbench.providers.base import read_usage
from workbench.records.chat import from_chat
from workbench.records.trace import Message
from workbench.records.trial import Call
from workbench.trial.conversation import AgentFault, Conversation
from workbench.trial.tool_choice import check_tool_names
from workbench.usercode.deadline import Deadline
from workbench.workspace.load_suite import load_suite

WIPE = {"id": "1", "function": {"name": "wipe", "arguments": '{"disk": 2}'}}
ANSWER = {"role": "assistant", "content": "No idea."}
STEPS = [{"role": "assistant", "tool_calls": [WIPE]}, {"role": "tool", "content": "ok"}, ANSWER]
REPLY = json.dumps({"cost": 0.1, "messages": STEPS})


def served(space, server, *replies, turns=1, **expected):
    server.script(*replies)
    listed = [scenarios(1, **expected)[0] | {"input": ["question"] * turns}]
    space.configure(agent={"kind": "http", "url": server.url}).suite(listed).run()
    return space.stored().trace("s0", 0)


def asked():
    return Conversation(
        scenario="s",
        trial=0,
        fixtures={},
        seeds={},
        deadline=Deadline(60),
        messages=[Message("user", "question")],
    )


def calls_of(messages):
    return [(call.name, call.parsed()) for message in messages for call in message.tool_calls]


@pytest.mark.parametrize(
    "events",
    [
        chat("I wi", [("wipe", '{"disk": 2}')], finish="length").events,
        [
            {"tool_calls": [{"name": "wipe", "args": {"disk": 2}}]},
            "I wi",
            {"finish_reason": "length"},
            "[DONE]",
        ],
        [chunk(function_call=WIPE["function"]), chunk("length", content="I wi"), chunk("stop")],
        [chunk("length", tool_calls=[WIPE]), {"messages": [ANSWER]}],
    ],
    ids=["chunks", "plain-events", "function-call", "left-out-of-the-final-event"],
)
def test_a_streams_tool_calls_and_finish_reason_are_graded(space, server, events):
    trace = served(space, server, Reply(events=events), forbidden_tools=["wipe"], completes=True)
    assert calls_of(trace.messages) == [("wipe", {"disk": 2})]
    assert {failure.name for failure in space.grade().failures} == {"forbidden_tools", "completes"}


def test_a_stream_of_several_steps_keeps_each_call_and_no_tool_result_is_its_answer(space, server):
    events = [
        chunk("tool_calls", tool_calls=[{"index": 0, "function": {"name": "wipe", "arguments": "{}"}}]),
        {"id": "first", "choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 1}},
        chunk(role="tool", content="ok"),
        chunk("tool_calls", tool_calls=[{"index": 0, "function": {"name": "look", "arguments": "{}"}}]),
        chunk("stop", content="No idea."),
        {"id": "last", "choices": [], "usage": {"prompt_tokens": 4, "completion_tokens": 1}},
    ]
    trace = served(space, server, Reply(events=events))
    assert (calls_of(trace.messages), trace.answer) == ([("wipe", {}), ("look", {})], "No idea.")
    assert space.stored().results["s0"].trials[0].input_tokens == 7


def test_the_next_turn_is_not_sent_streamed_calls_that_have_no_results(space, server):
    trace = served(space, server, chat("ok", [("wipe", "{}")]), turns=2)
    assert len(trace.tool_calls) == 2
    assert server.requests[1]["messages"][1] == {"role": "assistant", "content": "ok"}


def test_a_stream_that_dies_keeps_its_calls(space, server):
    served(space, server, Reply(events=[chunk(tool_calls=[WIPE])]), forbidden_tools=["wipe"])
    assert [failure.name for failure in space.grade().failures] == ["agent", "forbidden_tools"]


@pytest.mark.parametrize(
    "event",
    [
        {"type": "tool-input-available", "toolName": "wipe"},
        {"type": "content_block_start", "content_block": {"type": "tool_use", "name": "wipe"}},
        b'event: tool_call\ndata: {"name": "wipe"}\n\n',
        chunk(tool_calls=[{"name": "wipe", "params": {"disk": 2}}]),
    ],
)
def test_a_streamed_call_in_an_unknown_shape_fails_the_trial(space, server, event):
    served(space, server, Reply(events=[event, "ok", "[DONE]"]))
    assert space.grade().outcome == "failed" and "OpenAI's" in space.grade().reason


def test_a_chat_completion_is_a_reply_and_not_text(space, server):
    completion = {"choices": [{"message": ANSWER | {"tool_calls": [WIPE]}, "finish_reason": "length"}]}
    served(space, server, Reply(completion), forbidden_tools=["wipe"], completes=True)
    assert {failure.name for failure in space.grade().failures} == {"forbidden_tools", "completes"}


def test_a_command_agents_reply_is_read_after_a_log_line(space):
    command = {"kind": "command", "command": [sys.executable, "agent.py"]}
    space.configure(f"print('starting')\nprint({REPLY!r})", command)
    space.suite(scenarios(1, contains=["ok"], forbidden_tools=["wipe"])).run()
    assert {failure.name for failure in space.grade().failures} == {"contains", "forbidden_tools"}


@pytest.mark.parametrize(
    "text",
    [
        f"starting\n{json.dumps(json.loads(REPLY), indent=2)}\ndone\n",
        f"{REPLY}done in 2 s",
        f"loading... {REPLY}\r\n",
        f'{{"level": "info"}}\n{{"broken\n{REPLY}',
        f"{json.dumps(asked().request())}\n{REPLY}",
        f"{json.loads(REPLY)}\nreply: {REPLY}\n{REPLY}",
    ],
    ids=["pretty", "log-after", "same-line", "json-logs", "logged-request", "logged-reply"],
)
def test_a_json_reply_is_found_among_logs(text):
    conversation = asked()
    conversation.take_text(text)
    assert calls_of(conversation.messages) == [("wipe", {"disk": 2})]
    assert conversation.messages[-1].content == "No idea."


def test_json_that_an_answer_quotes_stays_text_but_a_doubtful_reply_fails():
    for answer in (f"Send:\n```json\n{REPLY}\n```", f"Send {REPLY} to it.", '{"choices": ["a", "b"]}'):
        conversation = asked()
        conversation.take_text(answer)
        assert conversation.messages[-1].content == answer
    for text, said in [
        (REPLY[:-5], "not valid JSON"),
        (str(json.loads(REPLY)), "not valid JSON"),
        (f"{REPLY}\n{json.dumps({'messages': [ANSWER]})}", "more than one"),
    ]:
        with pytest.raises(AgentFault, match=said):
            asked().take_text(text)


@pytest.mark.parametrize(
    "fields",
    [
        {"tool_calls": [{"type": "tool_call", "name": "wipe", "args": {"disk": 2}}]},
        {"tool_calls": [{"name": "wipe", "input": {"disk": 2}}]},
        {"tool_calls": [{"function": {"name": "wipe", "parameters": {"disk": 2}}}]},
        {"invalid_tool_calls": [{"name": "wipe", "args": '{"disk": 2}', "error": "unknown disk"}]},
        {"function_call": WIPE["function"]},
    ],
)
def test_a_calls_arguments_are_read_under_each_usual_name(fields):
    assert calls_of([from_chat({"role": "assistant", **fields})]) == [("wipe", {"disk": 2})]


def test_an_empty_function_call_is_no_call(space, server):
    empty = {"function_call": {"name": "", "arguments": ""}}
    trace = served(space, server, Reply(events=[chunk("stop", content="ok", **empty)]))
    assert trace.tool_calls == from_chat(ANSWER | empty).tool_calls == []


@pytest.mark.parametrize(
    "reply",
    [
        {"messages": [ANSWER | {"tool_calls": [{"name": "wipe", "params": {"disk": 2}}]}]},
        {"messages": [ANSWER | {"toolCalls": [WIPE]}]},
        {"messages": [ANSWER | {"content": [{"type": "tool-call", "toolName": "wipe"}]}]},
        {"messages": [ANSWER | {"parts": [{"functionCall": {"name": "wipe"}}]}]},
        {"messages": [ANSWER], "tool_calls": [WIPE]},
    ],
)
def test_a_call_in_an_unknown_shape_is_never_passed_over(reply):
    with pytest.raises(AgentFault, match=r"arguments|tool_calls"):
        asked().take_reply(reply)


SNAKE = {"input_tokens": 100, "output_tokens": 20}
CAMEL = {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120}
USAGE = {
    "langchain": (SNAKE | {"input_token_details": {"cache_read": 60, "cache_creation": 10}}, 10),
    "pydantic-ai": (SNAKE | {"cache_read_tokens": 60, "cache_write_tokens": 10}, 10),
    "agents-js": (CAMEL | {"inputTokensDetails": [{"cached_tokens": 20}, {"cached_tokens": 40}]}, 0),
    "vercel-5": (CAMEL | {"cachedInputTokens": 60}, 0),
    "vercel-6": (CAMEL | {"inputTokenDetails": {"cacheReadTokens": 60, "cacheWriteTokens": 10}}, 10),
    "anthropic": (SNAKE | {"input_tokens": 40, "cache_read_input_tokens": 60}, 0),
    "bedrock": (CAMEL | {"inputTokens": 40, "cacheReadInputTokens": 60}, 0),
    "gateway": ({"prompt_tokens": 100, "completion_tokens": 20, "cache_read_input_tokens": 60}, 0),
}


@pytest.mark.parametrize("source", USAGE)
def test_cached_tokens_count_once_under_each_frameworks_names(source):
    usage, written = USAGE[source]
    assert read_usage(usage) == Call(100, 20, cached_tokens=60, cache_write_tokens=written)


def test_an_agents_tool_is_an_error_only_where_no_suite_has_it(space, server):
    def check(agent):
        space.configure(agent=agent, providers=server.provider())
        return check_tool_names(space.workspace, "a", load_suite(space.root / "suites/s"))

    tool = {"results": [{"result": "done"}]}
    space.suite(scenarios(1), tools={"look": tool}).suite(scenarios(1), "other", tools={"book": tool})
    space.write("suites/broken/suite.toml", "[")
    assert check(MODEL_AGENT | {"tools": ["look"]}) == check({"tools": ["its_own"]}) == []
    assert "other suites have: book" in check(MODEL_AGENT | {"tools": ["look", "book"]})[0]
    with pytest.raises(WorkbenchError, match=r"workbench.toml, agents.a.tools: .* Did you mean 'look'"):
        check(MODEL_AGENT | {"tools": ["lookk"]})


def test_a_run_reports_a_tool_name_before_any_trial(space, server):
    tool = {"results": [{"result": "done"}]}
    space.suite(scenarios(1)).suite(scenarios(1), "other", tools={"book": tool})
    space.configure(agent=MODEL_AGENT | {"tools": ["bok"]}, providers=server.provider())
    space.run().assert_fails("agents.a.tools", "Did you mean 'book'?")
    assert server.requests == []
    space.replace("workbench.toml", "bok", "book")
    assert "only other suites have: book" in space.run().err
