"""Kills, a full disk and damage, with real processes. Nothing finished is lost or counted twice."""

import json
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import pytest

from tests.support.space import ROOT, Space, is_alive, scenarios, wait_until
from workbench.store.labels import read_labels

SLOW = """
    import os, time
    def answer(request):
        open("pid", "w").write(str(os.getpid()))
        while os.path.exists("hold") and request["trial"]:
            time.sleep(0.02)
        time.sleep(0.01)
        return "ok" if request["trial"] else "no"
"""


def assert_each_trial_once(space, total):
    folder = space.stored("a").folder
    for name in ("trials.jsonl", "gradings/1/grades.jsonl"):
        lines = Counter(
            (row["scenario"], row["trial"])
            for row in map(json.loads, (folder / name).read_text().splitlines())
        )
        assert len(lines) == total and set(lines.values()) == {1}
    run = space.stored("a")
    assert all(run.trace_of(trial).answer for trial in run.trials())


def held_run(space):
    space.configure(SLOW).suite(scenarios(3), trials=2).write("hold", "")
    process = space.start("run", "s", "--agent", "a")
    wait_until(lambda: space.landed() == 3)
    return process


def test_kills_at_random_moments_of_a_run(space):
    space.configure(SLOW).suite(scenarios(60), trials=4)
    chance, command = random.Random(0), ("run", "s", "--agent", "a", "--concurrency", 2)
    for _ in range(4):
        target = space.landed() + chance.randint(1, 30)
        process = space.start(*command)
        wait_until(lambda target=target: space.landed() >= target)
        process.kill()
        process.communicate()
        command = ("resume", "a")
    wait_until(lambda: not is_alive(space.read("pid") or 0))
    assert space.cli("runs", "--json").json["runs"][0]["state"] == "interrupted"
    assert "workbench resume" in space.cli("show", "a").out
    assert space.cli("resume", "a", "--json").json["mean"] == 75
    assert_each_trial_once(space, 240)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_a_hung_agent_and_prints_the_resume_command(space, number):
    process = held_run(space)
    process.send_signal(number)
    _, err = process.communicate(timeout=30)
    assert (
        process.returncode == 130
        and f"workbench resume {space.stored('a').id}" in err
        and "Traceback" not in err
    )
    assert not is_alive(space.read("pid"))
    (space.root / "hold").unlink()
    space.cli("resume", "a")
    assert_each_trial_once(space, 6)


def test_a_second_writer_is_turned_away(space):
    process = held_run(space)
    assert space.stored("a").state == "live"
    space.cli("resume", "a").assert_fails("Another process is writing")
    space.cli("regrade", "a").assert_fails("Another process is writing")
    space.cli("pin", "a").assert_fails("still running")
    (space.root / "hold").unlink()
    process.communicate(timeout=30)
    assert_each_trial_once(space, 6)


