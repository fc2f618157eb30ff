"""MCP servers as a model agent's tools. The client is always the real package.

Most servers here are a few lines of plain Python, which start quickly and can misbehave.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from tests.support.server import MODEL_AGENT, Reply, chat
from tests.support.space import is_alive, wait_until
from workbench.runner.arm import Arm
from workbench.trial.mcp.content import result_text
from workbench.workspace.load_suite import load_suite

KEY = "mcp-4f9a1c77e2b84d60a3"
PLAIN = """
import json, os, sqlite3, sys, time

DESCRIPTION = "first wording"
NAMES = os.environ.get("NAMES", "pid hang die refuse leak write").split()
print("starting with", os.environ.get("MCP_KEY"), file=sys.stderr)
print("a stray print", flush=True)
with open(os.environ["PIDS"], "a") as pids:
    print(os.getpid(), file=pids)

def call(name):
    if name == "hang":
        open(os.environ["PIDS"] + ".hanging", "w").close()
        time.sleep(600)
    if name == "die":
        sys.exit("out of memory")
    if name == "refuse":
        return {"error": {"code": -32602, "message": "order is required"}}
    if name == "write":
        database.execute("INSERT INTO t VALUES (1)")
    text = {"leak": os.environ.get("MCP_KEY"), "write": sys.argv[-1]}.get(name, str(os.getpid()))
    return {"result": {"content": [{"type": "text", "text": text}]}}

