import asyncio
import json
import signal
from pathlib import Path

import pytest

from tests.state.helpers import change_by, run_sql, tree
from tests.support.space import is_alive, scenarios, wait_until
from workbench.errors import WorkbenchError
from workbench.grading.resources import open_resources
from workbench.records.manifest import FixtureState
from workbench.records.state import FixtureChange
from workbench.runner.arm import Arm, ArmPlan
from workbench.runner.shipment import pack
from workbench.state.mismatches import mismatches
from workbench.state.original import read_original
from workbench.state.own import OwnFixtures
from workbench.workspace.fixtures import ReadyFixture
from workbench.workspace.load_suite import load_suite

SHOP = (
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, status, updated_at); INSERT INTO orders VALUES (1, '', 0)"
)
SERVICE = """
    import json, os, subprocess, time
    from pathlib import Path

    ACCOUNTS = {}

    def log(line):
        with open("log", "a") as file:
            file.write(line + "\\n")

    def setup(scenario, trial):
        if scenario == "setup":
            raise OSError("no room")
        if scenario == "no-json":
            return {"name": scenario, "handle": object()}
        ACCOUNTS[scenario] = trial
        return {"name": scenario, "pid": subprocess.Popen(["sleep", "60"]).pid}

    def first(request):
        return {"name": "first " + request["scenario"]}

    async def snapshot(state):
        if state["name"] == "snapshot" and Path("snapshot.txt").exists():
            raise OSError("no answer")
        note = Path(state["name"] + ".txt")
        return {"trial": ACCOUNTS[state["name"]], "note": note.exists() and note.read_text()}

    def teardown(state):
        log(state["name"])
        if state["name"] == "teardown":
            raise OSError("it is stuck")

    def unrelated():
        return 1
"""
WRITES_A_NOTE = """
    from pathlib import Path

    def answer(request):
        Path("suites/s", request["fixtures"]["service"]["name"] + ".txt").write_text("hi")
        assert request["scenario"] != "crash"
        return "ok"
"""
HANGS = """
    import json, time
    from pathlib import Path

    def answer(request):
        Path("draft").write_text(json.dumps(request["fixtures"]))
        Path("draft").rename("given")
        time.sleep(60)
"""
FUNCTIONS = {step: f"service.py:{step}" for step in ("setup", "snapshot", "teardown")}


def using(names, *fixtures):
    return [{"id": name, "input": "hi", "fixtures": fixtures, "expected": {"equals": "ok"}} for name in names]


def shop_in(space):
    return run_sql(space.write("suites/s/shop.db", b""), SHOP)


def test_each_trial_writes_to_a_copy_of_its_own_which_is_stored_and_removed(space):
    space.configure("""
        import sqlite3

        def answer(request):
            with sqlite3.connect(request["fixtures"]["shop"]) as database:
                database.execute("UPDATE orders SET status = status || ?", [request["scenario"]])
            return request["fixtures"]["shop"]
    """)
    shop = shop_in(space)
    before = shop.read_bytes()
    listed = [each | {"fixtures": ["shop"]} for each in scenarios(4, contains=["shop.db"])]
    space.suite(listed, trials=2, fixtures={"shop": {"path": "shop.db", "writable": True, "cluster": False}})
    space.run()
    run = space.stored()
    assert [grade.outcome for grade in run.grades()] == ["passed"] * 8
    traces = [run.trace_of(trial) for result in run.results.values() for trial in result.trials.values()]
    for trace in traces:
        wanted = change_by(shop, f"UPDATE orders SET status = '{trace.scenario}'")
        assert mismatches(shop, wanted, trace.end_state["shop"]) == []
        assert not Path(trace.answer).parent.exists()
    assert len({trace.answer for trace in traces}) == 8
    assert shop.read_bytes() == before


def test_teardown_follows_every_setup_and_a_fault_in_any_step_is_not_the_agents(space):
    names = ["fine", "crash", "setup", "no-json", "snapshot", "teardown"]
    first = {"setup": "service.py:first", "teardown": "service.py:teardown"}
    space.configure(WRITES_A_NOTE).write("suites/s/service.py", SERVICE)
    space.suite(using(names, "first", "service"), fixtures={"first": first, "service": FUNCTIONS})
    space.run()
    assert [space.grade(name).outcome for name in names] == ["passed", "failed", *["errored"] * 4]
    for step in ("setup", "snapshot", "teardown"):
        assert f"the {step} of the fixture service failed: OSError" in space.grade(step).error
    assert "no JSON value" in space.grade("no-json").error
    owed = [f"first {name}" for name in names] + [name for name in names if name != "setup"]
    assert sorted(space.read("suites/s/log").splitlines()) == sorted(owed)
    run = space.stored()
    change = run.trace_of(run.results["fine"].trials[0]).end_state["service"]
    assert mismatches(None, FixtureChange(), change) == ['wrong: note is "hi", expected false']


def test_a_changed_setup_is_changed_data_and_its_neighbours_are_not(space):
    space.configure().write("suites/s/service.py", SERVICE)
    space.suite(using(["s0"], "first"), fixtures={"first": {"setup": "service.py:first"}})
    contents = []
    for name, old, new in [("a", "", ""), ("b", "return 1", "return 2"), ("c", '"first "', '"other "')]:
        space.replace("suites/s/service.py", old, new)
        space.run(name=name)
        contents.append(space.stored(name).manifest.fixtures["first"].content)
    assert contents[0] == contents[1] != contents[2]
    refused = space.cli("compare", "c", "--baseline", "a")
    assert refused.code == 2
    assert "first" in refused.text


