"""`explain`: what differs between two runs, and what is only noise."""

import pytest

from tests.release.stored import unfinished_workspace
from tests.support import logs
from tests.support.acting import cancels_wrongly
from tests.support.server import chat
from tests.support.space import scenarios
from workbench.records.setup import flat_settings


def explained(space, *arguments):
    done = space.cli("explain", *arguments, "--json")
    assert done.code == 0, done.text
    return done.json


def flagged(explanation):
    return [behaviour["name"] for behaviour in explanation["behaviours"] if behaviour["flagged"]]


def behaviour(explanation, name):
    return next(each for each in explanation["behaviours"] if each["name"] == name)


def action(explanation, kind, tool):
    return next(each for each in explanation["actions"] if (each["kind"], each["tool"]) == (kind, tool))


def test_it_counts_flips_and_actions_and_flags_only_what_is_beyond_noise(space):
    found = explained(cancels_wrongly(space), "run")
    assert found["flips"] == {"fixed": 1, "broke": 3, "still_failing": 0, "still_passing": 8}
    assert found["scenarios"]["broke"] == ["s0", "s1", "s2"]
    cancel = action(found, "extra", "cancel")
    assert (cancel["baseline"]["calls"], cancel["candidate"]["scenarios"]) == (0, ["s0", "s1", "s2"])
    assert action(found, "missing", "look")["baseline"]["scenarios"] == ["s11"]
    assert "tool:greet" in flagged(found) and "tool:cancel" not in flagged(found)
    assert [behaviour(found, "tool:cancel")[key] for key in ("baseline", "candidate", "delta")] == [0, 25, 25]
    assert "extra call to cancel in 3 scenarios, among them 3 of the 3 that broke" in " ".join(
        found["summary"]
    )
    exported = space.cli("export", "run", "--format", "triage").out
    assert exported.count("| broke | extra cancel: the tool is forbidden |") == 3

    # With no traces, "nothing differs" would be a claim about what was never read.
    (space.stored("base").folder / "traces.jsonl").unlink()
    said = " ".join(space.cli("explain", "run").out.split())
    assert "base has no traces here" in said and "No behaviour was compared" in said
    assert "beyond noise" not in said


def table_of(space, name, messages_of, count=12):
    rows = [{"scenario": f"s{n}", "score": 1, **messages_of(n)} for n in range(count)]
    return space.write(name, logs.as_lines(rows))


def test_an_outage_is_no_behaviour_of_the_agent(space):
    def with_outages(number):
        if number < 8:
            return {"score": None, "error": "HTTP 503", "messages": logs.CHAT[:1]}
        return {"messages": logs.CHAT}

    before = table_of(space, "before.jsonl", lambda _: {"messages": logs.CHAT}, count=20)
    after = table_of(space, "after.jsonl", with_outages, count=20)
    found = explained(space, after, "--baseline", before, "--allow-partial")
    assert {each["delta"] for each in found["behaviours"]} == {0}
    assert "No behaviour differs beyond noise." in found["summary"]


def test_tool_errors_and_repeats_are_behaviours(space):
    failing = logs.CHAT[2] | {"content": "Error: no such order"}
    retried = [logs.CHAT[0], logs.CHAT[1], failing, *logs.CHAT[1:]]
    before = table_of(space, "before.jsonl", lambda _: {"messages": logs.CHAT})
    after = table_of(space, "after.jsonl", lambda _: {"messages": retried})
    assert set(flagged(explained(space, after, "--baseline", before))) == {
        "tool_error",
        "repeated_call",
        "turns",
    }


def test_what_a_file_leaves_out_is_no_difference_in_the_agent(space):
    whole = [{"role": "system", "content": "Be brief."}, *logs.CHAT]
    before = table_of(space, "before.jsonl", lambda _: {"input": "q", "messages": whole})
    after = table_of(space, "after.jsonl", lambda _: {"input": "q", "output": "answer"})
    found = explained(space, after, "--baseline", before)
    assert flagged(found) == found["changes"] == [] and "the prompt" in found["unrecorded"]
    assert "may not record them" in found["notes"][0] and "beyond noise" not in str(found["summary"])


