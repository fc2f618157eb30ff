import json
import os
import sys

import pytest

from tests.support.server import RESET, Reply, chunk
from tests.support.space import is_alive, scenarios, wait_until

COMMAND = {"kind": "command", "command": [sys.executable, "agent.py"]}


def outcomes(space):
    return {name: result.worst.outcome for name, result in space.stored().results.items()}


def test_an_agent_gets_one_request_a_turn_and_never_the_criteria(space):
    code = """
        import json
        async def answer(request):
            print("noise on standard output")
            open("seen", "a").write(json.dumps(request) + "\\n")
            return f"reply {len(request['messages'])}"
    """
    listed = [
        {
            "id": "s0",
            "input": ["one", "two"],
            "persona": "p",
            "fixtures": ["f"],
            "expected": {"not_contains": "HIDDEN"},
        }
    ]
    space.configure(code).suite(listed, personas={"p": "A student."}, fixtures={"f": {"path": "agent.py"}})
    assert space.process("run", "s", "--agent", "a", "--json").json["mean"] == 100
    first, second = map(json.loads, space.read("seen").splitlines())
    assert second == {
        "scenario": "s0",
        "trial": 0,
        "session": first["session"],
        "fixtures": {"f": str(space.root / "agent.py")},
        "messages": [
            {"role": "system", "content": "About the user: A student."},
            {"role": "user", "content": "one"},
            {"role": "assistant", "content": "reply 2"},
            {"role": "user", "content": "two"},
        ],
    }
    assert "noise" in space.read(".workbench/output.log")


@pytest.mark.parametrize(
    "code",
    [
        """
        import threading
        everyone = threading.Barrier(6)
        def answer(request):
            everyone.wait()
            return "ok"
        """,
        """
        import asyncio
        everyone = asyncio.Barrier(6)
        async def answer(request):
            await everyone.wait()
            return "ok"
        """,
    ],
    ids=["def", "async def"],
)
def test_trials_run_at_the_same_time(space, code):
    assert space.configure(code).suite(scenarios(6), timeout=20).run("--concurrency", 6).json["mean"] == 100


@pytest.mark.parametrize(
    ("kind", "fault", "said"),
    [
        ("def", "raise ValueError('boom')", "ValueError: boom (agent.py"),
        ("async def", "sys.exit(1)", "SystemExit"),
        ("def", "os._exit(7)", "ended with code"),
        ("def", "time.sleep(60)", "timed out"),
        ("async def", "time.sleep(60)", "timed out"),
        ("def", "return '  '", "empty"),
        ("def", "return {'messages': 5}", "must be a list"),
        ("def", "return {'messages': [5]}", "chat shape"),
    ],
)
def test_a_faulty_python_agent_fails_its_own_trial_and_leaves_no_process(space, kind, fault, said):
    code = f"""
        import asyncio, os, subprocess, sys, time
        {kind} answer(request):
            child = subprocess.Popen(["sleep", "60"])
            open("pids", "a").write(f"{{os.getpid()}} {{child.pid}} ")
            if request["scenario"] == "s1":
                {fault}
            {"time.sleep(0.1)" if kind == "def" else "await asyncio.sleep(0.1)"}
            return "ok"
    """
    space.configure(code).suite(scenarios(4), timeout=2).run("--concurrency", 3)
    assert outcomes(space) == {"s0": "passed", "s1": "failed", "s2": "passed", "s3": "passed"}
    assert said in space.grade("s1").reason
    wait_until(lambda: not any(map(is_alive, space.read("pids").split())))


def test_an_agent_that_cannot_be_imported_stops_before_the_run(space):
    space.configure("import nope").suite(scenarios(1)).run().assert_fails(
        "agent.py", "No module named 'nope'"
    )
    space.configure(agent=COMMAND | {"command": ["no-such-program"]}).run().assert_fails("no-such-program")
    assert not (space.root / "runs").exists()


def test_a_command_agent_answers_crashes_or_hangs_and_leaves_no_process(space):
    code = """
        import json, os, subprocess, sys, time
        name = json.load(sys.stdin)["scenario"]
        open("pids", "a").write(f"{os.getpid()} {subprocess.Popen(['sleep', '60']).pid} ")
        if name == "s1":
            usage = {"prompt_tokens": 3, "completion_tokens": 4}
            print(json.dumps({"messages": [{"role": "assistant", "content": "ok"}], "usage": usage}))
        elif name == "s2":
            sys.exit("it broke")
        elif name == "s3":
            time.sleep(60)
        else:
            print("ok")
    """
    space.configure(code, COMMAND).suite(scenarios(4), timeout=2).run()
    assert outcomes(space) == {"s0": "passed", "s1": "passed", "s2": "failed", "s3": "failed"}
    assert "code 1: it broke" in space.grade("s2").reason
    assert space.stored().results["s1"].trials[0].output_tokens == 4
    wait_until(lambda: not any(map(is_alive, space.read("pids").split())))


