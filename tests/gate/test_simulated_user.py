"""Another user moves a score as another agent does, so it must never pass for one."""

import pytest

from tests.support.space import scenarios
from workbench.workspace.edit_suite import add_variant, criteria_text, set_criteria
from workbench.workspace.load_suite import load_suite

DONE = 'def user(request):\n    return \'{"message": "", "done": true}\'\n'
PROVIDERS = {"p": {"api": "python", "entry": "user.py:user", "simulated": True}}
USER = {"provider": "p", "model": "pretend"}
HISTORY = [{"role": "user", "content": "two\nlines"}, {"role": "assistant", "content": "hello"}]


def with_user(space, **changes):
    return space.configure(providers=PROVIDERS, user=USER | changes)


def with_goal(space, **changes):
    first, *others = scenarios(3)
    return space.suite([first | {"user_goal": "a refund", "history": HISTORY} | changes, *others])


@pytest.fixture
def pinned(space):
    space.write("user.py", DONE)
    assert with_goal(with_user(space)).run(name="base").code == 0
    space.cli("pin", "base")
    return space


def test_another_user_is_refused_by_compare_runs_resume_and_an_export(pinned):
    same = with_user(pinned, max_tokens=99, price={"input": 1, "output": 1}).run(name="same")
    assert same.json["comparison"]["verdict"] == "no-reliable-change"
    assert "simulated user" in pinned.cli("show", "same").out.splitlines()[0]

    other = with_user(pinned, model="other").run(name="other")
    assert other.code == 2
    assert "model differs: baseline pretend, candidate other. Restore [user]" in other.out
    listing = pinned.cli("runs", "--json")
    assert listing.out.count("simulated user differs") == 1
    assert all(run["simulated"] for run in listing.json["runs"])
    pinned.cli("resume", "base").assert_fails("model changed from pretend to other")
    for name in ("base", "other"):
        pinned.write(f"{name}.csv", pinned.cli("export", name).out)
    assert (
        "baseline pretend, candidate other"
        in pinned.cli("compare", "other.csv", "--baseline", "base.csv").out
    )

    pinned.write("user.py", DONE.replace('""', '"bye"'))
    changed = with_user(pinned, system_prompt="Be curt.", temperature=1, max_turns=3).run()
    assert changed.code == 2
    for part in ("prompt", "parameters", "code"):
        assert f"in its {part} (baseline " in changed.out
    assert "in its max_turns (baseline 10, candidate 3)" in changed.out
    pinned.cli("resume", "base").assert_fails("of the simulated user pretend changed")
    without_goals = pinned.run("--only", "s1,s2")
    assert "simulated user" not in " ".join(without_goals.json["comparison"]["reasons"])


def test_a_refusal_names_the_history_or_goal_that_changed(pinned):
    assert "for s0, the history differs" in with_goal(pinned, history=HISTORY[:1]).run().out
    said = "the user_goal differs: baseline a refund, candidate a swap."
    assert said in with_goal(pinned, user_goal="a swap").run().out


def test_both_arms_of_a_paired_run_meet_the_working_trees_user(space):
    space.write("user.py", "def user(request):\n    raise ValueError('the old user')\n")
    with_goal(with_user(space, model="old")).commit()
    space.write("user.py", DONE)
    comparison = with_user(space).run("--paired-with", "main").json["comparison"]
    assert comparison["verdict"] == "no-reliable-change"
    assert comparison["baseline"]["user"] == comparison["candidate"]["user"] == "pretend"


def test_run_warns_of_too_few_clusters_and_still_runs(space):
    joined = [scenario | {"fixtures": ["shop"]} for scenario in scenarios(3)]
    done = space.configure().suite(joined, fixtures={"shop": {"seed": 1}}).run()
    assert done.json["counts"]["passed"] == 3
    for words in ("3 scenarios in 1 cluster", "joined by fixture shop", "cluster = false"):
        assert words in done.err
    space.suite(joined, fixtures={"shop": {"seed": 1, "cluster": False}})
    assert "Warning" not in space.run().err
    assert "the filter leaves 2 scenarios in 2 clusters" in space.run("--only", "s0,s1").err
    assert "Warning" not in space.run("--only", "s0").err


def test_a_variant_and_an_edit_keep_the_keys_of_goals_history_and_state(space):
    expected = {
        "end_state": {"calls": [{"tool": "refund", "arguments": {"order": {"id": 1}}}]},
        "queries": [{"sql": "SELECT 1", "equals": [[1, "a"]]}],
        "command": ["true"],
    }
    scenario = {"id": "g", "user_goal": "x", "max_turns": 3, "history": HISTORY, "fixtures": ["shop"]}
    scenario |= {"metadata": {"order id": {"values": [1]}}, "expected": expected}
    space.write("suites/s/shop.py", "def build(path, seed): ...\ndef refund(order): ...\n")
    fixtures = {"shop": {"build": "shop.py:build", "writable": True, "cluster": False}}
    tools = {"refund": {"python": "shop.py:refund", "description": "Refunds."}}
    folder = space.configure().suite([scenario], fixtures=fixtures, tools=tools).root / "suites/s"
    add_variant(folder, "g", ["reworded"])
    add_variant(folder, "g", [])
    loaded = load_suite(folder).scenarios
    for name, turns in (("g-v2", ["reworded"]), ("g-v3", [])):
        assert loaded[name] == loaded["g"].model_copy(
            update={"id": name, "input": turns, "tags": ["regression"]}
        )
    for name in ("g", "g-v2"):
        seen = criteria_text(loaded[name])
        set_criteria(
            folder, name, seen, 'end_state = "unchanged"\nqueries = [{ sql = "SELECT 2", equals = 0 }]'
        )
        edited = load_suite(folder).scenarios[name]
        assert edited.expected.end_state == "unchanged"
        set_criteria(folder, name, criteria_text(edited), seen)
        assert load_suite(folder).scenarios[name] == loaded[name]


def test_a_note_counts_a_recorded_agents_trials_that_made_no_call(space, server):
    space.configure(agent={"record": "p"}, providers=server.provider()).suite(scenarios(1))
    assert "run answered 1 trial with no recorded call to p" in space.run().err
    assert "no recorded call" not in space.configure().run().err
