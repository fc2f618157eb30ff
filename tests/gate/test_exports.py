"""An export comes back as the run that it was, and writes over nothing of the workspace's."""

import json
from dataclasses import replace

import pytest

from tests.support import logs
from tests.support.space import WRONG_ON_SOME, Space, scenarios
from workbench.records.manifest import Ending, FixtureState, Grading, Manifest, StoredScenario, now
from workbench.records.run import Run, empty_results
from workbench.records.trace import PERSONA, Message, ToolCall, Trace
from workbench.records.trace_store import TracesInMemory
from workbench.records.trial import Criterion, Grade, Trial
from workbench.store.writer import store_runs

FORMS = pytest.mark.parametrize("form", ["csv", "jsonl"])
MESSAGES = [
    Message("system", "About the user: a child", name=PERSONA),
    Message("user", "cafe\u0301\0"),
    Message("assistant", tool_calls=[ToolCall("c", "search", "{broken")], reasoning="hm"),
    Message("tool", "found", tool_call_id="c"),
    Message("assistant", "", refused=True),
    Message("assistant", "It is", cut_off=True),
]
BREACH = Criterion("no_leak", "check", False, "a card\r\nnumber")
UNDECIDED = Criterion("rubric:r", "rubric", None, "the judge was down")
ENDINGS = [
    (Trial("a", 0, retries=2, seconds=1.5, served_model="m-1"), Grade("a", 0, "passed", 100.0)),
    (
        Trial("a", 1, "agent-fault", "bad byte \0"),
        Grade("a", 1, "failed", 0.0, (Criterion("agent", "agent", False, "bad byte \0"),)),
    ),
    (Trial("a", 2, "errored", "HTTP 503"), Grade("a", 2, "errored", error="HTTP 503")),
    (Trial("a", 3, "errored", "HTTP 503"), Grade("a", 3, "failed", 0.0, (BREACH,), "HTTP 503")),
    (Trial("a", 4), Grade("a", 4, "failed", 33.333333333, (BREACH,), judge_tokens=9, judge_cost=0.25)),
    (Trial("a", 5), Grade("a", 5, "skipped-same-family", None, (UNDECIDED,), "no judge may grade it")),
    (Trial("guard", 0), Grade("guard", 0, "errored", None, (BREACH, UNDECIDED), "rubric:r: down")),
]


def store_varied_run(space, ending):
    """A run with every way for a trial to end, and something in every field that a comparison reads."""
    manifest = Manifest(
        format=1,
        id="",
        name="run",
        created=now(),
        source="workbench",
        suite="s",
        suite_version="3",
        agent="a",
        model="house-model",
        families=["qwen"],
        fixtures={"db": FixtureState(7, "abc")},
        left_out=["filtered"],
        left_out_guardrails=["filtered-guard"],
        limits={"timeout": 5.0},
        redone=2,
        ending=ending,
        notes=["The agent's code changed."],
    )
    grading = Grading(
        now(),
        suite="s",
        judge="claude-haiku-4-5",
        judge_version="v",
        judge_code="j",
        judge_simulated=True,
        fingerprints={"a": "workbench:1", "guard": "workbench:2", "total": "workbench:3"},
        check_code={"a": "k"},
    )
    listed = [
        StoredScenario(
            id="a",
            trials=7,
            input=["q"],
            persona="a child",
            tags=["t"],
            links=["fixture db"],
            fingerprint="workbench:4",
        ),
        StoredScenario("guard", 1, ["q"], guardrail=True),
        StoredScenario("total", 2, ["q"], links=["variant group Near"]),
    ]
    metadata = {"guardrail": True, "tags": ["the agent's own"]}
    traces = TracesInMemory()
    trials = []
    for trial, _ in ENDINGS:
        offset = traces.add(Trace(trial.scenario, trial.trial, MESSAGES, metadata))
        trials.append(replace(trial, trace_offset=offset))
    run = Run(manifest, grading, empty_results(listed), traces)
    run.absorb(trials, [grade for _, grade in ENDINGS])
    store_runs(space.configure().workspace.runs, [run])
    return space.stored()


