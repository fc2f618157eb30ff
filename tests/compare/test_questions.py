"""--margin, --scope and --max-rise, and how each could let a worse agent pass."""

from xml.etree import ElementTree

import pytest

import workbench
from tests.support.space import WRONG_ON_SOME, scenarios
from tests.support.tables import compare_scores, failing, write_scores


def test_a_loss_that_hides_in_the_noise_fails_a_margin(space):
    runs = (failing(0, 60), failing(3, 60))
    assert compare_scores(space, *runs).code == 0
    result = compare_scores(space, *runs, "--margin", 10, "--json")
    assert (result.code, result.json["verdict"]) == (1, "no-reliable-change")
    assert result.json["margin"] == {
        "points": 10,
        "passed": False,
        "loss_ruled_out": pytest.approx(13.76, abs=0.01),
    }
    assert "Not shown to be within 10 points" in compare_scores(space, *runs, "--margin", 10).out
    junit = compare_scores(space, *runs, "--margin", 10, "--format", "junit").out
    assert ElementTree.fromstring(junit).get("failures") == "1"


def test_a_reliable_loss_within_the_margin_passes_but_never_with_an_alarm(space):
    runs = (failing(0, 200), failing(8, 200))
    assert compare_scores(space, *runs).code == 1
    passed = compare_scores(space, *runs, "--margin", 10)
    assert passed.code == 0 and "REGRESSION" in passed.out and "No worse than 10 points" in passed.out
    junit = compare_scores(space, *runs, "--margin", 10, "--format", "junit").out
    assert ElementTree.fromstring(junit).get("failures") == "0"
    assert compare_scores(space, *runs, "--margin", 10, guardrail=lambda number: number == 0).code == 1


def test_a_pass_that_rests_on_errored_trials_is_refused(space):
    runs = (failing(0, 100), ["e"] * 6 + failing(0, 94))
    result = compare_scores(space, *runs, "--margin", 8, "--json")
    assert (result.code, result.json["margin"]["passed"]) == (2, False)
    assert "within 8 points" in result.json["reasons"][0]
    assert compare_scores(space, *runs, "--margin", 8, "--allow-partial").code == 0
    assert compare_scores(space, *runs, "--margin", 20).code == 0


def test_a_margin_that_equal_agents_cannot_pass_is_refused_before_any_call(space):
    space.configure(margin=5).suite(scenarios(20), trials=5)
    assert space.run(name="base").code == 0
    space.cli("pin", "base")
    refused = space.run()
    assert (refused.code, refused.json["run"], space.landed()) == (2, None, 100)
    assert "--scope suite" in refused.json["reasons"][0]
    assert space.run("--scope", "suite").json["comparison"]["margin"]["passed"]
    assert space.run("--only", "s0").json["counts"]["passed"] == 5
    assert (
        space.cli("compare", space.stored("base").id, "--baseline", "run", "--margin", "none", "--json").json[
            "margin"
        ]
        is None
    )


def test_a_margin_never_passes_a_crashed_agent_or_a_run_that_stopped_early(space):
    space.configure(WRONG_ON_SOME).suite(scenarios(40)).run(name="base")
    space.cli("pin", "base")
    space.write("wrong", " ".join(f"s{number}" for number in range(28)))
    assert space.run("--stop-early", "--concurrency", 1).json["state"] == "stopped-early"
    assert space.cli("compare", "run", "--margin", 100).code != 0
    with_margin = space.run("--stop-early", "--margin", 95).json
    assert (with_margin["state"], with_margin["exit_code"]) == ("finished", 0)
    space.write("agent.py", "def answer(request): raise ValueError")
    assert space.run("--margin", 70, "--baseline", with_margin["run"]).code == 2


def test_three_of_fifty_that_break_get_a_note_and_are_a_regression_on_the_suite(space):
    runs = (failing(0, 50, trials=3), failing(3, 50, trials=3))
    default = compare_scores(space, *runs, "--json").json
    assert (default["verdict"], default["scope"], default["rounds"]) == (
        "no-reliable-change",
        "similar",
        None,
    )
    assert default["notes"][0].startswith(
        "On these 50 scenarios it is 6.0 points worse; on others like them, we"
    )
    on_the_suite = compare_scores(space, *runs, "--scope", "suite", "--json").json
    assert (on_the_suite["verdict"], on_the_suite["scope"], on_the_suite["exit_code"]) == (
        "regression",
        "suite",
        1,
    )
    assert on_the_suite["ci"] == pytest.approx([-8.645, -3.355], abs=0.001)
    assert "exactly these scenarios" in compare_scores(space, *runs, "--scope", "suite").out


def test_scenarios_that_break_outright_among_flaky_ones_are_named(space):
    before = failing(0, 3, trials=3) + ["110", "100"] * 24
    after = failing(3, 3, trials=3) + ["110"] * 48
    after[3:43] = before[3:43]
    notes = compare_scores(space, before, after, "--json").json["notes"]
    assert "3 scenarios went from always right to always wrong (s0, s1, s2), and none the other way." in notes


