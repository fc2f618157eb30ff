"""The simulated user: what it sees, when it stops, and whose fault its faults are."""

import asyncio
import json

import pytest

from tests.support.server import MODEL_AGENT, WIRES, Reply, chat, material
from tests.support.space import scenarios
from workbench.providers.json_reply import UnreadableReply
from workbench.records.suite import Scenario
from workbench.trial.conversation import Conversation
from workbench.trial.user import SimulatedUser
from workbench.trial.user_prompt import Situation, read_turn
from workbench.usercode.deadline import Deadline
from workbench.workspace.load_suite import load_suite

USER = {"provider": "p", "model": "pretend", "price": {"input": 1, "output": 2}}
CALL = {"id": "h1", "type": "function", "function": {"name": "lookup", "arguments": '{"order": 7}'}}
HISTORY = [
    {"role": "system", "content": "hidden earlier prompt"},
    {"role": "user", "content": "earlier question"},
    {"role": "assistant", "content": "hidden preamble", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "h1", "content": "hidden result"},
    {"role": "assistant", "content": "earlier answer"},
]
BUSY_AGENT = """
import json, os

def answer(request):
    with open("requests", "a") as log:
        log.write(json.dumps(request) + "\\n")
    said = request["messages"][-1]["content"]
    if said == "leak":
        said = os.environ["USER_KEY"]
    call = {"id": "c", "name": "look", "arguments": {"hidden": 1}}
    return {"messages": [
        {"role": "assistant", "content": "hidden preamble", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "hidden result"},
        {"role": "user", "content": "hidden nudge of a framework"},
        {"role": "assistant", "content": "re " + said, "reasoning": "hidden thought"},
    ]}
"""


def says(message, done=False):
    return json.dumps({"message": message, "done": done})


def spoken(messages, role="user"):
    return [
        message.content for message in messages if message.role == role and "hidden" not in message.content
    ]


def test_the_user_sees_only_what_a_person_would_and_stops_when_done_or_out_of_turns(
    space, server, monkeypatch
):
    monkeypatch.setenv("USER_KEY", "sk-a-key-that-is-long-enough")

    def respond(body):
        asked = material(body)
        if asked["goal"].endswith("talk on") or len(asked["conversation"]) in (0, 6):
            return chat(f"```json\n{says('1001')}\n```")
        return chat(says("Thanks, bye", done=True))

    server.respond = respond
    user = USER | {"system_prompt": "Be curt.", "max_turns": 9}
    providers = server.provider(api_key_env="USER_KEY")
    space.configure(BUSY_AGENT, {"system_prompt": "hidden prompt"}, providers=providers, user=user)
    right = {"equals": "re 1001", "forbidden_tools": ["lookup"], "not_contains": ["earlier answer"]}
    listed = [
        {"id": "full", "input": ["a", "b"], "history": HISTORY, "persona": "a baker", "expected": right},
        {"id": "opens", "expected": right},
        {"id": "own-limit", "input": "a", "max_turns": 2, "user_goal": "private, talk on"},
        {"id": "suite-limit", "input": "a", "user_goal": "private, talk on"},
        {"id": "long-script", "input": ["a", "b"], "max_turns": 1},
        {"id": "leaks", "input": "leak"},
    ]
    listed = [{"user_goal": f"private {each['id']}"} | each for each in listed]
    space.suite([*listed, {"id": "plain", "input": "a"}], max_turns=4, anchor_date="2026-03-01")
    done = space.run()
    assert done.json["counts"]["passed"] == 7, done.text

    run = space.stored()
    turns = {name: spoken(run.trace(name, 0).own_messages) for name in run.results}
    assert turns["full"] == ["a", "b", "1001"]
    assert turns["opens"] == ["1001"]
    assert turns["own-limit"] == ["a", "1001"]
    assert turns["suite-limit"] == ["a", "1001", "1001", "1001"]
    assert turns["long-script"] == ["a", "b"]
    assert turns["plain"] == ["a"]
    first = next(body for body in server.requests if material(body)["goal"] == "private full")
    seen = ["earlier question", "earlier answer", "a", "re a", "b", "re b"]
    roles = ["user", "assistant"] * 3
    conversation = [{"role": role, "content": text} for role, text in zip(roles, seen, strict=True)]
    assert material(first) == {"goal": "private full", "conversation": conversation}
    for words in ("a baker", "2026-03-01", "Be curt."):
        assert words in first["messages"][0]["content"]
    assert first["response_format"]["json_schema"]["schema"]["required"] == ["message", "done"]
    assert "hidden" not in json.dumps(server.requests)
    assert "sk-a-key" not in json.dumps(server.requests)
    assert "private" not in space.read("requests")

    calls = len(server.requests)
    assert done.json["spend"]["user"] == {"tokens": 15 * calls, "cost": pytest.approx(20e-6 * calls)}
    assert done.json["spend"]["agent"]["tokens"] is None
    assert "max_turns in 3 trials (own-limit, suite-limit, long-script)" in done.err
    assert "is simulated by pretend" in done.err
    assert not done.json["simulated"]
    assert f"user tokens {15 * calls}" in space.cli("show", "run").out


