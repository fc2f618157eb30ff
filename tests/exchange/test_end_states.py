"""End states and conversations go out and come back whole, and no import can write outside a copy."""

import json
from dataclasses import replace

import pytest

from tests.support.conversations import TRIAL, store_conversation
from tests.support.space import Space
from tests.support.stateful import run_both
from workbench.state.gone import StateGone
from workbench.state.rebuild import rebuild


@pytest.fixture(scope="module")
def stateful(tmp_path_factory):
    return run_both(Space(tmp_path_factory.mktemp("stateful")))


def imported(space, form):
    space.cli("export", "run", "-o", f"out.{form}")
    done = space.cli("import", f"out.{form}", "--name", form)
    assert done.code == 0, done.text
    return space.stored(form)


def with_files(space, scenario, files):
    """An export of one trial, whose end state has been edited."""
    rows = map(json.loads, space.cli("export", "run", "--format", "jsonl").out.splitlines())
    (row,) = (row for row in rows if row["scenario"] == scenario)
    (change,) = row["end_state"].values()
    change["files"] = files
    return space.write("edited.jsonl", row)


def test_a_conversation_comes_back_whole(space):
    run = store_conversation(space)
    for form in ("csv", "jsonl"):
        back = imported(space, form)
        assert back.results["refund"].scenario == run.results["refund"].scenario
        assert [replace(trial, trace_offset=None) for trial in back.trials()] == [TRIAL]
        own = {name: getattr(run.manifest, name) for name in ("id", "name", "created", "source")}
        assert replace(back.manifest, **own) == run.manifest
    assert back.trace("refund", 0) == run.trace("refund", 0)


def test_end_states_come_back_and_a_trial_without_one_gains_no_key(stateful):
    assert list(imported(stateful, "jsonl").all_traces()) == list(stateful.stored().all_traces())
    rows = [json.loads(line) for line in stateful.read("out.jsonl").splitlines()]
    assert sorted(row["scenario"] for row in rows if "end_state" in row) == ["cancel", "fix", "refund"]
    assert not any("tool_calls_unknown" in row for row in rows)


def test_another_table_keeps_its_own_column_of_that_name(space):
    space.write("own.csv", "scenario,score,end_state\na,1,won\nb,0,lost\n")
    assert space.cli("show", "own.csv", "--cluster-by", "end_state").code == 0


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ({"path": "../x"}, "not within the fixture"),
        ({"path": "a/%2E%2E/%2E%2E/x"}, "not within the fixture"),
        ({"path": "/x"}, "not within the fixture"),
        ({"path": "x", "hunks": [{"start": 0, "lines": [""]}]}, "no unified diff"),
        (
            {"path": "", "database": {"schema": [{"kind": "view", "name": "v", "new": "VACUUM"}]}},
            "defines no",
        ),
        (
            {"path": "", "database": {"tables": [{"name": "t", "columns": [], "rows": [{"new": ["1"]}]}]}},
            "row",
        ),
        ({"path": 1}, "not as it was exported"),
    ],
)
def test_an_end_state_that_no_trial_could_leave_is_refused(stateful, file, said):
    stateful.cli("import", with_files(stateful, "fix", [file])).assert_fails("line 1, column end_state", said)


def test_an_imported_link_is_not_written_through(stateful, tmp_path):
    files = [
        {"path": "out", "new": {"kind": "link", "detail": str(tmp_path)}},
        {"path": "out/x", "new": {"kind": "file"}, "content": "x"},
    ]
    assert stateful.cli("import", with_files(stateful, "fix", files), "--name", "linked").code == 0
    change = stateful.stored("linked").trace("fix", 0).end_state["code"]
    with pytest.raises(StateGone, match="in no folder"), rebuild(stateful.root / "suites/s/code", change):
        pass
    assert not list(tmp_path.iterdir())


def test_show_prints_the_diff_and_its_json_has_the_rows(stateful):
    printed = stateful.cli("show", "run", "fix").out
    assert "-     return a - b\n+     return a * b" in printed and "9,801 more lines" in printed
    assert "\x1b" not in printed
    assert "fixture shop  Nothing changed." in stateful.cli("show", "run", "cancel").out
    (trial,) = stateful.cli("show", "run", "refund", "--json").json["trials"]
    orders, refunds = trial["end_state"]["shop"]["files"][0]["tables"]
    paid = {"id": 2, "customer": "Bo", "status": "paid"}
    assert orders["rows"] == [{"old": paid, "new": paid | {"status": "refunded"}}]
    assert refunds["rows"][0]["new"]["amount"] == "inf"


def test_show_marks_a_conversation_and_tables_keep_a_reason_on_one_line(space):
    store_conversation(space)
    printed = space.cli("show", "run", "refund").out
    for words in ("user's goal: Get order", "No model call", "differ\n  extra", "- open = 1\n+ open = 0"):
        assert words in printed
    (trial,) = space.cli("show", "run", "refund", "--json").json["trials"]
    assert trial["tool_calls_unknown"] and trial["messages"][0]["from_history"]
    side_call = {"role": "assistant", "content": "", "name": "side call", "reasoning": "route: refunds"}
    assert trial["messages"][2] == side_call
    imported(space, "jsonl")
    for command in (
        ("show", "run"),
        ("export", "run", "--format", "triage"),
        ("compare", "run", "--baseline", "jsonl", "--format", "junit"),
    ):
        assert "differ extra: row 2 missing: row 1" in space.cli(*command).out
