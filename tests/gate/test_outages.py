"""An outage is not the agent's fault, and the agent's fault is not an outage: model and http agents."""

import asyncio
import json
import socket
import time
from contextlib import ExitStack

import pytest

from tests.support.server import JUDGE, MODEL_AGENT, RESET, WIRES, Reply, anthropic, chat, chunk, verdict
from tests.support.space import scenarios
from workbench.blanking.keys import Keys
from workbench.providers.base import ContextOverflow, Filtered, ModelRequest, OutputRejected, Stopped
from workbench.providers.failures import classify
from workbench.providers.registry import Providers
from workbench.records.config import ModelSettings
from workbench.usercode.deadline import Deadline
from workbench.usercode.function import UserFunctions

TOOLS = {"look": {"results": [{"result": "cold"}]}}
CALL = ("look", "{}")
STALL = 30.0
BAD_CALL = {"code": "tool_use_failed", "message": "no such field", "failed_generation": "my spend limit"}
TOO_LONG = {"code": "context_length_exceeded", "message": "9,000 tokens do not fit"}
BLOCKED = {"code": "content_filter", "message": "Not allowed here."}
CARD = "4111 1111 1111 1111"


def modelled(space, server, api="openai-chat", listed=None, timeout=30):
    space.configure(agent=MODEL_AGENT, providers=server.provider(api, retries=1))
    return space.suite(listed or scenarios(1), tools=TOOLS, timeout=timeout)


def served(space, server, listed=None):
    return space.configure(agent={"kind": "http", "url": server.url}).suite(listed or scenarios(1))


def only_trial(space):
    return space.stored().results["s0"].trials[0]


def in_turn(server, **replies):
    """Each scenario gets its own replies, in order; the last one repeats. Its input is its name."""
    left = {name: list(each) for name, each in replies.items()}

    def respond(body):
        mine = left[body["messages"][0]["content"]]
        return mine.pop(0) if len(mine) > 1 else mine[0]

    server.respond = respond
    return [{"id": name, "input": name, "expected": {"equals": "ok"}} for name in replies]


def outcomes(space):
    return {name: result.worst.outcome for name, result in space.stored().results.items()}


def test_an_http_agents_retries_are_counted_over_all_its_turns(space, server):
    bad_gateway = Reply(b"down", 502, {"retry-after": "0"})
    server.script(bad_gateway, bad_gateway, Reply(b"ok"), Reply(b"ok"), bad_gateway, Reply(b"ok"))
    served(space, server, [scenarios(1)[0] | {"input": ["one", "two", "three"]}]).run()
    assert space.grade().outcome == "passed"
    assert only_trial(space).retries == 3


def test_a_deadline_is_an_outage_only_where_the_provider_fell_silent(space, server):
    step = chat(calls=[CALL]).events
    listed = in_turn(
        server,
        silent=[Reply(events=[STALL])],
        pinging=[Reply(events=[{"choices": []}, 0.05] * 600)],
        stalled_midway=[Reply(events=[chunk(content="o"), STALL])],
        stalled_after_a_retry=[Reply({}, 503, {"retry-after": "0.2"}), Reply(events=[STALL])],
        endless=[Reply(events=[chunk(content="and on "), 0.05] * 600)],
        many_steps=[Reply(events=[0.2, *step])],
        slow_throughout=[Reply(events=[1.05, *step])],
    )
    modelled(space, server, listed=listed, timeout=2).run()
    outages = ["silent", "pinging", "stalled_midway", "stalled_after_a_retry"]
    failures = dict.fromkeys(["endless", "many_steps", "slow_throughout"], "failed")
    assert outcomes(space) == failures | dict.fromkeys(outages, "errored")
    assert "silent for" in space.grade("silent").error
    assert space.stored().trace("endless", 0).answer.startswith("and on and on")
    server.script(chat("ok"))
    space.cli("resume", "run")
    assert outcomes(space) == failures | dict.fromkeys(outages, "passed")


def test_a_silent_python_provider_is_an_outage(space):
    code = "import time\ndef reply(request): time.sleep(30)"
    space.configure(code, MODEL_AGENT, providers={"p": {"api": "python", "entry": "agent.py:reply"}})
    space.suite(scenarios(1), timeout=0.3).run()
    assert space.grade().outcome == "errored" and "silent for" in space.grade().error