def test_a_write_to_the_original_errors_even_a_lone_trial(space):
    space.configure("""
        def answer(request):
            open("suites/s/notes.txt", "a").write("more")
            return "ok"
    """).write("suites/s/notes.txt", "some")
    space.suite(using(["s0"], "f"), fixtures={"f": {"path": "notes.txt", "writable": True}}).run()
    assert space.grade().outcome == "errored"
    assert "written to" in space.grade().error


def test_a_setup_that_is_under_way_at_a_cancellation_is_still_torn_down(space):
    space.configure().write(
        "suites/s/slow.py",
        """
        import os, time

        def setup():
            open("begun", "w").close()
            while not os.path.exists("go"):
                time.sleep(0.01)
            return "made"

        def teardown(state):
            open(state, "w").close()
        """,
    )
    space.suite(
        using(["s0"], "f"), fixtures={"f": {"setup": "slow.py:setup", "teardown": "slow.py:teardown"}}
    )
    suite = load_suite(space.root / "suites/s")

    async def cancel_it():
        async with open_resources(space.workspace) as resources:
            fixtures = await resources.fixtures(suite, suite.scenarios.values())

            async def trial():
                async with OwnFixtures(suite, fixtures, resources.functions).open(["f"], "s0", 0):
                    pass

            task = asyncio.create_task(trial())
            await asyncio.to_thread(wait_until, (suite.folder / "begun").exists)
            task.cancel()
            await asyncio.sleep(0)
            (suite.folder / "go").touch()
            await asyncio.wait([task])
            return task.cancelled()

    assert asyncio.run(cancel_it())
    assert (suite.folder / "made").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_when_the_workbench_is_stopped_or_killed(space, ending):
    space.configure(HANGS).write("suites/s/service.py", SERVICE)
    shop_in(space)
    fixtures = {"shop": {"path": "shop.db", "writable": True}, "service": FUNCTIONS}
    space.suite(using(["s0"], "shop", "service"), fixtures=fixtures)
    process = space.start("run", "s", "--agent", "a")
    wait_until((space.root / "given").exists)
    given = json.loads(space.read("given"))
    assert Path(given["shop"]).exists()
    process.send_signal(ending)
    process.communicate(timeout=60)
    wait_until(lambda: (space.root / "suites/s/log").exists() and space.read("suites/s/log"))
    assert space.read("suites/s/log") == "s0\n"
    assert not Path(given["shop"]).parent.exists()
    wait_until(lambda: not is_alive(given["service"]["pid"]))


def test_a_fixture_that_cannot_work_is_named_before_any_trial(space):
    space.configure().write("suites/s/service.py", SERVICE + "    def two(host, port): pass\n")
    shop_in(space)
    copied = {"path": "shop.db", "writable": True}
    for fixture, said in [
        (
            copied | {"ignore": ["update_at"]},
            "f.ignore: 'update_at' names no column of shop.db. Did you mean",
        ),
        (copied | {"ignore": ["order.status"]}, "Did you mean 'orders.status'?"),
        (copied | {"ignore": ["orders"]}, "write 'orders.*'"),
        ({"setup": "nowhere.py:setup"}, "f.setup: "),
        (FUNCTIONS | {"teardown": "service.py:tear"}, "defines no function 'tear'"),
        ({"setup": "service.py:two"}, "its parameter 'port'"),
    ]:
        space.suite(using(["s0"], "f"), fixtures={"f": fixture}).run().assert_fails("suite.toml", said)
    assert not list(space.root.glob("runs/*/trials.jsonl"))


def test_a_worker_gets_the_very_fixture_that_end_states_are_differences_from(space, tmp_path):
    folder = space.write("suites/s/project/.hidden", "x").parent
    (folder / ".hidden").chmod(0o664)
    (folder / "empty").mkdir()
    (folder / "link").symlink_to(".hidden")
    space.configure().suite(using(["s0"], "f"), fixtures={"f": {"path": "project", "writable": True}})
    suite = load_suite(space.root / "suites/s")
    plan = ArmPlan(
        arm=Arm("a", space.workspace, suite),
        suite=suite,
        scenarios=list(suite.scenarios.values()),
        fixtures={"f": ReadyFixture(folder, FixtureState())},
        judge=None,
    )
    shipped = pack(plan).unpack(tmp_path / "worker").fixtures["f"].path
    assert tree(shipped) == tree(folder)
    assert read_original(shipped).digest == read_original(folder).digest


def test_tests_are_not_shipped_without_their_hidden_files(space):
    space.write("suites/s/project/a.py", "")
    space.write("suites/s/tests/.gitignore", "")
    space.write("suites/s/tests/.pytest_cache/.keep", "")
    (scenario,) = using(["s0"], "f")
    scenario["expected"] = {"command": ["ls", "{suite}/tests"]}
    space.configure().suite([scenario], fixtures={"f": {"path": "project", "writable": True}})
    suite = load_suite(space.root / "suites/s")
    arm = Arm("a", space.workspace, suite)
    plan = ArmPlan(arm=arm, suite=suite, scenarios=list(suite.scenarios.values()), fixtures={}, judge=None)
    assert pack(plan).scenarios == ["s0"]
    space.write("suites/s/tests/.cases", "")
    with pytest.raises(WorkbenchError, match=r"tests/\.cases is among a command's tests"):
        pack(plan)


def test_a_snapshot_that_forgets_to_return_is_no_unchanged_state(space):
    space.configure().write("suites/s/service.py", "def setup(): return 1\ndef snapshot(state): pass")
    (scenario,) = using(["s0"], "f")
    scenario["expected"] = {"end_state": "unchanged"}
    space.suite([scenario], fixtures={"f": {"setup": "service.py:setup", "snapshot": "service.py:snapshot"}})
    assert "returned nothing" in space.run().text
    assert space.grade().outcome == "errored"
