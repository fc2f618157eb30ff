"""The two arms differ only by the change, and every front end asks the same rules."""

import shutil

import pytest

from tests.gate.test_imports import GRADING_EDITS, table
from tests.release.stored import unfinished_workspace
from tests.support.server import JUDGE, verdict
from tests.support.space import WRONG_ON_SOME, Space, scenarios

CRASHES = "def answer(request):\n    raise RuntimeError('broken')\n"
CONFLICT = "{\n<<<<<<< HEAD\n=======\n>>>>>>> other\n}\n"


def refusal(done):
    result = done.json.get("comparison") or done.json
    assert (done.code, result["verdict"], result["delta"]) == (2, "refused", None)
    return " ".join(result["reasons"])


def listed(space):
    return {run["name"]: run for run in space.cli("runs", "--json").json["runs"]}


def test_a_baseline_that_crashed_is_refused(space):
    needs_a_file = "def answer(request):\n    return open('local').read()\n"
    space.configure(needs_a_file).suite(scenarios(12)).write(".gitignore", "local")
    space.write("local", "ok")
    space.commit()
    reason = refusal(space.run("--paired-with", "main", "--allow-partial"))
    assert "12 of 12 trials" in reason and "FileNotFoundError" in reason and "`prepare`" in reason
    assert "Comparisons with it are refused" in space.cli("pin", "run@main").err


def test_a_candidate_that_crashed_never_exits_0(space):
    five_clusters = [scenario | {"variant_group": f"g{n % 5}"} for n, scenario in enumerate(scenarios(10))]
    for scenario in five_clusters:
        scenario["expected"] = {"contains": "ok", "not_contains": "ok"}
    space.configure().suite(five_clusters, scoring="weighted").run(name="base")
    space.configure(CRASHES)
    assert "broken" in refusal(space.run("--baseline", "base"))
    assert space.run("--allow-partial").code == 2
    space.configure().suite(scenarios(12)).run(name="base")
    assert space.configure(CRASHES).run("--baseline", "base").json["comparison"]["verdict"] == "regression"


def test_a_run_is_never_compared_with_itself(space):
    space.configure().suite(scenarios(4)).run(name="mine")
    newest = space.run("--baseline", "mine", name="mine")
    assert newest.code == 0
    for baseline in ("mine", newest.json["run"], f"runs/{newest.json['run']}"):
        assert "the same run" in refusal(space.cli("compare", "mine", "--baseline", baseline, "--json"))
    space.write("t.csv", table([1, 0, 1]))
    assert "the same run" in refusal(space.cli("compare", "t.csv", "--baseline", "./t.csv#1", "--json"))


def test_two_files_on_two_scales_are_refused(space):
    space.write("base", table([2, 2, 1, 2]))
    space.write("cand", table([1, 1, 0, 1]))
    assert "two scales" in refusal(space.cli("compare", "cand", "--baseline", "base", "--json"))
    assert space.cli("compare", "cand", "--baseline", "base", "--scale", 2, "--json").json["delta"] == -50


@pytest.mark.parametrize(("before", "after"), GRADING_EDITS)
def test_logs_that_were_graded_differently_are_refused(space, before, after):
    for name, log in (("old", before), ("same", before), ("new", after)):
        space.write(name, log)
    assert space.cli("compare", "same", "--baseline", "old", "--allow-partial").code == 0
    assert "grading of 4" in refusal(space.cli("compare", "new", "--baseline", "old", "--json"))


def test_an_edit_to_a_checks_module_is_refused_and_another_timeout_is_noted(space):
    space.configure().suite(scenarios(4, python="checks.py:check"))
    space.write("suites/s/checks.py", "import rule\ndef check(trial):\n    return rule.PASSES\n")
    space.write("suites/s/rule.py", "PASSES = False")
    space.run(name="base")
    space.write("suites/s/rule.py", "PASSES = 1 == 1")
    assert "a module that their Python check imports" in refusal(space.run("--baseline", "base"))
    space.cli("regrade", "base")
    done = space.configure(agent={"timeout": 9}).run("--baseline", "base")
    assert done.code == 0 and "timeout differs: baseline 300, candidate 9" in done.err


