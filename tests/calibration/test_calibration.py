import json
from collections import Counter

import pytest

from tests.support import logs
from tests.support.space import Space, scenarios
from workbench.calibration.queue import LabelQueue, pick_for_labelling
from workbench.errors import WorkbenchError
from workbench.records.trace import Trace
from workbench.store.labels import read_labels
from workbench.system.loop import no_progress
from workbench.tasks.calibrating import Calibrator
from workbench.tasks.labelling import switch_mode
from workbench.tasks.reviewing import Reviewer, run_to_end, start_review
from workbench.workspace.load_suite import load_suite

AGENT = """
    import os, random
    def answer(request):
        name = f"{open('who').read()} {request['scenario']} {request['trial']}"
        return f"{'good' if random.Random(name).random() < 0.7 else 'poor'} {name}"
"""
# It passes a third of one family's poor answers, which is 10 points. `flips` is its chance to stray.
JUDGE = """
    import json, random
    strays = random.Random(0)
    def reply(request):
        asked = json.loads(request["messages"][-1]["content"])
        open("calls", "a").write("x")
        answer = asked["final_answer"]
        leans = "qwen" in answer and "strict" not in asked["rubric"]
        leans = leans and random.Random(answer).random() < 1 / 3
        passed = (answer.startswith("good") or leans) != (strays.random() < request["params"].get("flips", 0))
        return json.dumps({"reason": "leaning" if leans else "plain", "pass": passed})
"""
RUBRICS = {"r": {"text": "It is good.", "prompt_rule": {"file": "prompt.md", "text": "Be good."}}}


def graded(space, count=10, trials=3, **params):
    judges = [
        {"provider": "p", "model": "claude-a", "params": params},
        {"provider": "p", "model": "gemini-b"},
    ]
    space.suite(scenarios(count, rubrics=["r"]), trials=trials, rubrics=RUBRICS).write("judge.py", JUDGE)
    space.write("prompt.md", "Be good.")
    for model in ("glm-5", "qwen3"):
        space.configure(
            AGENT,
            {"model": model},
            providers={"p": {"api": "python", "entry": "judge.py:reply"}},
            judges=judges,
        )
        space.write("who", model)
        space.run(name=model)
    space.cli("pin", "glm-5")
    return space


def queue(space, author="model-labeller", **options):
    return LabelQueue(space.workspace, load_suite(space.root / "suites/s"), author, seed=1, **options)


def label(labelling, count):
    for _ in range(count):
        labelling.answer(Trace("", 0, labelling.current.messages).answer.startswith("good"))
    return labelling


def labels(space):
    return read_labels(space.root / "suites/s")


def report(space, *flags):
    return space.cli("calibrate", "s", "--json", *flags).json["reports"][0]


def true_pass_rate(run):
    good = [run.trace_of(trial).answer.startswith("good") for trial in run.trials()]
    return 100 * sum(good) / len(good)


def test_agreement_from_a_public_table(space, shared):
    table = shared / "data/nq301-judges/labels.csv"
    result = space.cli(
        "calibrate", "--table", table, "--human", "human", "--judge", "gpt4_verdict", "--json"
    ).json
    assert [round(result[key], 3) for key in ("n", "kappa", "tpr", "tnr")] == [1487, 0.695, 0.832, 0.867]


def test_agreement_from_any_table_and_the_gate(space):
    space.write(
        "t.csv",
        "Me;It\n" + "yes;pass\n" * 20 + "no;pass\n" * 10 + "yes;fail\n" * 5 + "no;fail\n" * 15 + "yes;\n",
    )
    command = ("calibrate", "--table", "t.csv", "--human", "me", "--judge", "it", "--json", "--min-kappa")
    done = space.cli(*command, 0.3)
    assert {key: done.json[key] for key in ("n", "tp", "fp", "fn", "tn", "left_out")} == {
        "n": 50,
        "tp": 20,
        "fp": 10,
        "fn": 5,
        "tn": 15,
        "left_out": 1,
    }
    assert (done.json["kappa"], done.json["tpr"], done.json["tnr"]) == pytest.approx((0.4, 0.8, 0.6))
    assert done.json["tpr_ci"] == pytest.approx([0.6087, 0.9114], abs=1e-4)
    assert (done.code, space.cli(*command, 0.5).code) == (0, 1)