def test_no_setting_that_may_hold_a_secret_is_stored():
    settings = {
        "servers": [{"name": "crm", "authorization_token": "hunter2"}],
        "api_keys": "hunter2",
        "extra": {"Authorization": "hunter2", "api_base": "https://me:hunter2@host/", "effort": "low"},
        "max_tokens": 5,
    }
    flat = flat_settings(settings)
    assert "hunter2" not in str(flat) and (flat["extra.effort"], flat["max_tokens"]) == ("low", "5")


def test_runs_that_cannot_be_compared_get_no_differences(demo):
    done = demo.cli("explain", "cheaper", "--baseline", "travel", "--json")
    assert (done.code, done.json["verdict"], done.json["flips"]) == (2, "refused", None)
    assert done.json["reasons"] and done.json["behaviours"]
    assert all(each["delta"] is None and not each["flagged"] for each in done.json["behaviours"])


def test_it_names_the_cause_of_the_demo_s_regression(demo):
    found = explained(demo, "cheaper")
    assert flagged(found)[0].startswith("call:run_sql") and "FROM notes" in flagged(found)[0]
    assert "run_sql(SELECT note FROM notes)" in found["summary"][0] and found["simulated"]
    assert "32 of the flips are only partial" in demo.cli("explain", "cheaper").out


def test_it_says_what_changed_in_the_agent_and_stores_no_key(space, server):
    def run_with(name, prompt, description, **parameters):
        agent = {"kind": "model", "provider": "p", "system_prompt": prompt, "params": parameters}
        space.configure(agent=agent, providers={"p": {"api": "openai-chat", "base_url": server.url}})
        space.write("suites/s/tools.py", "def look(arguments, fixtures):\n    return 'done'\n")
        tools = {"look": {"description": description, "python": "tools.py:look"}}
        space.suite(scenarios(4), tools=tools)
        space.commit()
        assert space.run(name=name).json["counts"]["passed"] == 4

    server.respond = lambda body: chat("ok")
    run_with("base", "Be kind.\nBe brief.", "Looks.", temperature=0, user_token="hunter2-hunter2")
    run_with("run", "Be kind.\nBe thorough.", "Looks it up.", temperature=1, user_token="hunter3-hunter3")
    found = space.cli("explain", "run", "--baseline", "base", "--json").json
    changes = {change["kind"]: change for change in found["changes"]}
    assert changes["prompt"]["diff"] == [" Be kind.", "-Be brief.", "+Be thorough."]
    assert changes["tool"]["diff"][:2] == ["-Looks.", "+Looks it up."]
    assert [changes["parameter"][key] for key in ("baseline", "candidate")] == ["0", "1"]
    assert changes["commits"]["diff"] == [f"+{space.git('log', '-1', '--format=%h %s').strip()}"]
    run_with("rotated", "Be kind.\nBe thorough.", "Looks it up.", temperature=1, user_token="hunter4-hunter4")
    found = space.cli("explain", "rotated", "--baseline", "run", "--json").json
    assert [change["kind"] for change in found["changes"]] == ["settings", "commits"]
    assert b"hunter" not in space.everything_stored()


def test_runs_of_the_first_release_are_explained_and_say_what_they_lack(tmp_path):
    found = explained(unfinished_workspace(tmp_path / "old"), "pair", "--baseline", "pair@main")
    assert sum(found["flips"].values()) > 0 and behaviour(found, "length")["ci"]
    assert "tool descriptions" in found["unrecorded"]


def test_the_real_fine_tune_stopped_cancelling_and_its_other_habits_are_noise(space, shared):
    results = shared / "data/tau2-airline-finetune/results"
    found = explained(space, results / "gpt-4.1-finetuned.json", "--baseline", results / "gpt-4.1.json")
    assert found["flips"] == {"fixed": 6, "broke": 3, "still_failing": 4, "still_passing": 7}
    cancelled = action(found, "extra", "cancel_reservation")["baseline"]["scenarios"]
    assert len(set(cancelled) & set(found["scenarios"]["fixed"])) == 4
    assert behaviour(found, "tool:calculate")["delta"] == pytest.approx(-15)
    assert flagged(found) == []
