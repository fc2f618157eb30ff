import pytest

from tests.support.cluster import running_cluster
from tests.support.space import scenarios, wait_until

pytest.importorskip("distributed")

SEEDED = """
    import os, random, time
    def answer(request):
        if "LOG" in os.environ:
            line = f"{os.environ['WORKER']} {os.getcwd()} {os.path.exists('.env')}\\n"
            open(os.environ["LOG"], "a").write(line)
            time.sleep(0.1)
        seed = f"{request['scenario']} {request['trial']} {open(request['fixtures']['f']).read()}"
        return random.Random(seed).choice(["ok", "no"])
"""
JUDGE = """
    import json
    def reply(request):
        asked = json.loads(request["messages"][-1]["content"])
        return json.dumps({"pass": asked["final_answer"] == "ok"})
"""


def scores(run):
    return {(grade.scenario, grade.trial): grade.score for grade in run.grades()}


@pytest.fixture
def cluster(tmp_path):
    with running_cluster(tmp_path, LOG=str(tmp_path / "log"), JUDGE_KEY="only-on-workers") as running:
        yield running


def test_a_cluster_that_loses_a_worker_gives_the_scores_of_a_local_run(space, cluster, tmp_path, monkeypatch):
    address, workers = cluster
    provider = {"api": "python", "entry": "judge.py:reply", "api_key_env": "JUDGE_KEY"}
    space.configure(SEEDED, providers={"p": provider}, judges=[{"provider": "p", "model": "qwen3"}])
    space.write("judge.py", JUDGE)
    space.write(".env", "KEY=secret")
    space.write("suites/s/make.py", "def build(path, seed): open(path, 'w').write(str(seed))")
    listed = [scenario | {"fixtures": ["f"]} for scenario in scenarios(20, rubrics=["r"])]
    space.suite(
        listed,
        trials=3,
        rubrics={"r": {"text": "Fine."}},
        fixtures={"f": {"seed": 3, "build": "make.py:build"}},
    )
    process = space.start("run", "s", "--agent", "a", "--name", "remote", "--dask", address)
    wait_until(
        lambda: (
            process.poll() is not None or (space.landed() >= 10 and "2 " in (tmp_path / "log").read_text())
        ),
        60,
    )
    workers[0].kill()
    out, err = process.communicate(timeout=90)
    assert process.returncode == 0, out + err
    monkeypatch.setenv("JUDGE_KEY", "only-on-workers")
    space.run(name="local")
    local = scores(space.stored("local"))
    assert scores(space.stored("remote")) == local
    assert set(local.values()) == {0, 100}
    assert space.landed() == 120
    calls = [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    assert {worker for worker, _, _ in calls} == {"1", "2"}
    assert all(folder != str(space.root) and has_env == "False" for _, folder, has_env in calls)

    # On the same cluster, since starting one is slow.
    space.write("agent.py", "def answer(request): return 'ok' if request['model'] == 'glm-6' else 'no'")
    flags = ("--model", "glm-3", "--model", "glm-6", "--until-decided", "--scope", "suite", "--json")
    done = space.process("run", "s", "--agent", "a", "--dask", address, "--baseline", "local", *flags)
    several = done.json["candidates"]
    assert [each["verdict"] for each in several] == ["regression", "improvement"]
    assert all(each["planned"] < 60 for each in several)

    space.write("agent.py", "def answer(request): return str(open(request['fixtures']['f'], 'a').write('!'))")
    space.process("run", "s", "--agent", "a", "--name", "writes", "--dask", address, "--concurrency", 1)
    spoilt = space.stored("writes")
    assert spoilt.manifest.fixtures["f"].was_written
    assert (spoilt.counts.graded, spoilt.counts.errored) == (1, 59)

    space.write("agent.py", "def answer(request): return 'ok'")
    space.process("resume", "writes", "--dask", address)
    mended = space.stored("writes")
    assert not mended.manifest.fixtures["f"].was_written
    assert (mended.counts.graded, mended.counts.errored) == (60, 0)

    # A key that only the workers have.
    monkeypatch.delenv("JUDGE_KEY")
    space.write("agent.py", "import os\ndef answer(request): return os.environ['JUDGE_KEY']")
    space.suite(scenarios(1, not_contains=["on-workers"]))
    done = space.process("run", "s", "--agent", "a", "--name", "leaks", "--dask", address)
    assert space.grade(name="leaks").outcome == "failed"
    assert space.stored("leaks").trace("s0", 0).answer == "[key]"
    assert b"only-on-workers" not in space.everything_stored() + done.text.encode()