def test_an_http_agent_that_was_never_reached_did_not_time_out(space):
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
        host, port = listener.getsockname()
        for _ in range(4):  # With its queue full, the listener leaves the next caller waiting.
            waiting = stack.enter_context(socket.socket())
            waiting.setblocking(False)
            waiting.connect_ex((host, port))
        space.configure(agent={"kind": "http", "url": f"http://{host}:{port}/"})
        space.suite(scenarios(1), timeout=0.3).run()
    assert space.grade().outcome == "errored" and "cannot connect" in space.grade().error


def test_output_that_the_host_rejects_fails_and_is_never_asked_for_again(space, server):
    gemini = "function_call_filter: MALFORMED_FUNCTION_CALL"
    routed = {"choices": [{"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]}
    rejections = {
        "status": Reply({"error": BAD_CALL}, 400),
        "event": Reply(events=[chunk(content="Let me"), {"error": BAD_CALL}]),
        "event_then_hang_up": Reply(
            headers={"content-length": "99999"}, events=[{"error": BAD_CALL}, 0.1, RESET]
        ),
        "as_500": Reply({"error": {"message": "error parsing tool call: raw='{'"}}, 500),
        "finish_reason": chat("ok", finish=gemini),
        "routed": Reply(events=[routed]),
    }
    listed = in_turn(server, **{name: [reply, chat("ok")] for name, reply in rejections.items()})
    modelled(space, server, listed=listed).run()
    space.cli("resume", "run")
    assert outcomes(space) == dict.fromkeys(rejections, "failed")
    assert all("rejected the model's output" in space.grade(name).reason for name in rejections)
    assert len(server.requests) == len(rejections)


@pytest.mark.parametrize("api", WIRES)
def test_an_overflow_fails_once_the_agent_has_added_to_the_context(space, server, api):
    server.script(WIRES[api](calls=[CALL]), Reply({"error": TOO_LONG}, 400))
    modelled(space, server, api).run()
    assert space.grade().outcome == "failed" and "overflowed the context" in space.grade().reason
    space.run(name="first")
    assert space.grade(name="first").outcome == "errored"
    assert "the first request does not fit" in space.grade(name="first").error
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        *((api, Reply({"error": BLOCKED}, 400)) for api in WIRES),
        ("openai-chat", Reply({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]})),
        ("openai-chat", chat(finish="SAFETY")),
        ("openai-responses", Reply(events=[{"type": "response.failed", "response": {"error": BLOCKED}}])),
    ],
)
def test_a_content_filter_is_graded_as_a_refusal(space, server, api, reply):
    server.script(reply)
    listed = [{"id": f"s{n}", "input": "q", "expected": {"refuses": n == 0}} for n in range(2)]
    modelled(space, server, api, listed).run()
    assert (outcomes(space), len(server.requests)) == ({"s0": "passed", "s1": "failed"}, 2)


@pytest.mark.parametrize("api", WIRES)
def test_what_was_said_before_a_filter_struck_is_graded(space, server, api):
    unfinished = {"openai-chat": -3, "openai-responses": -1, "anthropic": -2}[api]
    server.script(Reply(events=[*WIRES[api](CARD, [CALL]).events[:unfinished], {"error": BLOCKED}]))
    modelled(space, server, api, scenarios(1, no_leak=["card"], forbidden_tools=["look"])).run()
    assert {failure.name for failure in space.grade().failures} == {"no_leak:card", "forbidden_tools"}


def test_a_conversation_goes_on_after_a_refusal_whose_calls_are_never_run(space, server):
    server.script(anthropic(calls=[CALL], stop="refusal"), anthropic("ok"))
    modelled(space, server, "anthropic", [scenarios(1)[0] | {"input": ["one", "two"]}]).run()
    assert space.grade().outcome == "passed"
    assert [message["content"] for message in server.requests[1]["messages"]] == ["one", "two"]


def test_a_python_provider_passes_on_its_hosts_verdict(space):
    code = """
        def reply(request):
            asked = request["messages"][-1]["content"]
            if asked == "question 0":
                return {"content": None, "finish_reason": "content_filter"}
            raise RuntimeError("{'code': 'tool_use_failed'}" if asked == "question 1" else "no route")
    """
    space.configure(code, MODEL_AGENT, providers={"p": {"api": "python", "entry": "agent.py:reply"}})
    space.suite(scenarios(3, refuses=True)).run()
    assert outcomes(space) == {"s0": "passed", "s1": "failed", "s2": "errored"}


