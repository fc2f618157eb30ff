"""A broken candidate never passes, whatever else goes wrong in its run."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from tests.support.server import MODEL_AGENT, Reply, chat
from tests.support.space import scenarios
from workbench.records.manifest import FORMAT_VERSION, NATIVE, Grading, Manifest, StoredScenario
from workbench.records.run import Run, empty_results
from workbench.records.trial import Grade
from workbench.tasks.choosing import with_baseline
from workbench.tasks.open_run import OpenRun

WIDE_MARGIN = -3.0
"""The fault-free interval lies wholly below this."""


def run_of(name, grades, trials, left_out=()):
    names = dict.fromkeys(grade.scenario for grade in grades if grade.scenario not in left_out)
    manifest = Manifest(
        format=FORMAT_VERSION, id=name, name=name, created="", source=NATIVE, left_out=list(left_out)
    )
    results = empty_results(StoredScenario(each, trials) for each in names)
    run = Run(manifest, Grading(""), results, traces=None)
    run.absorb((), [grade for grade in grades if grade.scenario in names and grade.outcome != "missing"])
    return run


def report_on(candidate, baseline):
    return with_baseline(None, OpenRun(candidate), OpenRun(baseline)).report()


def graded(scenario, trial, passed):
    if passed:
        return Grade(scenario, trial, "passed", 100.0)
    return Grade(scenario, trial, "failed", 0.0)


def lose_some(chance, grades, of_failures, of_passes, outcomes):
    lost = []
    for grade in grades:
        if chance.random() < (of_passes if grade.score else of_failures):
            grade = replace(grade, outcome=chance.choice(outcomes), score=None)
        lost.append(grade)
    return lost


def test_no_mix_of_errors_gaps_and_filters_passes_a_clear_regression():
    exit_codes = Counter()
    for seed in range(150):
        chance = random.Random(seed)
        size, trials = chance.choice([(60, 5), (120, 3), (250, 1)])
        level = chance.choice([1.0, 1.0, 0.97, 0.8])
        broken = chance.sample([f"s{n}" for n in range(size)], round(size * chance.uniform(0.07, 0.25)))
        keys = [(f"s{n}", trial) for n in range(size) for trial in range(trials)]
        before = [graded(*key, chance.random() < level) for key in keys]
        after = [graded(*key, chance.random() < level and key[0] not in broken) for key in keys]
        fault_free = report_on(run_of("cand", after, trials), run_of("base", before, trials))
        if fault_free.comparison.estimate.high > WIDE_MARGIN:
            continue
        outage = chance.choice([0, 0.01, 0.02])
        before = lose_some(chance, before, outage, outage, ["errored"])
        outcomes = chance.sample(["errored", "missing", "skipped-same-family"], chance.randint(1, 3))
        after = lose_some(chance, after, chance.choice([0, 0.5, 1, 1]), chance.choice([0, outage]), outcomes)
        left_out = chance.sample(broken, chance.choice([0, 0, len(broken) // 2, len(broken)]))
        report = report_on(run_of("cand", after, trials, left_out), run_of("base", before, trials))
        assert report.exit_code in (1, 2), seed
        exit_codes[report.exit_code] += 1
    assert exit_codes[1] > 10 and exit_codes[2] > 10


FAULTS = {
    "outage": Reply({"error": {"message": "overloaded"}}, status=503),
    "crashes the check": chat("not a number"),
    "content filter": Reply({"error": {"code": "content_filter", "message": "blocked"}}, status=400),
    "rejected output": Reply({"error": {"code": "tool_use_failed", "message": "bad call"}}, status=400),
    "wrong": chat("0"),
}


@pytest.mark.parametrize("seed", range(4))
def test_nor_does_a_real_run_whose_bad_answers_turn_into_faults(space, server, seed):
    chance = random.Random(seed)
    space.configure(agent=MODEL_AGENT, providers=server.provider(retries=0))
    space.suite(scenarios(100, python="checks.py:check"))
    space.write("suites/s/checks.py", "def check(trial):\n    return int(trial['answer']) == 1\n")
    server.script(chat("1"))
    space.run(name="base")
    broken = {f"question {n}" for n in chance.sample(range(100), 10)}
    replies = dict.fromkeys(broken, FAULTS["wrong"])
    server.respond = lambda body: replies.get(body["messages"][-1]["content"], chat("1"))
    assert space.run("--baseline", "base").json["comparison"]["ci"][1] < WIDE_MARGIN
    for question in sorted(broken):
        replies[question] = chance.choices(list(FAULTS.values()), weights=[6, 6, 1, 1, 1])[0]
    dropped = chance.sample(sorted(broken), seed)
    kept = [f"s{n}" for n in range(100) if f"question {n}" not in dropped]
    assert space.run("--baseline", "base", "--only", ",".join(kept)).code in (1, 2)
    assert space.cli("resume", "run").code in (1, 2)