def test_a_released_run_compares_with_the_new_fingerprints_unchecked(tmp_path):
    notes = unfinished_workspace(tmp_path / "old").run().json["notes"]
    (unchecked,) = (note for note in notes if note.startswith("Unchecked"))
    assert all(part in unchecked for part in ("filters", "limits", "behind checks", "behind the judge"))


def test_runs_show_and_compare_agree_and_the_leaderboard_refuses_the_same(space, server):
    server.script(verdict(True))
    config = {"providers": server.provider(simulated=True), "judges": JUDGE}
    space.suite(scenarios(10, equals="ok", rubrics=["r"]), rubrics={"r": {"text": "Fine."}})
    space.configure(WRONG_ON_SOME, **config).run(name="base")
    space.cli("pin", "base")
    space.write("wrong", "s9")
    space.run("--trials", 2, name="longer")
    space.run("--only", "s0,s1,s2", name="filtered")
    warmer_judge = {"judges": [JUDGE[0] | {"temperature": 1}]}
    space.configure(WRONG_ON_SOME, **config | warmer_judge).run(name="rejudged")
    half_down = {"kind": "command", "command": ["sh", "-c", "grep -q 's[0-4]' && exit 75; echo ok"]}
    space.configure(agent=half_down, **config).run(name="outage")
    runs = listed(space)
    refused = {name for name, run in runs.items() if run["refusal"]}
    assert refused == {"filtered", "rejudged", "outage"}
    for name in ("longer", "filtered", "rejudged", "outage"):
        compared = space.cli("compare", name, "--json").json
        shown = space.cli("show", name, "--json").json
        assert (compared["verdict"] == "refused") == (name in refused)
        assert compared["baseline"]["run"] == runs[name]["baseline"] == runs["base"]["run"]
        assert compared["candidate"]["mean"] == shown["mean"] == runs[name]["mean"]
        for key in ("baseline", "candidate", "verdict", "reasons"):
            assert shown["comparison"][key] == compared[key]
    assert runs["longer"]["mean"] == runs["rejudged"]["mean"] == 90
    assert all(run["simulated"] for run in runs.values())
    groups = space.cli("runs", "--leaderboard", "--json").json["leaderboard"]
    names = [sorted(run.partition("-")[2] for run in group) for group in groups]
    assert sorted(names) == [["base", "longer"], ["filtered"], ["outage"], ["rejudged"]]


def test_a_paired_run_whose_other_arm_is_gone_says_that_it_uses_the_pin(space):
    space.configure().suite(scenarios(4)).commit()
    base = space.run(name="base").json["run"]
    space.cli("pin", "base")
    space.run("--paired-with", "main")
    shutil.rmtree(space.stored("run@main").folder)
    done = space.cli("compare", "run", "--json")
    assert done.json["baseline"]["run"] == listed(space)["run"]["baseline"] == base
    assert "is gone, so the pin is used" in done.err


def test_a_merge_conflict_in_the_pins_is_named_and_stops_only_what_needs_them(space):
    space.configure().suite(scenarios(4)).run(name="base")
    space.run(name="cand")
    space.write("runs/baselines.json", CONFLICT)
    space.write("t.csv", table([1, 0]))
    for command in (("compare", "cand"), ("pin", "cand"), ("run", "s", "--agent", "a")):
        space.cli(*command).assert_fails("baselines.json, line 2", "merge conflict")
    assert space.run("--require-baseline").code == space.cli("resume", "cand").code == 2
    for command in (("runs",), ("show", "cand"), ("import", "t.csv")):
        done = space.cli(*command)
        assert done.code == 0 and "merge conflict" in done.text
    assert space.cli("regrade", "cand").code == space.run("--baseline", "base").code == 0
    assert space.read("runs/baselines.json") == CONFLICT


