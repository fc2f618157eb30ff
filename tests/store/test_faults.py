"""Kills, a full disk and damage, with real processes. Nothing finished is lost or counted twice."""

import json
import random
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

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
    run = space.stored("a")
    for name in ("trials.jsonl", "gradings/1/grades.jsonl"):
        rows = [json.loads(line) for line in (run.folder / name).read_text().splitlines()]
        times_written = Counter((row["scenario"], row["trial"]) for row in rows)
        assert len(times_written) == total
        assert set(times_written.values()) == {1}
    answers = [run.trace_of(trial).answer for trial in run.trials()]
    assert len(answers) == total
    assert all(answers)


@contextmanager
def python_process(space, *arguments):
    """It is killed after a minute, so that no read from it can wait for ever."""
    with subprocess.Popen(
        [sys.executable, "-c", *arguments],
        cwd=space.root,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
    ) as process:
        overdue = threading.Event()

        def give_up():
            overdue.set()
            process.kill()

        deadline = threading.Timer(60, give_up)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.kill()
        assert not overdue.is_set(), "the process hung"


def held_run(space):
    space.configure(SLOW).suite(scenarios(3), trials=2).write("hold", "")
    process = space.start("run", "s", "--agent", "a")
    wait_until(lambda: space.landed() == 3)
    return process


def test_kills_at_random_moments_of_a_run(space):
    space.configure(SLOW).suite(scenarios(60), trials=4)
    chance = random.Random(0)
    command = ("run", "s", "--agent", "a", "--concurrency", 2)
    for _ in range(4):
        target = space.landed() + chance.randint(1, 30)
        process = space.start(*command)
        wait_until(lambda target=target: space.landed() >= target)
        process.kill()
        process.communicate(timeout=30)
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
    assert process.returncode == 130
    assert f"workbench resume {space.stored('a').id}" in err
    assert "Traceback" not in err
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


REPEATER = """
import itertools
from workbench.cli import exit_code_of as cli
for n in itertools.count():
    {body}
    print("done", flush=True)
"""


def kill_while_repeating(space, body, rounds=3):
    """Run `body` in a loop, in a real process, and kill it at a random moment. Returns how often it ended."""
    chance = random.Random(body)
    finished = 0
    for _ in range(rounds):
        with python_process(space, REPEATER.format(body=body)) as process:
            assert "done\n" in iter(process.stdout.readline, "")
            time.sleep(chance.uniform(0, 0.08))
            process.kill()
            finished += 1 + process.stdout.read().count("done\n")
    return finished


def test_kills_at_random_moments_of_regrade_pin_and_import(space):
    space.configure().suite(scenarios(40), trials=3).run(name="a")
    space.run(name="b")
    kill_while_repeating(space, "assert cli(['pin', 'ab'[n % 2], '--json']) == 0")
    space.cli("pin", "a")
    kill_while_repeating(space, "assert cli(['regrade', 'a', '--fresh', '--json']) == 0")
    gradings = list(space.stored("a").folder.glob("gradings/[0-9]*/grades.jsonl"))
    assert len(gradings) > 3  # The first, and at least one from each round.
    assert {path.read_text().count("\n") for path in gradings} == {120}
    assert space.cli("compare", "b", "--json").json["delta"] == 0
    space.write("t.csv", "scenario,score\n" + "\n".join(f"s{n % 9},1" for n in range(900)))
    finished = kill_while_repeating(space, "assert cli(['import', 't.csv', '--json']) == 0")
    space.cli("import", "t.csv")
    listed = space.cli("runs", "--json").json
    imported = [run["counts"]["passed"] for run in listed["runs"] if run["name"] == "t"]
    assert listed["problems"] == []
    assert len(imported) > finished
    assert set(imported) == {900}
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
    with ExitStack() as stack:
        labellers = {name: stack.enter_context(python_process(demo, LABELLER, name)) for name in "abc"}
        for process in labellers.values():
            assert process.stdout.readline() == "ready\n"
        for process in labellers.values():
            process.stdin.write("go\n")
        saved = {("a", labellers["a"].stdout.readline().strip()) for _ in range(5)}
        labellers["a"].kill()
        for name, process in labellers.items():
            saved.update((name, example) for example in process.stdout.read().split())
    stored = {(label.author, label.example.id) for label in read_labels(demo.root / "suites/travel")}
    assert len(saved) > 100
    assert saved <= stored


def test_a_workspace_of_the_first_format_opens_whole(tmp_path):
    """Never regenerate this fixture: it stands for what users have stored."""
    shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "old")
    space = Space(tmp_path / "old")
    runs = space.cli("runs", "--json").json
    assert runs["problems"] == []
    assert {run["name"]: run["mean"] for run in runs["runs"]} == {"base": 100, "cand": 50, "table": 50}
    assert space.cli("compare", "cand", "--json").json["delta"] == -50
    assert space.cli("show", "cand", "s0", "--json").json["trials"][0]["messages"][-1]["content"] == "no 7"
    assert "| s0 | agent | wrong word |" in space.cli("export", "cand", "--format", "triage").out
    assert space.cli("calibrate", "s", "--json").json["reports"][0]["agreement"]["n"] == 6
    assert space.cli("review", "s", "--json").json["changes"] == []
    assert space.cli("resume", "cand", "--json").json["mean"] == 50
    assert space.run().json["comparison"]["delta"] == -50