def test_a_planted_lean_is_found_and_sized_and_corrected_for(space):
    label(queue(graded(space, 150, 4)), 800)
    found = report(space)
    assert (found["lean"]["lenient_to"], found["lean"]["compared_with"]) == ("qwen", "glm")
    assert 0 < found["lean"]["ci"][0] < 10 < found["lean"]["ci"][1] < 20
    corrected = found["corrected"]
    true_delta = true_pass_rate(space.stored("qwen3")) - true_pass_rate(space.stored("glm-5"))
    assert corrected["ci"][0] < true_delta < corrected["ci"][1]
    assert abs(corrected["delta"] - true_delta) < 4 < abs(corrected["judged_delta"] - true_delta)


def test_a_planted_flip_rate_is_found_and_sized_and_frames_a_review(space):
    noise = report(graded(space, 30, flips=0.1), "--repeats", 5)["noise"]
    assert 0.05 < noise["flip_rate_ci"][0] < 0.1 < noise["flip_rate_ci"][1] < 0.16
    assert 0 < noise["mde_cost"] < noise["mde"]
    space.replace("suites/s/suite.toml", "It is good.", "It is quite good.")
    assert any(
        "within the judge's own noise" in note for note in space.cli("review", "s", "--json").json["notes"]
    )


def test_the_queue_is_balanced_across_runs_and_stores_its_probabilities(space):
    given = label(queue(graded(space, 50)), 80).given
    verdicts = Counter(each.example.judge_passed for each in given)
    failed = sum(space.stored(name).counts.failed for name in ("glm-5", "qwen3"))
    assert failed < 100 and 30 <= verdicts[False] <= 50 and len({each.example.run for each in given}) == 2
    assert {each.example.probability for each in given if not each.example.judge_passed} == {0.5 / failed}
    assert 0 < sum(each.example.held_out for each in given) < 45


def test_undo_skip_reconfirm_and_a_second_opinion(space):
    labelling = label(queue(graded(space)), 3)
    last = labelling.given[-1].example
    assert labelling.undo() and labelling.current == last and len(labels(space)) == 2
    labelling.skip()
    assert labelling.current != last and last.id not in {each.example.id for each in labels(space)}
    label(labelling, 10)
    assert label(queue(space, "other-model", mode="second-opinion"), 12).current is None
    assert report(space)["between_labellers"]["kappa"] == 1
    space.replace("suites/s/suite.toml", "It is good.", "It is quite good.")
    assert report(space)["stale_labels"] == 24
    again = label(queue(space, mode="reconfirm"), 12)
    assert switch_mode(space.workspace, again, "second-opinion").mode == "second-opinion"
    assert switch_mode(space.workspace, again, "reconfirm").mode == "new"
    assert again.undo() and len(labels(space)) == 24 and report(space)["stale_labels"] == 13


def test_picked_examples_come_first_and_stay_out_of_the_estimates(space):
    graded(space)
    pick_for_labelling(
        space.workspace,
        load_suite(space.root / "suites/s"),
        space.stored("qwen3"),
        space.grade("s4", 1, "qwen3"),
    )
    labelling = queue(space)
    assert (labelling.current.scenario, labelling.current.trial, labelling.current.selection) == (
        "s4",
        1,
        "picked",
    )
    label(labelling, 11)
    assert report(space)["agreement"]["n"] == 10


def test_labels_outlive_their_runs_and_merge_in_git(space):
    label(queue(graded(space)), 1)
    space.commit()
    for branch in ("one", "two"):
        space.git("checkout", "-qb", branch, "main")
        label(queue(space, branch), 10)
        space.commit()
    space.git("merge", "-q", "--no-edit", "one")
    space.git("rm", "-rqf", "runs")
    assert len(labels(space)) == 21
    both = space.cli("calibrate", "s", "--judge", "claude-a", "--judge", "gemini-b", "--json")
    first, second = both.json["reports"]
    assert (first["judge"], second["judge"]) == ("claude-a", "gemini-b")
    assert first["agreement"]["n"] > 0
    assert first["agreement"] == second["agreement"]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_labels_export_and_import_unchanged(space, tmp_path, form):
    labelling = label(queue(graded(space)), 4)
    labelling.answer(False, '=SUM(1), "é"\nmore')
    space.cli("label", "s", "--export", tmp_path / f"labels.{form}")
    other = Space(tmp_path / "other").configure().suite([], rubrics=RUBRICS)
    assert other.cli("label", "--import", tmp_path / f"labels.{form}", "--json").json["added"] == 5
    assert labels(other) == labels(space)
    assert other.cli("label", "--import", tmp_path / f"labels.{form}", "--json").json["added"] == 0


