import pytest

from tests.support.space import WRONG_ON_SOME, scenarios
from workbench.tasks.doctor import examine_suites, remedy_for
from workbench.tasks.reviewing import Reviewer


def found(space, *flags):
    findings = space.cli("doctor", "--json", *flags).json["findings"]
    return {(finding["kind"], finding["scenario"] or finding["rubric"]) for finding in findings}


def test_a_sound_suite_has_no_findings(space):
    assert found(space.configure().suite(scenarios(6))) == set()


def test_always_failing_saturated_and_noisy_criteria(space):
    code = WRONG_ON_SOME.replace(
        "in wrong else", 'in wrong or (request["scenario"], request["trial"]) == ("s2", 0) else'
    )
    space.configure(code).suite(scenarios(4), trials=2)
    for wrong in ("s0", "s0 s1"):
        space.write("wrong", wrong)
        space.run()
    assert found(space) == {("always-fails", "s0"), ("noisy-pattern", "s2"), ("saturated", "s3")}
    assert "4× expected 'ok'; the answer was 'no'" in space.cli("doctor").out
    space.write("suites/s/suite.toml", "# kept\n" + space.read("suites/s/suite.toml"))
    space.cli("doctor", "--promote")
    assert ("saturated", "s3") not in found(space) and space.read("suites/s/suite.toml").startswith("# kept")
    space.suite(scenarios(4, contains="o"))
    assert found(space) == set()


@pytest.mark.parametrize(
    ("scenario", "kind"),
    [
        ({"input": "Any errors?", "expected": {"not_contains": "error"}}, "self-match"),
        (
            {"expected": {"not_regex": r"\b0\b", "values": [{"name": "n", "ask": "n", "truth": 0}]}},
            "self-match",
        ),
        ({"input": "Sales last week?"}, "relative-date"),
        ({"input": "Sales in the past 30 days?"}, "relative-date"),
        ({"input": "Sales last week?", "anchor_date": "2026-03-02"}, None),
        ({"input": "It is 2 March 2026. Sales last week?"}, None),
        ({"expected": {}}, "no-criteria"),
        ({"expected": {"tools": ["gone"]}}, "missing-tool"),
        ({"expected": {"tools": ["kept"], "forbidden_tools": ["gone"]}}, None),
    ],
)
def test_faults_in_one_scenario(space, scenario, kind):
    space.configure(agent={"tools": ["kept"]}).suite(
        [{"id": "s", "input": "q", "expected": {"equals": "ok"}} | scenario]
    )
    assert found(space) == ({(kind, "s")} if kind else set())


def test_a_large_cluster(space):
    listed = scenarios(15)
    for scenario in listed[:5]:
        scenario["variant_group"] = "big"
    assert found(space.configure().suite(listed)) == {("large-cluster", "s0")}


def test_rubrics_that_are_unused_or_out_of_step_with_their_prompt_rule(space):
    def write(text, rule, prompt):
        space.write("prompt.md", prompt)
        rubrics = {
            "r": {"text": text, "prompt_rule": {"file": "prompt.md", "text": rule}},
            "spare": {"text": "x"},
        }
        return found(space.suite(scenarios(1, rubrics=["r"]), rubrics=rubrics)) - {("unused-rubric", "spare")}

    space.configure()
    assert write("Is brief.", "Be brief.", "Hello. Be\nbrief.") == set()
    assert found(space) == {("unused-rubric", "spare")}
    space.commit()
    assert write("Is brief.", "Be brief.", "Hello.") == {("prompt-rule-gone", "r")}
    assert write("Is terse.", "Be brief.", "Be brief.") == {("prompt-rule-drift", "r")}
    assert write("Is brief.", "Be terse.", "Be terse.") == {("prompt-rule-drift", "r")}
    assert write("Is terse.", "Be terse.", "Be terse.") == set()


def test_a_weight_that_matches_nothing_and_a_simulated_judge_are_named(space):
    provider = {"api": "python", "entry": "judge.py:reply", "simulated": True}
    space.configure(providers={"p": provider}, judges=[{"provider": "p", "model": "claude-a"}])
    space.write("judge.py", "def reply(request): return '{\"pass\": true}'")
    settings = {"rubrics": {"r": {"text": "Fine."}}, "scoring": "weighted", "weights": {"rubric:s": 2}}
    space.suite(scenarios(1, rubrics=["r"]), **settings).run()
    (finding,) = space.cli("doctor", "s", "--json").json["findings"]
    assert finding["kind"] == "unknown-weight" and "Did you mean 'rubric:r'?" in finding["message"]
    assert "simulated" in space.cli("doctor", "s").out


def test_failures_under_a_checks_earlier_module_are_no_finding(space):
    space.configure().suite(scenarios(1, python="checks.py:check"), trials=2)
    space.write("checks.py", "import taste\ndef check(trial): return taste.PASSES")
    space.write("taste.py", "PASSES = False")
    space.run()
    assert found(space) == {("always-fails", "s0")}
    space.write("taste.py", "PASSES = True")
    assert found(space) == set()


def test_a_finding_leads_to_the_line_of_its_criterion_which_its_json_leaves_out(space):
    space.configure().suite(scenarios(1, contains="ok", not_regex="quest"))
    (health,) = examine_suites(space.workspace, "s", promote=False)
    (finding,) = health.findings
    assert remedy_for(finding) == "review"
    draft = Reviewer(space.workspace, health.suite.folder).draft(finding.scenario, finding.rubric)
    assert draft.text.splitlines()[draft.line_of(finding.criterion)] == 'not_regex = ["quest"]'
    (printed,) = space.cli("doctor", "--json").json["findings"]
    assert list(printed) == ["kind", "message", "scenario", "rubric", "evidence", "suite"]
