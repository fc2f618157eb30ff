"""Ungraded trials never decide."""

from tests.support.server import Reply
from tests.support.space import WRONG_ON_SOME, scenarios

JSON_CHECK = "import json\ndef check(trial):\n    return json.loads(trial['answer'])['ok']\n"
BREAKS_ITS_JSON = """
    import os
    def answer(request):
        is_broken = os.path.exists("broken") and request["trial"] == 0 and int(request["scenario"][1:]) < 18
        return "sorry" if is_broken else '{"ok": true}'
"""


def compare_tables(space, baseline, candidate, *flags):
    """Each is a list of scenarios, and each scenario a text such as "11-0", where "-" errored."""
    for name, listed in (("base", baseline), ("cand", candidate)):
        rows = [f"s{n},{score.strip('-')},t" for n, scores in enumerate(listed) for score in scores]
        space.write(name, "\n".join(["scenario,score,tags", *rows]))
    return space.cli("compare", "cand", "--baseline", "base", "--json", *flags)


def test_bad_answers_that_crash_the_check_do_not_pass_the_gate(space):
    space.configure(BREAKS_ITS_JSON).suite(scenarios(40, python="checks.py:check"), trials=5)
    space.write("suites/s/checks.py", JSON_CHECK)
    space.run(name="base")
    space.write("broken", "")
    done = space.run("--baseline", "base")
    (reason,) = done.json["comparison"]["reasons"]
    assert (done.code, done.json["mean"], done.json["comparison"]["delta"]) == (2, 100, None)
    assert "18 errored" in reason and f"workbench resume {done.json['run']}" in reason
    assert "make it fail that answer" in reason
    lifted = space.cli("compare", "run", "--baseline", "base", "--allow-partial", "--json")
    assert (lifted.code, lifted.json["delta"]) == (0, 0) and "would be a regression" in lifted.err


def test_an_improvement_that_rests_on_errors_is_no_reliable_change(space):
    arms = ["110"] * 120, ["11-", "110", "110", "110"] * 30
    done = compare_tables(space, *arms)
    assert (done.code, done.json["verdict"]) == (0, "no-reliable-change")
    assert "gone once 30 errored" in done.err and "ungraded" in done.json["advice"]
    lifted = compare_tables(space, *arms, "--allow-partial").json
    assert lifted["verdict"] == "improvement"
    assert (done.json["tags"][0]["flagged"], lifted["tags"][0]["flagged"]) == (False, True)


def test_a_regression_that_rests_on_the_baselines_errors_is_refused(space):
    done = compare_tables(space, ["11-", "110", "110", "110"] * 30, ["110"] * 120)
    assert done.code == 2 and "The baseline has 30 errored trials" in done.json["reasons"][0]


def test_errors_that_could_not_decide_leave_the_verdict_and_get_a_note(space):
    good, bad = ["111"] * 29 + ["11-"], ["100"] * 29 + ["10-"]
    assert compare_tables(space, good, bad).json["verdict"] == "regression"
    assert compare_tables(space, bad, good).json["verdict"] == "improvement"
    done = compare_tables(space, good, good)
    assert (done.code, done.err.count("has 1 errored trial")) == (0, 2)


def test_trials_that_never_ran_count_like_errors(space):
    space.configure().suite(scenarios(100), trials=2).run(name="base")
    space.run()
    grades = space.stored().folder / "gradings/1/grades.jsonl"
    grades.write_text("".join(grades.read_text().splitlines(keepends=True)[:-18]))
    done = space.cli("compare", "run", "--baseline", "base", "--json")
    assert done.code == 2 and "18 errored or ungraded" in done.json["reasons"][0]


def test_retries_and_redone_trials_get_a_note(space, server):
    busy = Reply(b"busy", status=502, headers={"retry-after": "0"})
    server.script(busy, busy, Reply(b"ok"))
    space.configure(agent={"kind": "http", "url": server.url}).suite(scenarios(1))
    assert "run retried 2 requests in 1 trial" in space.run().err
    space.configure(agent={"kind": "command", "command": ["sh", "-c", "test -e up || exit 75; echo ok"]})
    assert space.run().code == 2
    space.write("up", "")
    assert "1 errored trial redone" in space.cli("resume", "run", "--json").err


def test_each_guardrail_needs_its_own_trials(space):
    rows = [f"s{n},1," for n in range(30)]
    space.write("base", "\n".join(["scenario,score,guardrail", *rows, "g,1,yes", "g,1,yes"]))
    space.write("cand", "\n".join(["scenario,score,guardrail", *rows, "g,1,yes", "g,,yes"]))
    done = space.cli("compare", "cand", "--baseline", "base", "--json")
    assert done.code == 2 and "guardrail (g)" in done.json["reasons"][0]
    assert space.cli("show", "cand", "--json").json["exit_code"] == 2


def test_a_filtered_run_is_partial_whatever_it_is_compared_with(space):
    space.configure().suite(scenarios(12))
    alone = space.run("--only", "s0,s1,s2,s3", name="base")
    assert alone.code == 0 and "4 of the suite's 12" in alone.err
    assert "was filtered" in space.cli("pin", "base").err
    done = space.run("--only", "s0,s1,s2,s3")
    assert done.code == 2 and "Only 4 of 12 scenarios" in done.json["comparison"]["reasons"][0]
    assert space.cli("compare", "run", "--allow-partial").code == 0


def test_a_filter_cannot_drop_a_guardrail_from_both_runs(space):
    guardrail = {"id": "g", "input": "q", "guardrail": True, "expected": {"equals": "ok"}}
    space.configure().suite([*scenarios(12), guardrail]).run("--only", "s*", name="base")
    done = space.run("--only", "s*", "--baseline", "base")
    assert done.code == 2 and "guardrail (g)" in done.json["comparison"]["reasons"][0]


def test_a_small_filter_cannot_hide_the_scenarios_that_broke(space):
    listed = [scenario | {"tags": ["hard" if n < 9 else "easy"]} for n, scenario in enumerate(scenarios(100))]
    space.configure(WRONG_ON_SOME).suite(listed).run(name="base")
    space.write("wrong", " ".join(f"s{n}" for n in range(9)))
    done = space.run("--tag", "easy", "--baseline", "base")
    assert done.code == 2 and "run the whole suite" in done.json["comparison"]["reasons"][0]


def test_require_baseline_exits_2_before_any_call(space):
    counting = "def answer(request):\n    open('calls', 'a').write('x')\n    return 'ok'\n"
    space.configure(counting).suite(scenarios(3))
    done = space.run("--require-baseline")
    assert (done.code, done.json["verdict"], done.json["run"]) == (2, "refused", None)
    assert not (space.root / "calls").exists() and not list(space.root.glob("runs/*/"))
    for model in ("glm-5", "qwen3"):
        space.configure(counting, agent={"model": model}).run(name=model)
        space.cli("pin", model)
    assert space.run("--require-baseline").code == 0
    space.configure(counting, agent={"model": "gpt-5"})
    done = space.cli("run", "s", "--agent", "a", "--require-baseline")
    assert (done.code, len(space.read("calls"))) == (2, 9) and "several pins" in done.out
