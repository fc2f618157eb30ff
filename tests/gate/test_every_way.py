"""One seeded pair of agents gets one verdict, however it is run and wherever it is read."""

import pytest

import workbench
from tests.support.cluster import running_cluster
from tests.support.pilot import app_on, drive
from tests.support.space import scenarios, wait_until

pytest.importorskip("distributed")

AGENT = """
    import os, random, time
    def answer(request):
        while request["trial"] and os.path.exists("hold"):
            time.sleep(0.02)
        luck = random.Random(f"{chance} {{request['scenario']}} {{request['trial']}}").random()
        if luck > 0.97:
            raise RuntimeError("a crash is a failure")
        return "ok" if luck < {chance} else "no"
"""
JUDGE = """
    import json
    def reply(request):
        asked = json.loads(request["messages"][-1]["content"])
        return json.dumps({"reason": "by its word", "pass": asked["final_answer"] == "ok"})
"""


def figures(comparison):
    means = comparison["baseline"]["mean"], comparison["candidate"]["mean"]
    return means, *(comparison[key] for key in ("verdict", "exit_code", "method", "delta", "ci", "clusters"))


def configure(space, chance):
    providers = {"p": {"api": "python", "entry": "judge.py:reply", "simulated": True}}
    space.configure(
        AGENT.format(chance=chance), providers=providers, judges=[{"provider": "p", "model": "qwen3"}]
    )


def kill_and_resume(space):
    space.write("hold", "")
    landed = space.landed()
    process = space.start("run", "s", "--agent", "a", "--name", "resumed")
    wait_until(lambda: space.landed() > landed)
    process.kill()
    process.communicate(timeout=30)
    (space.root / "hold").unlink()
    assert space.cli("compare", "resumed").code == 2
    return space.cli("resume", "resumed", "--json")


def export_and_import(space, form):
    space.cli("export", "plain", "-o", f"plain.{form}")
    return space.cli("import", f"plain.{form}", "--name", form, "--json")


def test_every_way_to_run_and_to_read_gives_one_verdict(space, tmp_path):
    listed = scenarios(30, not_contains="secret", rubrics=["agrees"])
    for number, scenario in enumerate(listed[:10]):
        scenario["variant_group"] = f"group {number // 2}"
    space.suite(listed, trials=2, rubrics={"agrees": {"text": "It agrees."}}).write("judge.py", JUDGE)
    configure(space, 0.9)
    space.commit()
    space.run(name="base")
    space.cli("pin", "base")
    configure(space, 0.5)

    ways = {"plain": space.run(name="plain"), "resumed": kill_and_resume(space)}
    ways["paired"] = space.run("--paired-with", "main", name="paired")
    with running_cluster(tmp_path) as (address, _):
        ways["dask"] = space.run("--dask", address, name="dask")
    space.run(name="regraded")
    assert space.cli("regrade", "regraded", "--fresh").code == 0
    ways["regraded"] = space.cli("show", "regraded", "--json")
    for form in ("csv", "jsonl"):
        ways[form] = export_and_import(space, form)

    wanted = ways["plain"].json["comparison"]
    assert (wanted["verdict"], wanted["method"], ways["plain"].code) == ("regression", "bootstrap", 1)
    in_the_list = {run["name"]: run for run in space.cli("runs", "--json").json["runs"]}
    for name, done in ways.items():
        compared = space.cli("compare", name, "--json")
        from_python = workbench.compare_runs(name, workspace=space.root)
        assert (compared.code, from_python.exit_code, from_python.verdict) == (1, 1, "regression"), name
        for comparison in (done.json["comparison"], compared.json, from_python.data):
            assert figures(comparison) == figures(wanted), name
        entry = in_the_list[name]
        assert (entry["baseline"], entry["refusal"]) == (compared.json["baseline"]["run"], None), name
        assert entry["mean"] == wanted["candidate"]["mean"], name

    low, high = wanted["ci"]
    headline = f"{wanted['delta']:.1f} points  95% CI [{low:.1f}, {high:.1f}]".replace("-", "−")
    for name in ways:

        @drive(app_on(space, name))
        async def _(user):
            await user.until("REGRESSION", headline)