def round_trip(space, form, name="run"):
    for command in (("export", name, "-o", f"out.{form}"), ("import", f"out.{form}", "--name", "back")):
        done = space.cli(*command)
        assert done.code == 0, done.text
    return space.stored("back")


@FORMS
def test_every_grade_and_every_way_to_end_comes_back(space, form):
    run = store_varied_run(space, Ending("finished"))
    back = round_trip(space, form)
    assert list(back.grades()) == list(run.grades())
    assert [replace(trial, trace_offset=None) for trial in back.trials()] == [trial for trial, _ in ENDINGS]
    assert (back.planned, back.counts) == (10, run.counts)
    for name, result in run.results.items():
        assert replace(back.results[name].scenario, input=["q"]) == result.scenario


@FORMS
@pytest.mark.parametrize("ending", [Ending("stopped", "no quota"), Ending("stopped-early", "worse", ["a"])])
def test_all_that_a_comparison_checks_comes_back(space, form, ending):
    run = store_varied_run(space, ending)
    back = round_trip(space, form)
    own = {name: getattr(run.manifest, name) for name in ("id", "name", "created", "source")}
    assert replace(back.manifest, **own) == run.manifest
    assert replace(back.grading, created=run.grading.created, suite="s", scoring="all") == run.grading
    assert space.cli("show", f"out.{form}", "--json").json["state"] == ending.state


def test_an_interrupted_run_does_not_come_back_finished(space):
    store_varied_run(space, None)
    assert round_trip(space, "csv").state == "stopped"


def test_cut_off_replies_personas_and_refusals_come_back(space):
    run = store_varied_run(space, Ending("finished"))
    assert round_trip(space, "jsonl").trace("a", 0) == run.trace("a", 0)


@FORMS
def test_exports_of_runs_on_different_fixtures_are_refused(space, form):
    listed = scenarios(3)
    listed[0]["fixtures"] = ["db"]
    for seed in (1, 2):
        space.configure().suite(listed, fixtures={"db": {"seed": seed}}).run(name=f"seed{seed}")
    space.cli("export", "seed2", "--baseline", "seed1", "-o", f"out.{form}")
    done = space.cli("compare", f"out.{form}")
    assert done.code == 2 and "seed of fixture db" in done.out


def test_exports_of_logs_with_different_scorers_are_refused(space):
    space.write("log", logs.inspect_log())
    for score in ("graded", "parts.a"):
        space.cli("export", "log", "--score", score, "-o", f"{score}.csv")
    assert "scorer differs" in space.cli("compare", "graded.csv", "--baseline", "parts.a.csv").out


@FORMS
def test_scale_does_not_shrink_an_export(space, form):
    space.write("stars.csv", "scenario,score\na,5\nb,4\nc,1\n")
    space.cli("export", "stars.csv", "--scale", 5, "-o", f"out.{form}")
    done = space.cli("compare", "stars.csv", "--baseline", f"out.{form}", "--scale", 5, "--json")
    assert done.json["delta"] == 0


def test_an_export_of_the_release_imports_with_its_nul_and_its_missing_trials(space):
    rows = "run,scenario,trial,score,outcome,reason\nr,a,0,0.0,failed,agent: \0\nr,a,,,,it did not run\n"
    shown = space.cli("show", space.write("old.csv", rows), "--json").json
    assert (shown["planned"], shown["counts"]["failed"], shown["counts"]["errored"]) == (2, 1, 0)


def test_an_edited_export_says_what_it_lost(space):
    store_varied_run(space, Ending("finished"))
    first, *rest = map(json.loads, space.cli("export", "run", "--format", "jsonl").out.splitlines())
    assert "run_details" in space.cli("show", space.write("cut", logs.as_lines(rest)), "--json").err
    space.write("bad", logs.as_lines([first | {"run_details": {"manifest": 1}}, *rest]))
    space.cli("show", "bad").assert_fails("line 1, column run_details")


def test_a_run_is_not_exported_as_its_own_baseline(space):
    store_varied_run(space, Ending("finished"))
    space.cli("export", "run", "--baseline", "run").assert_fails("itself")