def test_no_fault_of_the_users_is_the_agents(space, server):
    def failing(words):
        return Reply({"error": {"message": words}}, status=400)

    replies = {
        "second-try": [chat("Sure!"), chat(says("", done=True))],
        "unreadable": [chat("Sure!"), chat("Sure!")],
        "silent": [chat(says("bye", done=True)), chat(says("", done=True))],
        "filtered": [chat("", finish="content_filter")],
        "blocked": [failing("content management policy")],
        "overflow": [failing("maximum context length")],
        "cut-off": [chat(says("a"), finish="length")],
        "outage": [Reply({}, status=503)],
    }
    server.respond = lambda body: replies[material(body)["goal"]].pop(0)
    listed = [{"id": name, "input": "a", "user_goal": name} for name in replies]
    del listed[2]["input"]
    space.configure(providers=server.provider(retries=0), user=USER).suite(listed)
    assert space.run().code == 2
    assert not any(replies.values())
    trials = {trial.scenario: trial for trial in space.stored().trials()}
    assert trials.pop("second-try").status == "completed"
    for trial in trials.values():
        assert trial.status == "errored"
        assert trial.error.startswith("the simulated user")
    assert "done before it had said anything" in trials["silent"].error
    assert "Raw reply: Sure!" in trials["unreadable"].error
    assert trials["unreadable"].user_tokens == 30


def test_a_missing_user_or_key_stops_a_run_before_it_starts_and_a_lost_key_stops_it_after(
    space, server, monkeypatch
):
    providers = server.provider(api_key_env="USER_KEY")
    space.configure(providers=providers).suite([{"id": "g", "user_goal": "x"}, *scenarios(1)])
    space.run().assert_fails("suite.toml, line", "'g' has a user_goal", "Add [user]")
    space.configure(providers=providers, user=USER)
    space.run().assert_fails("USER_KEY is not set")
    own_code = {"api": "python", "entry": "agent.py:answer", "api_key_env": "USER_KEY"}
    space.configure(providers={"p": own_code}, user=USER).run().assert_fails("USER_KEY is not set")
    space.configure(providers=providers, user=USER)
    assert not list(space.root.glob("runs/2*"))
    without_goals = space.run("--only", "s0")
    assert without_goals.json["spend"]["user"] == {"tokens": 0, "cost": 0.0}
    assert "simulated" not in without_goals.err
    monkeypatch.setenv("USER_KEY", "sk-a-key-that-is-long-enough")
    server.script(Reply({"error": {"message": "bad key"}}, status=401))
    space.run().assert_fails("The run stopped: the simulated user failed", "workbench resume")


def test_the_users_time_is_taken_off_the_agents_clock(space):
    class SlowModel:
        async def next_message(self, situation, calls):
            before = deadline.used
            await asyncio.sleep(0.05)
            self.took = deadline.used - before
            return "hello"

        def cost(self, calls):
            return 0.0

    model = SlowModel()
    suite = load_suite(space.suite(scenarios(1)).root / "suites/s")
    user = SimulatedUser(model, suite, Scenario(id="g", user_goal="x", max_turns=1))
    deadline = Deadline(1)
    excused = []
    deadline.excuse = excused.append
    asyncio.run(user.next_turn(Conversation("g", 0, {}, {}, deadline)))
    assert sum(excused) >= model.took > 0


@pytest.mark.parametrize("api", ["openai-responses", "anthropic"])
def test_any_api_can_play_the_user(space, server, api):
    server.script(WIRES[api](says("hello")), WIRES[api](says("", done=True)))
    space.configure(providers=server.provider(api), user=USER).suite([{"id": "g", "user_goal": "x"}])
    assert space.run().json["spend"]["user"]["tokens"] == 30
    assert spoken(space.stored().trace("g", 0).messages) == ["hello"]


def test_a_reply_is_one_clear_turn_or_unreadable():
    situation = Situation(goal="x", context=None, seen=[], has_spoken=True)
    assert read_turn(f"<think>{says('', done=True)}</think> Here: {says('yes')}", situation) == "yes"
    assert read_turn('{"done": true}', situation) is None
    for reply in ("", says(" "), says(7), says("a", done="no"), '{"message": "a"}', says("a") + says("b")):
        with pytest.raises(UnreadableReply):
            read_turn(reply, situation)


@pytest.mark.parametrize(
    ("history", "words"),
    [
        ([{"role": "bot", "content": "x"}], "message 1 has the role 'bot'"),
        (HISTORY[:3], "the call to lookup has no result"),
        ([*HISTORY[:3], HISTORY[4], HISTORY[3]], "the call to lookup has no result"),
        (HISTORY[3:], "message 1 answers no tool call"),
        ([{"role": "assistant", "tool_calls": [{"name": "lookup", "arguments": {}}]}], "needs an id"),
    ],
)
def test_a_history_that_no_host_would_take_is_an_error_before_any_call(space, server, history, words):
    space.configure(agent=MODEL_AGENT, providers=server.provider())
    space.suite([{"id": "h", "input": "a", "history": history}])
    space.run().assert_fails("suite.toml, line", "history of 'h'", words)
    assert not server.requests


SENT_CALL = {
    "openai-chat": CALL,
    "openai-responses": {"type": "function_call", "call_id": "h1", **CALL["function"]},
    "anthropic": {"type": "tool_use", "id": "h1", "name": "lookup", "input": {"order": 7}},
}


@pytest.mark.parametrize("api", WIRES)
def test_a_model_agent_gets_the_history_and_answers_for_none_of_it(space, server, api):
    def respond(body):
        if "too long" in json.dumps(body):
            return Reply({"error": {"message": "maximum context length"}}, status=400)
        return WIRES[api]("ok")

    server.respond = respond
    expected = {"forbidden_tools": ["lookup"], "not_contains": ["earlier answer"]}
    listed = [
        {"id": name, "input": name, "history": HISTORY, "expected": expected} for name in ("h", "too long")
    ]
    space.configure(agent=MODEL_AGENT, providers=server.provider(api)).suite(listed).run()
    assert space.grade("h").outcome == "passed"
    assert space.grade("too long").outcome == "errored"
    sent = json.dumps(server.requests[0])
    in_order = [
        "earlier question",
        "hidden preamble",
        json.dumps(SENT_CALL[api]),
        "hidden result",
        "earlier answer",
    ]
    assert sorted(in_order, key=sent.index) == in_order