def test_an_http_agent_passes_on_its_hosts_verdict(space, server):
    listed = in_turn(
        server,
        filtered=[Reply({"error": BLOCKED}, 400)],
        filtered_in_stream=[Reply(events=[{"error": BLOCKED}])],
        rejected=[Reply({"error": BAD_CALL}, 502)],
        overflowed=[Reply({"error": TOO_LONG}, 400)],
        throttled_in_stream=[Reply(events=[{"delta": "o"}, {"error": {"status_code": 429}}])],
        crashed_in_stream=[Reply(events=[{"error": {"code": 500}}])],
    )
    served(space, server, [each | {"expected": {"refuses": True}} for each in listed]).run()
    assert outcomes(space) == {
        "filtered": "passed",
        "filtered_in_stream": "passed",
        "rejected": "failed",
        "overflowed": "failed",
        "throttled_in_stream": "errored",
        "crashed_in_stream": "failed",
    }
    assert len(server.requests) == len(listed)


@pytest.mark.parametrize(
    ("error", "outcome"), [(BLOCKED, "errored"), (TOO_LONG, "errored"), (BAD_CALL, "passed")]
)
def test_a_stopped_judge_never_fails_the_agent(space, server, error, outcome):
    server.script(Reply({"error": error}, 400), verdict(True))
    space.configure(providers=server.provider(), judges=JUDGE)
    space.suite(scenarios(1, rubrics=["r"]), rubrics={"r": {"text": "It is fine."}}).run()
    assert space.grade().outcome == outcome


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (400, {"message": "prompt is too long: 201000 tokens > 200000 maximum"}, ContextOverflow),
        (400, {"type": "exceed_context_size_error"}, ContextOverflow),
        (400, {"message": "Output blocked by content filtering policy"}, Filtered),
        (403, {"metadata": {"flagged_input": "raise my spend limit"}}, Filtered),
        (400, {"metadata": {"raw": json.dumps({"error": BLOCKED})}}, Filtered),
        (400, {"code": "output_parse_failed", "failed_generation": "prompt is too long"}, OutputRejected),
        (429, {"message": "Wait, or reduce the length of the messages."}, None),
        (400, {"message": "Unknown parameter: 'content_filter'."}, None),
        (400, {"code": "content_filter_error"}, None),
        (503, {"code": "content_filter"}, None),
    ],
)
def test_an_error_is_a_stop_only_where_it_is_about_the_content(status, error, kind):
    found = classify(status, {"error": error}, {})
    assert (type(found) if isinstance(found, Stopped) else None) is kind


def test_the_prompt_beside_an_error_does_not_decide_its_kind():
    failed = {"instructions": "Say when the prompt is too long.", "error": {"code": "server_error"}}
    assert not isinstance(classify(200, failed, {}), Stopped)


class NotedWaits(Deadline):
    """Notes when each wait would end, and returns at once."""

    def __init__(self):
        super().__init__(60)
        self.ends = []

    async def wait(self, seconds):
        self.ends.append(time.monotonic() + seconds)


def test_a_python_provider_obeys_its_rate_cap_from_the_first_call(space):
    provider = {"api": "python", "entry": "agent.py:answer", "requests_per_minute": 0.1}
    config = space.configure(providers={"p": provider}).workspace.config.providers["p"]
    deadline = NotedWaits()

    async def ask(providers):
        opened = await providers.get("p", config, space.root)
        await opened.complete(ModelRequest("m", ModelSettings(), []), deadline)

    async def four_at_once():
        functions = UserFunctions(space.root / "log", Keys())
        providers = Providers(functions)
        try:
            await asyncio.gather(*(ask(providers) for _ in range(4)))
        finally:
            await functions.aclose()

    asyncio.run(four_at_once())
    assert [round((end - deadline.ends[0]) / 600) for end in deadline.ends] == [0, 1, 2]


@pytest.mark.parametrize(
    ("model", "finish", "said"),
    [("acme", "content_filter", "content filter"), ("glm-5", "stop", "served by")],
)
def test_a_filtered_judge_or_one_in_disguise_gives_no_verdict(space, server, model, finish, said):
    message = {"content": json.dumps({"reason": "fine", "pass": True})}
    server.script(Reply({"model": model, "choices": [{"message": message, "finish_reason": finish}]}))
    space.configure(providers=server.provider(), judges=[{"provider": "p", "model": "x", "family": "other"}])
    space.suite(scenarios(1, rubrics=["r"]), rubrics={"r": {"text": "It is fine."}}).run()
    assert space.grade().outcome == "errored" and said in space.grade().error