def test_labels_import_from_a_spreadsheet_whole_or_not_at_all(space):
    graded(space).write("t.csv", "Reply;OK\ngood one;yes\npoor one;maybe\n")
    command = (
        "label",
        "--import",
        "t.csv",
        "--column",
        "answer=Reply",
        "--column",
        "label=OK",
        "--author",
        "model-labeller",
    )
    space.cli(*command).assert_fails("line 3", "maybe")
    assert labels(space) == []
    space.replace("t.csv", "maybe", "no")
    space.cli(*command)
    assert report(space)["agreement"]["kappa"] == 1


def test_imported_traces_can_be_labelled(space):
    space.configure().suite([], rubrics=RUBRICS).cli(
        "import", space.write("log", logs.tau2_log()), "--suite", "s"
    )
    assert [each.example.probability for each in label(queue(space), 2).given] == [1 / 8] * 2


def test_a_comparison_says_when_its_judge_is_unlabelled_or_poor(space):
    graded(space)
    assert "has no labels" in space.cli("compare", "qwen3").out
    assert space.cli("calibrate", "s", "--min-kappa", 0.5).code == 2
    labelling = queue(space)
    for number in range(30):
        labelling.answer(number % 2 == 0)
    assert "is poor" in space.cli("compare", "qwen3").out
    assert space.cli("calibrate", "s", "--min-kappa", 0.5).code == 1


@pytest.mark.parametrize("with_git", [True, False])
def test_review_shows_cost_then_flips_and_changes_no_run_until_accepted(space, with_git):
    label(queue(graded(space, 20)), 120)
    if with_git:
        space.commit()
    assert space.cli("review", "s", "--json").json["changes"] == []
    space.replace("suites/s/suite.toml", "It is good.", "It is good, on a strict view.")
    space.write("agent.py", "raise SystemExit")
    space.write("calls", "")
    before = sorted(space.root.glob("runs/**/*"))
    plan = space.cli("review", "s", "--dry-run", "--json").json
    assert (plan["calls"], plan["flips"], space.read("calls")) == (120, [], "")
    result = space.cli("review", "s", "--json").json
    assert len(space.read("calls")) == 120 and sorted(space.root.glob("runs/**/*")) == before
    assert {(f["before"], f["after"], f["reason_before"], f["reason"]) for f in result["flips"]} == {
        (True, False, "leaning", "plain")
    }
    (effect,) = result["labels"]
    assert (effect["fixed"], effect["broken"]) == (len(result["flips"]), 0)
    assert effect["tuning"]["before"]["kappa"] < 1
    assert effect["tuning"]["after"]["kappa"] == effect["held_out"]["after"]["kappa"] == 1
    assert any("prompt rule in prompt.md did not" in note for note in result["notes"])
    assert space.cli("review", "s", "--accept", "--json").json["accepted"] and len(space.read("calls")) == 120
    assert json.loads(space.read("runs/baselines.json"))["s"]["glm-5"]["grading"] == "2"
    compared = space.cli("compare", "qwen3", "--json").json
    assert compared["candidate"]["mean"] == result["runs"][1]["after"]
    assert not any("judge" in note for note in compared["notes"])


def test_review_covers_a_change_of_judge_or_of_one_scenarios_criteria(space):
    graded(space).commit()
    listed = scenarios(10, rubrics=["r"])
    space.suite(
        [listed[0] | {"expected": {"rubrics": ["r"], "contains": "never"}}, *listed[1:]],
        trials=3,
        rubrics=RUBRICS,
    )
    result = space.cli("review", "s", "--json").json
    assert result["calls"] == 0 and {(flip["scenario"], flip["criterion"]) for flip in result["flips"]} == {
        ("s0", "contains")
    }
    space.git("checkout", "suites")
    space.replace("workbench.toml", "claude-a", "claude-c")
    result = space.cli("review", "s", "--commit", "--json").json
    assert (result["calls"], result["changes"][0]["kind"], space.stored("qwen3").grading.judge) == (
        60,
        "judge",
        "claude-c",
    )
    assert space.git("show", "--name-only", "--format=").split() == ["workbench.toml"]


