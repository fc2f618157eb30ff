import pytest

from tests.support.chats import with_chats
from tests.support.space import scenarios
from workbench.errors import WorkbenchError
from workbench.tasks.agents import agents_by_suite
from workbench.tasks.regrading import RegradeRequest, carry_out, plan_regrades
from workbench.tasks.reviewing import run_to_end
from workbench.tasks.suites import lend_judge, new_suite_for, own_suite_folder


def test_a_new_suite_holds_an_import_without_making_it_a_run_of_that_suite(space):
    with_chats(space, suites=["s"])
    run = space.stored("chats")
    assert own_suite_folder(space.workspace, run) is None
    for name in ("", "../up", "a/b", ".hidden", "s"):
        with pytest.raises(WorkbenchError):
            new_suite_for(space.workspace, run, name)
    folder = new_suite_for(space.workspace, run, "prod")
    assert own_suite_folder(space.workspace, space.stored("chats")) == folder
    assert space.stored("chats").manifest == run.manifest
    space.cli("run", "prod", "--agent", "a").assert_fails("has no scenarios")
    assert space.cli("doctor", "prod").code == 0
    lend_judge(space.workspace, 0, "prod")
    assert space.workspace.config.judges[0].suites == ["s", "prod"]


def test_traces_stay_unscored_until_a_judge_may_grade_them(space):
    with_chats(space)
    space.cli("regrade", "chats").assert_fails("--family")
    space.cli("regrade", "chats", "--family", "claude-haiku").assert_fails("of the agent's family")
    run = space.stored("chats")
    assert run.is_unscored and run.manifest.families == []
    assert (
        space.cli("regrade", "chats", "--family", "gpt-5", "--json").json["runs"][0]["counts"]["passed"] == 2
    )
    space.cli("regrade", "chats", "--family", "glm").assert_fails("of the family openai")


def test_a_plan_is_carried_out_as_it_was_counted(space):
    with_chats(space)
    request = RegradeRequest(suite="s", family="glm")
    [plan] = run_to_end(plan_regrades(space.workspace, [space.stored("chats")], request, lambda *_: None))
    space.replace("suites/s/suite.toml", "[rubrics.kind]", '[rubrics.new]\ntext = "New."\n[rubrics.kind]')
    assert run_to_end(carry_out(plan)).after.counts.graded == 3
    assert len(space.read("calls")) == plan.calls == 6


def test_an_agent_that_lives_in_another_suite_is_not_offered(space):
    agents = {
        "anywhere": {"kind": "python", "entry": "agent.py:answer"},
        "of_s": {"kind": "python", "entry": "suites/s/agent.py:answer"},
        "of_s2": {"kind": "command", "command": ["python", "./suites/s2/agent.py"]},
    }
    space.write("workbench.toml", {"agents": agents})
    space.suite(scenarios(1)).suite(scenarios(1), name="s2")
    assert agents_by_suite(space.workspace) == {"s": ["anywhere", "of_s"], "s2": ["anywhere", "of_s2"]}
