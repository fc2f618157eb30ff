import json
import os
import subprocess
import sys

import pytest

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
JUDGE = (
    "import json\ndef reply(r): return json.dumps({'pass': "
    "json.loads(r['messages'][-1]['content'])['final_answer'] == 'ok'})"
)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, as processes on loopback."""
    started, file = [], tmp_path / "scheduler.json"

    def start(module, *arguments, **environment):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.{module}",
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            *arguments,
        ]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started.append(subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment, **quiet))

    try:
        start(
            "dask_scheduler",
            "--port",
            "0",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            str(file),
        )
        wait_until(lambda: file.exists() and file.read_text().endswith("}"), 60)
        address = json.loads(file.read_text())["address"]
        for name in "12":
            options = [
                "--no-nanny",
                "--nthreads",
                "2",
                "--local-directory",
                str(tmp_path / name),
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            start(
                "dask_worker",
                address,
                *options,
                WORKER=name,
                LOG=str(tmp_path / "log"),
                JUDGE_KEY="only-on-workers",
            )
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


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
    remote, local = (
        {(g.scenario, g.trial): g.score for g in space.stored(name).grades()} for name in ("remote", "local")
    )
    assert remote == local and set(local.values()) == {0, 100} and space.landed() == 120
    calls = [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    assert {worker for worker, _, _ in calls} == {"1", "2"}
    assert all(folder != str(space.root) and has_env == "False" for _, folder, has_env in calls)

    # On the same cluster, since starting one is slow.
    space.write("agent.py", "def answer(request): return str(open(request['fixtures']['f'], 'a').write('!'))")
    space.process("run", "s", "--agent", "a", "--name", "writes", "--dask", address, "--concurrency", 1)
    spoilt = space.stored("writes")
    assert spoilt.manifest.fixtures["f"].was_written
    assert (spoilt.counts.graded, spoilt.counts.errored) == (1, 59)

    # A key that only the workers have.
    monkeypatch.delenv("JUDGE_KEY")
    space.write("agent.py", "import os\ndef answer(request): return os.environ['JUDGE_KEY']")
    space.suite(scenarios(1, not_contains=["on-workers"]))
    done = space.process("run", "s", "--agent", "a", "--name", "leaks", "--dask", address)
    assert space.grade(name="leaks").outcome == "failed"
    assert space.stored("leaks").trace("s0", 0).answer == "[key]"
    assert b"only-on-workers" not in space.everything_stored() + done.text.encode()