def small_disk(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_full_disk_stops_a_run_resumably_and_leaves_no_half_import(space):
    space.configure("def answer(r): return 'x' * 3000").suite(scenarios(20, contains="x"))
    space.process("run", "s", "--agent", "a", **small_disk(20_000)).assert_fails(
        "traces.jsonl", "disk space", "workbench resume"
    )
    assert space.cli("resume", "a", "--json").json["counts"]["passed"] == 20
    assert_each_trial_once(space, 20)
    space.write("big.csv", "scenario,score\n" + "\n".join(f"s{n % 9},1" for n in range(2000)))
    space.process("import", "big.csv", **small_disk(20_000)).assert_fails("disk space")
    assert [path.name for path in (space.root / "runs").iterdir() if path.is_dir()] == [space.stored("a").id]


def test_a_torn_last_line_is_trimmed_and_a_bad_line_elsewhere_is_named(space):
    space.configure().suite(scenarios(5)).run(name="a")
    grades = space.stored("a").folder / "gradings/1/grades.jsonl"
    grades.write_bytes(grades.read_bytes()[:-20])
    assert space.cli("show", "a", "--json").json["counts"]["passed"] == 4
    space.cli("resume", "a")
    assert_each_trial_once(space, 5)
    grades.write_bytes(grades.read_bytes().replace(b"\n", b"\nnonsense\n", 1))
    space.cli("show", "a").assert_fails("grades.jsonl, line 2")
    assert "line 2" in space.cli("runs").err


def test_a_run_from_a_newer_format_is_refused_and_hides_no_other(space):
    space.configure().suite(scenarios(1)).run(name="old")
    space.run(name="new")
    (space.stored("new").folder / "manifest.json").write_text('{"format": 99, "shape": "unknown"}')
    space.cli("show", "new").assert_fails("format 99", "Upgrade")
    listed = space.cli("runs", "--json").json
    assert [run["name"] for run in listed["runs"]] == ["old"] and "format 99" in listed["problems"][0]


def kill_while_repeating(space, body, rounds=3):
    """Run `body` in a loop, in a real process, and kill it at a random moment. Returns what it printed."""
    code = (
        f"import itertools\nfrom workbench.cli import exit_code_of as cli\nfor n in "
        f"itertools.count():\n    {body}\n    print('done', flush=True)"
    )
    chance, finished = random.Random(body), 0
    for _ in range(rounds):
        process = subprocess.Popen(
            [sys.executable, "-c", code], cwd=space.root, stdout=subprocess.PIPE, text=True
        )
        assert "done\n" in iter(process.stdout.readline, "")
        time.sleep(chance.uniform(0, 0.08))
        process.kill()
        finished += 1 + process.communicate()[0].count("done\n")
    return finished


def test_kills_at_random_moments_of_regrade_pin_and_import(space):
    space.configure().suite(scenarios(40), trials=3).run(name="a")
    space.run(name="b")
    kill_while_repeating(space, "assert cli(['pin', 'ab'[n % 2], '--json']) == 0")
    space.cli("pin", "a")
    kill_while_repeating(space, "assert cli(['regrade', 'a', '--fresh', '--json']) == 0")
    assert all(
        path.read_text().count("\n") == 120
        for path in space.stored("a").folder.glob("gradings/[0-9]*/grades.jsonl")
    )
    assert space.cli("compare", "b", "--json").json["delta"] == 0
    space.write("t.csv", "scenario,score\n" + "\n".join(f"s{n % 9},1" for n in range(900)))
    finished = kill_while_repeating(space, "assert cli(['import', 't.csv', '--json']) == 0")
    space.cli("import", "t.csv")
    listed = space.cli("runs", "--json").json
    imported = [run["counts"]["passed"] for run in listed["runs"] if run["name"] == "t"]
    assert listed["problems"] == [] and len(imported) > finished and set(imported) == {900}
    assert not list(space.root.glob("runs/.staging-*/"))


LABELLER = """
import sys
from workbench.calibration.queue import LabelQueue
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import require_workspace
workspace = require_workspace()
queue = LabelQueue(workspace, load_suite(workspace.suite_folder("travel")), sys.argv[1])
print("ready", flush=True)
sys.stdin.readline()
while queue.current:
    example = queue.current
    queue.answer(True, "x" * 9000)
    print(example.id, flush=True)
"""


def test_two_labellers_at_once_and_a_kill_lose_no_label(demo):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    labellers = {
        name: subprocess.Popen([sys.executable, "-c", LABELLER, name], cwd=demo.root, **pipes)
        for name in "abc"
    }
    assert [process.stdout.readline() for process in labellers.values()] == ["ready\n"] * 3
    for process in labellers.values():
        process.stdin.write("go\n")
    before_the_kill = [labellers["a"].stdout.readline().strip() for _ in range(5)]
    labellers["a"].kill()
    saved = {
        (name, example) for name, process in labellers.items() for example in process.stdout.read().split()
    }
    saved |= {("a", example) for example in before_the_kill}
    assert len(saved) > 100 and saved <= {
        (label.author, label.example.id) for label in read_labels(demo.root / "suites/travel")
    }


def test_a_workspace_of_the_first_format_opens_whole(tmp_path):
    """Never regenerate this fixture: it stands for what users have stored."""
    shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "old")
    space = Space(tmp_path / "old")
    runs = space.cli("runs", "--json").json
    assert runs["problems"] == [] and {run["name"]: run["mean"] for run in runs["runs"]} == {
        "base": 100,
        "cand": 50,
        "table": 50,
    }
    assert space.cli("compare", "cand", "--json").json["delta"] == -50
    assert space.cli("show", "cand", "s0", "--json").json["trials"][0]["messages"][-1]["content"] == "no 7"
    assert "| s0 | agent | wrong word |" in space.cli("export", "cand", "--format", "triage").out
    assert space.cli("calibrate", "s", "--json").json["reports"][0]["agreement"]["n"] == 6
    assert space.cli("review", "s", "--json").json["changes"] == []
    assert space.cli("resume", "cand", "--json").json["mean"] == 50
    assert space.run().json["comparison"]["delta"] == -50