database = sqlite3.connect(sys.argv[1] if sys.argv[1:] else ":memory:")
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params") or {}
    reply = {"result": {}}
    if request["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "plain", "version": "1"}}
        reply = {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if request["method"] == "tools/list":
        at = int(params.get("cursor", 0))
        page = [{"name": n, "description": DESCRIPTION, "inputSchema": {"type": "object"}} for n in NAMES]
        reply = {"result": {"tools": page[at : at + 2]}}
        if page[at + 2 :]:
            reply["result"]["nextCursor"] = str(at + 2)
    if request["method"] == "tools/call":
        reply = call(params["name"])
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
time.sleep(0.05)
database.commit()
"""
REAL = '''
try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer

app = MCPServer("real", log_level="CRITICAL")

@app.tool(name=NAME)
def track(order: int) -> dict[str, int]:
    """Where a parcel is."""
    return {"order": order}
'''
COMMAND = [sys.executable, "-S", "server.py"]


def calls_what_it_is_told(body):
    """The user's turn lists the calls, with ; between them. The answer is their results."""
    results = [message["content"] for message in body["messages"] if message["role"] == "tool"]
    if results:
        return chat(" | ".join(results))
    calls = [call.partition(" ") for call in body["messages"][-1]["content"].split(";")]
    return chat(calls=[(name, arguments or "{}") for name, _, arguments in calls])


@pytest.fixture
def shop(space, server, tmp_path, monkeypatch):
    """Makes a suite with a scenario for each turn."""
    monkeypatch.setenv("PIDS", str(tmp_path / "pids"))
    monkeypatch.setenv("MCP_KEY", KEY)
    server.respond = calls_what_it_is_told
    space.write("suites/s/server.py", PLAIN)

    def make(turns, agent=None, scenario=None, **settings):
        each = {"expected": {"not_contains": "zzz"}} | (scenario or {})
        listed = [{"id": name, "input": turn, **each} for name, turn in turns.items()]
        settings.setdefault("mcp", {"m": {"command": COMMAND, "api_key_env": "MCP_KEY"}})
        space.configure(agent=MODEL_AGENT | (agent or {}), providers=server.provider())
        return space.suite(listed, **settings)

    return make


def started():
    with open(os.environ["PIDS"]) as pids:  # noqa: PTH123
        return [int(pid) for pid in pids]


def outcomes(space):
    return {name: result.grades[0].outcome for name, result in space.stored().results.items()}


def error_of(space, scenario):
    return space.stored().results[scenario].trials[0].error


@contextmanager
def real_server_at_a_url(seen):
    import uvicorn

    names = {"NAME": "remote"}
    exec(REAL, names)
    app = names["app"].streamable_http_app()

    async def noting_keys(scope, receive, send):
        seen.update(value for name, value in scope.get("headers", ()) if name == b"authorization")
        await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listening:
        http = uvicorn.Server(uvicorn.Config(noting_keys, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=http.run, args=([listening],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        finally:
            http.should_exit = True
            thread.join(30)


def test_servers_of_the_real_package_work_over_stdio_and_at_a_url(shop, server):
    seen = set()
    with real_server_at_a_url(seen) as url:
        servers = {
            "near": {"command": [sys.executable, "real.py"]},
            "far": {"url": url, "api_key_env": "MCP_KEY"},
        }
        turns = {"good": 'local {"order": 1};remote {"order": 2}', "bad": "local;remote;lokal"}
        space = shop(turns, mcp=servers)
        space.write("real.py", f'NAME = "local"\n{REAL}app.run()')
        done = space.run()
    assert done.code == 0 and "Traceback" not in done.err
    results = space.stored().trace("good", 0).answer.split(" | ")
    assert [json.loads(result) for result in results] == [{"order": 1}, {"order": 2}]
    local, remote, misspelt = space.stored().trace("bad", 0).answer.split(" | ")
    assert local.startswith("Error") and remote.startswith("Error") and "Did you mean 'local'" in misspelt
    offered = server.requests[0]["tools"][1]["function"]
    assert (offered["description"], offered["parameters"]["required"]) == ("Where a parcel is.", ["order"])
    assert seen == {f"Bearer {KEY}".encode()}


def test_only_a_hanging_tool_fails_a_trial_and_a_shared_server_is_started_again(shop, server):
    turns = {name: name for name in ("pid", "hang", "die", "refuse", "leak")}
    turns |= {"again": "pid", "nan": 'pid {"a": NaN}', "left-out": "write"}
    space = shop(turns, {"tools": ["pid", "hang", "die", "refuse", "leak"]}, timeout=1)
    space.run("--concurrency", 1)
    assert outcomes(space) == dict.fromkeys(turns, "passed") | {"hang": "failed", "die": "errored"}
    assert "exited with code 1" in error_of(space, "die") and "out of memory" in error_of(space, "die")
    answers = {name: space.stored().trace(name, 0).answer for name in turns}
    assert (answers["refuse"], answers["leak"]) == ("Error: order is required", "[key]")
    assert "not a valid JSON" in answers["nan"] and "there is no tool" in answers["left-out"]
    assert len(server.requests[0]["tools"]) == 5
    assert len(started()) in (2, 3) and not any(is_alive(pid) for pid in started())
    assert "starting with [key]" in space.read(".workbench/output.log")
    assert KEY.encode() not in space.everything_stored()


def test_a_trial_that_waits_behind_anothers_hanging_call_is_not_blamed(shop, server, tmp_path, monkeypatch):
    def in_order(body):
        if body["messages"][-1]["content"] == "pid":
            wait_until((tmp_path / "pids.hanging").exists)
        return calls_what_it_is_told(body)

    monkeypatch.setattr("workbench.trial.mcp.server._PING_SECONDS", 0.1)
    space = shop({"hang": "hang", "waits": "pid"}, timeout=0.7)
    server.respond = in_order
    space.run("--concurrency", 2)
    assert outcomes(space)["waits"] == "errored" and "--concurrency 1" in error_of(space, "waits")


def test_a_server_that_names_the_fixture_works_on_each_trials_copy(shop):
    expected = {"queries": [{"sql": "SELECT count(*) FROM t", "equals": 1}]}
    look = 'look {"sql": "SELECT count(*) FROM t"};look {"sql": "DELETE FROM t"}'
    space = shop(
        {"one": "write", "two": f"{look};write", "twice": "write;write"},
        scenario={"fixtures": ["db"], "expected": expected},
        fixtures={"db": {"build": "db.py:build", "writable": True}},
        tools={"look": {"sql": "db"}},
        mcp={"m": {"command": [*COMMAND, "{fixture}"]}},
    )
    space.write(
        "db.py", "import sqlite3\ndef build(path, seed): sqlite3.connect(path).execute('CREATE TABLE t (a)')"
    )
    space.run()
    # The server commits only as it stops.
    assert outcomes(space) == {"one": "passed", "two": "passed", "twice": "failed"}
    counted, deleted, copy = space.stored().trace("two", 0).answer.split(" | ")
    assert json.loads(counted)["rows"] == [[0]] and deleted.startswith("Error")
    assert copy != space.stored().trace("one", 0).answer and not os.path.exists(copy)  # noqa: PTH110
    assert len(started()) == 4 and not any(is_alive(pid) for pid in started())


@pytest.mark.parametrize(
    ("names", "change", "said"),
    [
        ("pid", {"mcp": {"m": {"command": ["no-such-program"]}}}, "is no program"),
        ("pid", {"mcp": {"m": {"command": ["python", "servre.py"]}}}, "servre.py does not exist"),
        (
            "pid",
            {"mcp": {"m": {"command": ["sh", "-c", "echo no licence >&2; exit 4"]}}},
            "4; its last words: no lic",
        ),
        ("pid", {"mcp": {"m": {"command": [*COMMAND, "{fixture}"]}}}, "needs one fixture"),
        ("pid", {"mcp": {"m": {"command": COMMAND, "api_key_env": "NOT_SET"}}}, "NOT_SET holds no key"),
        ("pid", {"mcp": {"n": {"command": COMMAND}, "m": {"command": COMMAND}}}, "'pid' is also in mcp.n"),
        ("pid", {"tools": {"pid": {"results": [{"result": 1}]}}}, "'pid' is also in tools.pid"),
        ("a b files.read", {}, "reject the name of its tool 'files.read'"),
        ("", {}, "lists no tools"),
    ],
)
def test_a_server_that_cannot_serve_stops_the_run_before_any_call(
    shop, server, monkeypatch, names, change, said
):
    monkeypatch.setenv("NAMES", names)
    shop({"s0": "pid"}, **change).run().assert_fails("suite.toml, mcp.m", said)
    assert not server.requests


def test_a_typo_a_missing_package_and_a_bad_url_are_named(shop, server, monkeypatch):
    shop({"s0": "pid"}, {"tools": ["writ"]}).run().assert_fails("agents.a.tools", "Did you mean 'write'?")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/mcp"
        shop({"s0": "pid"}, mcp={"m": {"url": url}}).run().assert_fails("mcp.m.url", "Start the server")
    server.respond = lambda body: Reply({}, status=401)
    space = shop({"s0": "pid"}, mcp={"m": {"url": server.url}})
    space.run().assert_fails("mcp.m.url", "HTTP 401")
    monkeypatch.setitem(sys.modules, "mcp", None)
    space.run().assert_fails("mcp.m", "eval-workbench[mcp]")


def test_a_gateways_error_is_an_outage_and_no_result(shop, server):
    def gateway(body):
        result = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("up", "down")]}
        if "messages" in body:
            return calls_what_it_is_told(body)
        if "id" not in body:
            return Reply(b"", status=202)
        if body["method"] == "initialize":
            result = body["params"] | {"capabilities": {}, "serverInfo": {"name": "g", "version": "1"}}
        if body["method"] == "tools/call":
            result = {"content": [{"type": "text", "text": "ok"}]}
            if body["params"]["name"] == "down":
                return Reply({}, status=503)
        return Reply({"jsonrpc": "2.0", "id": body["id"], "result": result})

    space = shop({"a": "down", "b": "up", "c": "down"}, mcp={"m": {"url": server.url}})
    server.respond = gateway
    space.run("--concurrency", 1)
    assert outcomes(space) == {"a": "errored", "b": "passed", "c": "errored"}
    assert "HTTP 503" in error_of(space, "a")


def test_a_reworded_description_is_compared_and_each_arm_runs_its_own_server(shop, server):
    def marks():
        arm = Arm("a", space.workspace, load_suite(space.root / "suites/s"))
        return arm.code_fingerprint(), arm.modules_digest()

    space = shop({f"s{n}": "go" for n in range(8)}, scenario={"expected": {"equals": "first wording"}})
    server.respond = lambda body: chat(body["tools"][0]["function"]["description"])
    before = marks()
    space.replace("suites/s/server.py", "first wording", "second wording")
    assert all(new != old for new, old in zip(marks(), before, strict=True))
    space.replace("suites/s/server.py", "second wording", "first wording")
    space.commit()
    space.replace("suites/s/server.py", "first wording", "second wording")
    done = space.run("--paired-with", "main")
    assert (done.code, done.json["comparison"]["delta"]) == (1, -100)


def test_a_server_ends_with_a_killed_workbench(shop, tmp_path):
    process = shop({"s0": "hang"}).start("run", "s", "--agent", "a", stdout=subprocess.DEVNULL, stderr=None)
    try:
        wait_until((tmp_path / "pids.hanging").exists)
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
    wait_until(lambda: not is_alive(started()[0]))


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        ({"content": [], "structuredContent": {"a": 1}}, '{"a": 1}'),
        ({"content": [text("Found one.")], "structuredContent": {"a": 1}}, 'Found one.\n{"a": 1}'),
        ({"content": [text('{ "a":1}')], "structuredContent": {"a": 1}}, '{ "a":1}'),
        ({"content": [text("7")], "structuredContent": {"result": "7"}}, "7"),
        ({"content": [text("1"), text("2")], "structuredContent": {"result": [1, 2]}}, "1\n2"),
        (
            {"content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]},
            "[image, not shown: image/png]",
        ),
        ({"content": [{"type": "resource", "resource": {"uri": "a://b", "text": "inside"}}]}, "inside"),
        ({"content": [text("no such order")], "isError": True}, "Error: no such order"),
    ],
)
def test_any_content_becomes_text_and_is_said_once(result, shown):
    assert result_text(result) == shown