def test_the_suites_scope_needs_repeats_and_no_clusters(space):
    single = compare_scores(space, failing(0, 50), failing(3, 50), "--scope", "suite", "--json").json
    assert single["scope"] == "similar" and "needs two trials" in single["notes"][0]
    # An outage that leaves a scenario one trial must not widen the question, and so let the loss through.
    holed = [*failing(3, 49, trials=2), "1e"]
    assert compare_scores(space, failing(0, 50, trials=2), holed, "--scope", "suite").code == 1
    runs = (failing(0, 20, trials=3), failing(5, 20, trials=3))
    assert compare_scores(space, *runs, cluster="one").code == 2
    for form in ("text", "markdown", "html"):
        assert compare_scores(space, *runs, "--scope", "suite", "--format", form, cluster="one").code == 1


def test_a_margin_on_the_suite_is_advised_when_outages_leave_no_scenario_repeats_in_both_runs(space):
    baseline = ["11"] + ["1e"] * 19
    candidate = ["1e"] * 19 + ["11"]
    result = compare_scores(space, baseline, candidate, "--scope", "suite", "--margin", 20, "--allow-partial")
    assert result.code == 1 and "Run more trials" in result.out


def test_the_workspace_sets_the_question_and_a_flag_or_an_argument_overrules_it(space):
    space.configure(scope="suite", margin=4, method="calibrated")
    runs = (failing(0, 50, trials=3), failing(3, 50, trials=3))
    result = compare_scores(space, *runs, "--json").json
    assert (result["scope"], result["margin"]["points"], result["exit_code"]) == ("suite", 4, 1)
    files = (space.root / "cand.csv", space.root / "base.csv")
    by_api = workbench.compare_runs(*files, workspace=space.root, margin=20, scope="similar")
    assert (by_api.exit_code, by_api.data["scope"]) == (0, "similar") and "No worse than 20" in by_api.summary
    for wrong in ({"margin": -1}, {"margin": float("nan")}, {"scope": "all"}):
        with pytest.raises(workbench.WorkbenchError):
            workbench.compare_runs(*files, workspace=space.root, **wrong)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--margin", "0"], "above 0"),
        (["--margin", "nan"], "above 0"),
        (["--max-rise", "20"], "DRIVER=PERCENT"),
        (["--max-rise", "costs=20"], "Did you mean 'cost'"),
    ],
)
def test_a_bad_flag_says_how_to_write_it(space, flags, said):
    compare_scores(space, failing(0, 5), failing(0, 5), *flags).assert_fails(said)


def test_a_budget_fails_only_a_reliable_rise_and_never_passes_an_unknown_one(space):
    def with_costs(cost, *flags):
        write_scores(space, "cand", failing(0, 12), cost=cost)
        return space.cli("compare", "cand.csv", "--baseline", "base.csv", "--json", *flags)

    write_scores(space, "base", failing(0, 12), cost=0.001)
    dear = with_costs(0.009)
    assert dear.code == 0 and "costs 9.0 times as much" in dear.err
    over = with_costs(0.009, "--max-rise", "cost=20")
    assert over.code == 1
    assert over.json["budgets"] == [
        {"driver": "cost", "limit": 20, "rise": pytest.approx(800), "exceeded": True}
    ]
    assert with_costs(0.0012, "--max-rise", "cost=20").code == 0
    noisy = with_costs(lambda number: 0.005 if number == 0 else 0.001, "--max-rise", "cost=20")
    assert noisy.code == 0 and noisy.json["budgets"][0]["rise"] > 20
    unknown = with_costs(lambda number: "" if number % 2 else 0.001, "--max-rise", "cost=20")
    assert (unknown.code, unknown.json["budgets"][0]["exceeded"]) == (2, None)
    assert with_costs(0.001, "--max-rise", "input_tokens=20").code == 2


def test_an_outage_is_not_blamed_for_a_margin_that_is_not_shown(space):
    holed = ["e"] * 2 + failing(0, 48)
    assert compare_scores(space, failing(0, 50), failing(0, 50), "--margin", 8.2).code == 0
    assert compare_scores(space, failing(0, 50), holed, "--margin", 8.2).code == 2
    assert compare_scores(space, failing(0, 50), ["e"] * 2 + failing(9, 48), "--margin", 8.2).code == 1


def test_a_report_asks_what_the_runs_flags_asked_and_follows_the_workspace_for_the_rest(space):
    space.configure(WRONG_ON_SOME, margin=30).suite(scenarios(40)).cli(
        "pin", space.run(name="base").json["run"]
    )
    space.write("wrong", "s0 s1")
    assert (space.run("--margin", 12, name="flagged").code, space.run(name="plain").code) == (1, 0)
    assert space.cli("compare", "flagged", "--format", "junit").code == 1
    assert space.cli("compare", "flagged", "--margin", "none").code == 0
    space.replace("workbench.toml", "margin = 30", "margin = 12")
    assert space.cli("compare", "plain").code == 1