def test_a_pull_request_that_edits_grading_is_gated_beside_origin_main(space, tmp_path):
    space.configure().suite(scenarios(12)).run(name="main")
    space.cli("pin", "main")
    space.commit()
    space.git("clone", "-q", ".", tmp_path / "ci")
    ci = Space(tmp_path / "ci")
    ci.git("checkout", "-q", "--detach")
    ci.git("branch", "-q", "-D", "main")
    ci.suite(scenarios(12, contains="ok")).configure("def answer(request):\n    return 'no'\n")
    assert "grading of 12" in refusal(ci.run("--require-baseline"))
    ci.run("--paired-with", "main").assert_fails("origin/main")
    done = ci.run("--paired-with", "origin/main", "--require-baseline")
    assert (done.code, done.json["comparison"]["delta"]) == (1, -100)


def test_a_second_agent_is_reported(space):
    space.configure().suite(scenarios(1)).run("--agent", "b").assert_fails("[agents.b]")


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_an_early_stop_keeps_its_verdict_in_an_export_but_not_against_other_scores(space, form):
    space.configure(WRONG_ON_SOME).suite(scenarios(60)).run(name="base")
    space.write("wrong", " ".join(f"s{n}" for n in range(45)))
    stopped = space.run("--baseline", "base", "--stop-early", "--concurrency", 1).json["comparison"]
    space.cli("export", "run", "--baseline", "base", "-o", f"both.{form}")
    back = space.cli("compare", f"both.{form}", "--json")
    assert (back.code, back.json["ci"], back.json["stopped_early"]) == (1, stopped["ci"], True)
    space.run(name="as-bad")
    assert "scenarios are graded" in refusal(
        space.cli("compare", f"both.{form}#2", "--baseline", "as-bad", "--json")
    )


@pytest.mark.parametrize("edited", ["agent.py", "word"])
def test_a_pinned_run_is_not_finished_by_a_later_agent(space, tmp_path, edited):
    outage = tmp_path / "outage"
    code = f"""
        import os
        class Busy(Exception):
            status_code = 429
        def answer(request):
            if request["scenario"] == "s0" and os.path.exists("{outage}"):
                raise Busy
            return open("word").read()
    """
    space.configure(code).suite(scenarios(12)).write("word", "ok")
    space.commit()
    outage.touch()
    space.run(name="base")
    outage.unlink()
    space.cli("pin", "base")
    space.commit()
    space.write(edited, space.read(edited) + "# edited")
    space.cli("resume", "base").assert_fails("pinned baseline", "commit")
    space.git("checkout", edited)
    assert space.cli("resume", "base", "--json").json["counts"]["passed"] == 12


def test_a_pin_that_may_not_be_the_intended_baseline_is_pointed_out(space):
    agent = {"kind": "python", "entry": "agent.py:answer", "model": "glm-5"}
    space.configure(agents={"a": agent, "mini": agent}).suite(scenarios(4))
    first = space.run(name="first").json["run"]
    space.cli("pin", "first")
    space.cli("run", "s", "--agent", "mini")
    assert f"It replaces {first}" in space.cli("pin", "mini").out
    assert "pin is a run" not in space.run("--baseline", "first").err
    notes = space.cli("compare", "run", "--json").err
    assert "a run of the agent mini" in notes and f"--baseline {first}" in notes


def test_a_pinned_trial_that_lost_a_key_is_not_redone_by_a_later_agent(space, monkeypatch):
    monkeypatch.setenv("AGENT_KEY", "sk-made-up-0123456789abcdef")
    code = """
        import os
        def answer(request):
            return "ok " + os.environ["AGENT_KEY"] * (request["scenario"] == "s0")
    """
    space.configure(code, agent={"api_key_env": "AGENT_KEY"}).suite(scenarios(12, contains="ok")).run()
    space.cli("pin", "run")
    space.suite(scenarios(12, not_contains="sorry")).cli("regrade", "run")
    assert space.grade().outcome == "errored"
    space.configure(agent={"api_key_env": "AGENT_KEY"})
    space.cli("resume", "run").assert_fails("pinned baseline")