MESSAGES = {"messages": [{"role": "assistant", "content": "ok"}]}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply(b"ok"), "passed"),
        (Reply(MESSAGES), "passed"),
        (Reply(events=["o", {"delta": "k"}, "[DONE]"]), "passed"),
        (Reply(events=[chunk(content="ok"), chunk("stop")]), "passed"),
        (Reply(events=[{"delta": "o"}, MESSAGES]), "passed"),
        (Reply(events=[{"delta": "ok"}]), "failed"),
        (Reply(events=[{"delta": "ok"}, RESET]), "failed"),
        (Reply(events=[{"delta": "ok"}, {"error": "x"}, "[DONE]"]), "failed"),
        (Reply(events=[3.0]), "failed"),
        (Reply(b"oops", 500), "failed"),
        (Reply(b"", 503, {"retry-after": "0"}), "errored"),
        (Reply(b"", 404), "errored"),
    ],
)
def test_an_http_agents_own_fault_fails_and_one_around_it_errors(space, server, reply, outcome):
    server.script(reply)
    space.configure(agent={"kind": "http", "url": server.url}).suite(scenarios(1), timeout=2).run()
    assert space.grade().outcome == outcome
    assert server.requests[0]["messages"] == [{"role": "user", "content": "question 0"}]


def test_a_key_that_the_agent_prints_or_returns_is_never_stored(space, server, monkeypatch):
    monkeypatch.setenv("KEY", "sk-0123456789")
    code = """
        import os
        def answer(request):
            print(os.environ["KEY"])
            if request["scenario"] == "s1":
                raise ValueError(os.environ["KEY"])
            return os.environ["KEY"]
    """
    done = space.configure(code, providers=server.provider(api_key_env="KEY")).suite(scenarios(2)).run()
    assert b"sk-0123456789" not in space.everything_stored() + done.text.encode()
    assert space.stored().trace("s0", 0).answer == "[key]"


def test_a_lone_surrogate_and_a_line_separator_still_save(space):
    space.configure(r"def answer(r): return 'a\ud83d\u2028b'").suite(scenarios(1)).run()
    assert space.stored().trace("s0", 0).answer == "a\ufffd\u2028b"


@pytest.mark.parametrize(
    ("system", "prompts"),
    [
        ("[]", ["ours"]),
        ("[{'role': 'system', 'content': 'its own'}]", ["its own", "ours"]),
        ("request['messages'][:1]", ["ours"]),
    ],
)
def test_a_returned_history_is_not_counted_twice(space, system, prompts):
    code = f"""
        def answer(request):
            history = [message for message in request["messages"] if message["role"] != "system"]
            return dict(messages=[*{system}, *history, dict(role="assistant", content="ok")])
    """
    space.configure(code, {"system_prompt": "ours"}).suite([{"id": "s0", "input": ["one", "two"]}]).run()
    said = [message.content for message in space.stored().trace("s0", 0).messages]
    assert said == [*prompts, "one", "ok", "two", "ok"]


def test_a_crash_that_does_not_recur_is_reported(space):
    code = """
        import os, threading
        together = threading.Barrier(3)
        def answer(request):
            if not os.path.exists("crashed"):
                together.wait()
                open("crashed", "w")
                os._exit(1)
            return "ok"
    """
    assert "did not recur is not in the score" in space.configure(code).suite(scenarios(3)).run().err


def test_a_key_is_blanked_before_a_message_is_clipped(space, server, monkeypatch):
    monkeypatch.setenv("KEY", "sk-" + "secret" * 9)
    server.script(Reply(("x" * 170 + "sk-" + "secret" * 9).encode(), 500))
    space.configure(agent={"kind": "http", "url": server.url, "api_key_env": "KEY"}).suite(scenarios(1)).run()
    assert b"secret" not in space.everything_stored() and "[key]" in space.grade().reason


def test_a_command_agents_json_reply_is_read_after_a_log_line(space):
    space.configure(f"print('loading')\nprint({json.dumps(MESSAGES)!r})", COMMAND).suite(scenarios(1)).run()
    assert space.grade().outcome == "passed"


def test_common_slips_in_a_reply_are_named(space):
    space.suite(scenarios(1, tools=["t"]))
    space.configure(
        "def answer(r): return dict(messages=[dict(role='assistant', content=[dict(type='tool_use')])])"
    ).run()
    assert "OpenAI's shape" in space.grade().reason
    space.configure(agent=COMMAND | {"command": [sys.executable, "agnet.py"]}).run().assert_fails(
        "agnet.py does not exist"
    )


@pytest.mark.parametrize("agent", [None, {"kind": "command", "command": [sys.executable, "agent.py"]}])
def test_user_code_gets_none_of_a_git_hooks_variables_even_with_no_git(space, monkeypatch, agent):
    code = """
        import os
        def answer(request):
            return " ".join(sorted(name for name, value in os.environ.items() if value == "0"))
        print(answer(None))
    """
    names = set(space.git("rev-parse", "--local-env-vars").split())
    for name, value in list(os.environ.items()):
        if value == "0":
            monkeypatch.delenv(name)
    for name in names:
        monkeypatch.setenv(name, "0")
    monkeypatch.setenv("PATH", str(space.root))
    space.configure(code, agent).suite(scenarios(1)).run()
    assert space.stored().trace("s0", 0).answer == "GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS"