def test_the_gate_rests_on_the_judge_as_it_is_now_and_on_nearly_all_labels(space):
    label(queue(graded(space)), 40)
    assert space.cli("calibrate", "s", "--min-kappa", 0.5).code == 0
    space.write("judge.py", "def reply(request): return '{\"pass\": true}'")
    assert space.cli("calibrate", "s", "--min-kappa", 0.5).code == 1
    space.replace("judge.py", "return", "return 'down' if 'glm' in str(request) else")
    assert space.cli("calibrate", "s", "--min-kappa", -1).code == 2


def test_verdicts_and_noise_go_with_an_edit_to_a_module_of_the_judge(space):
    judge = """
        import json, taste
        def reply(request):
            answer = json.loads(request["messages"][-1]["content"])["final_answer"]
            return json.dumps({"reason": "taste", "pass": answer.startswith(taste.LIKED)})
    """
    provider = {"api": "python", "entry": "judge.py:reply"}
    space.configure(AGENT, providers={"p": provider}, judges=[{"provider": "p", "model": "claude-a"}])
    space.suite(scenarios(20, rubrics=["r"]), rubrics={"r": {"text": "It is good."}})
    for name, text in {"judge.py": judge, "taste.py": "LIKED = 'good'", "who": "glm-5"}.items():
        space.write(name, text)
    space.run(name="before")
    label(queue(space), 20)
    first = report(space, "--repeats", 2)
    assert first["agreement"]["kappa"] == pytest.approx(1) and report(space)["noise"]

    space.write("taste.py", "LIKED = 'poor'")
    edited = report(space)
    assert edited["agreement"]["kappa"] < 0 and edited["noise"] is None
    space.cli("regrade", "before")
    space.run(name="after")
    assert "is poor" in space.cli("compare", "after", "--baseline", "before").out

    file = space.root / "suites/s/labels.jsonl"
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    for line in lines:
        del line["example"]["judge_code"]
    file.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    assert report(space)["agreement"]["kappa"] == pytest.approx(1)


def test_a_reviewer_calls_the_judge_only_after_a_plan_and_cannot_discard_what_was_accepted(space):
    graded(space, 2, 1).write("calls", "")
    reviewer = Reviewer(space.workspace, space.root / "suites/s")
    as_it_was = start_review(space.workspace, "s", [])
    reviewer.save(reviewer.draft(scenario=None, rubric="r"), "It is quite good.")
    assert run_to_end(as_it_was.plan()).edit.changes == []

    plan = run_to_end(reviewer.ask_judge(None))
    assert (plan.calls_needed, space.read("calls")) == (4, "")
    review = run_to_end(reviewer.ask_judge(plan))
    assert review.is_finished and len(space.read("calls")) == 4

    accepted = reviewer.accept(review)
    assert (accepted.runs_regraded, accepted.pins_moved) == (2, 1)
    assert reviewer.commit_offer(review) is None
    with pytest.raises(WorkbenchError, match="No edit made in Review"):
        reviewer.files_to_restore()


def test_a_calibrator_makes_the_calls_that_it_planned_and_no_others(space):
    label(queue(graded(space, 2, 1)), 3)
    space.write("calls", "")
    calibrator = Calibrator(space.workspace, space.root / "suites/s")
    calibrator.toggle_all_judges()
    reports = run_to_end(calibrator.measure(calibrator.free_request, no_progress))
    assert [each.judge for each in reports] == ["claude-a", "gemini-b"]

    plan = calibrator.plan_unseen(reports)
    assert (plan.calls, space.read("calls")) == (3, "")
    run_to_end(calibrator.measure(plan.request, no_progress))
    assert len(space.read("calls")) == 3


def test_an_export_that_is_refused_stops_the_import_before_it(space):
    space.configure().suite([], rubrics=RUBRICS).write("t.csv", "answer,label\ngood,pass\n")
    space.cli("label", "--import", "t.csv", "--export", "x.xlsx").assert_fails("CSV or JSONL")
    assert labels(space) == []