def test_a_files_run_is_not_exported_as_its_own_baseline(space):
    space.write("log", logs.promptfoo_log(("gpt-5", "qwen3")))
    space.cli("export", "log#2", "--baseline", "./log#2").assert_fails("log#qwen3", "itself", "another file")
    assert space.cli("export", "log#2", "--baseline", "log#1").code == 0


JUDGE = 'def reply(request):\n    return \'{"reason": "fine", "pass": true}\'\n'


@pytest.fixture
def labelled(space):
    space.write("judge.py", JUDGE)
    space.write("prompt.md", "Be brief.")
    space.write("suites/s/more.csv", "input\nanother question\n")
    space.write("sheet.csv", "input,answer,label\nq1,ok,pass\nq2,no,fail\n")
    space.configure(
        WRONG_ON_SOME,
        {"system_prompt_file": "prompt.md"},
        providers={"p": {"api": "python", "entry": "judge.py:reply"}},
        judges=[{"provider": "p", "model": "claude-a"}],
    )
    space.suite(
        scenarios(3, rubrics=["overall"]),
        rubrics={"overall": {"text": "It is fine."}},
        tables=[{"path": "more.csv", "expected": {"equals": "ok"}}],
    )
    assert space.cli("label", "s", "--import", "sheet.csv").code == 0
    assert space.run().code == 0
    return space


def contents(space):
    return {path: path.read_bytes() for path in space.root.rglob("*") if path.is_file()}


def test_no_export_writes_over_a_file_of_the_workspace(labelled):
    space = labelled
    run = f"runs/{space.stored().id}"
    (space.root / "link.csv").symlink_to("suites/s/labels.jsonl")
    (space.root / "door").symlink_to(run)
    targets = ["workbench.toml", "agent.py", "prompt.md", "link.csv", "runs/baselines.json"]
    targets += [f"suites/s/{name}" for name in ("labels.jsonl", "suite.toml", "new.toml", "more.csv")]
    targets += [f"{run}/trials.jsonl", "door/gradings/1/grades.jsonl", "runs/../suites/s/labels.jsonl"]
    before = contents(space)
    for target in targets:
        space.cli("export", "run", "-o", target).assert_fails(target, "nothing was written")
        space.cli("label", "s", "--export", target).assert_fails(target, "nothing was written")
    space.cli("export", "run", "--format", "triage", "-o", "prompt.md").assert_fails("workbench.toml")
    space.cli("label", "s", "--import", "sheet.csv", "--export", "sheet.csv").assert_fails("being read")
    outside = Space(space.root.parent / "outside")
    outside.write("log", logs.inspect_log())
    outside.cli("export", "log", "-o", space.root / "suites/s/labels.jsonl").assert_fails("its labels")
    outside.cli("export", "log#1", "-o", "log").assert_fails("being read")
    assert contents(space) == before

    kept_elsewhere = (space.root / "suites/s/labels.jsonl").rename(outside.root / "team.jsonl")
    (space.root / "suites/s/labels.jsonl").symlink_to(kept_elsewhere)
    space.cli("label", "s", "--export", kept_elsewhere).assert_fails("its labels")


def test_an_export_may_replace_an_earlier_one_and_imports_back(labelled):
    for target in ("suites/s/out.csv", "runs/out.csv", f"runs/{labelled.stored().id}/triage.md") * 2:
        assert labelled.cli("label", "s", "--export", target).code == 0
    back = labelled.cli("label", "s", "--import", "runs/out.csv", "--json")
    assert back.json == {"added": 0, "left_out": 2}


def test_a_bad_line_of_labels_is_a_note_for_the_gate_and_an_error_for_labelling(labelled):
    space = labelled
    space.write("suites/s/labels.jsonl", "<<<<<<< HEAD\n" + space.read("suites/s/labels.jsonl"))
    done = space.run("--baseline", "run", name="next")
    assert done.code == 0 and "labels.jsonl, line 1" in done.err
    assert "has no labels" not in done.err
    for command in (("calibrate", "s"), ("label", "s", "--export", "out.csv")):
        space.cli(*command).assert_fails("labels.jsonl, line 1")
