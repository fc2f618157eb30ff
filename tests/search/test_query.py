"""What a query finds, and where it lands."""

import json
import shutil

import pytest

from tests.release.stored import copy_of
from tests.support.searching import airline, begin, finish, found, store, talk
from tests.support.space import Space
from workbench.records.label import TraceMark
from workbench.records.manifest import now
from workbench.records.state import FileChange, FileState, FixtureChange, Hunk
from workbench.records.trace import Trace
from workbench.records.trial import Trial
from workbench.search.text import spans_of
from workbench.store.marks import Marks

MONEY = "task-10"
STUCK = "task-9"


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    space = Space(tmp_path_factory.mktemp("marked"))
    marks = Marks(airline(space))
    marks.set(MONEY, "agent", "ask Priya")
    marks.add(TraceMark(now(), STUCK, 0, "Gave up", "no lookup first", step=4))
    return space


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("transfer_to_human", [(STUCK, 5), (MONEY, 1), ("world", 1)]),
        ("REFUND", [(STUCK, 2), (MONEY, 4), ("world", 1)]),
        ("money refunded", [(MONEY, 2)]),
        ("money upset", []),
        ('"my  money back"', [(MONEY, 2)]),
        ('"money my"', []),
        ('"back cancel_booking"', []),
        ("role:user refund", [(STUCK, 2)]),
        ("role:assistant upset", [(STUCK, 3)]),
        ("role:user role:tool refund", [(STUCK, 2), (MONEY, 4)]),
        ("role:reasoning", [(STUCK, 3)]),
        ("tool:transfer_to_human_agents", [(STUCK, 5)]),
        ("tool:transfer_to_human", []),
        ("TOOL:Transfer*", [(STUCK, 5)]),
        ("tool:cancel_booking money", [(MONEY, 2)]),
        ("tool:cancel_booking role:tool refunded", [(MONEY, 4)]),
        ("tool:cancel_booking role:tool money", []),
        ("tool:cancel_booking tool:transfer*", []),
        ("is:failed", [(STUCK, None)]),
        ("is:failed is:passed money", [(MONEY, 2)]),
        ("is:unscored", []),
        ("tag:refunds", [(MONEY, 2)]),
        ('mode:"gave up"', [(STUCK, None)]),
        ("mode:gave", []),
        ("lookup", [(STUCK, None)]),
        ("priya", [(MONEY, None)]),
        ('"too early"', [(STUCK, None)]),
        ("voucher", [(STUCK, None)]),
        ("task-10", [(MONEY, None)]),
        ("払い戻し", [("world", 2)]),
        ("große STRASSE οδος can't", [("world", 3)]),
        ('CAFE\u0301 "closed for good"', [(MONEY, 3)]),
        ("u00e9", []),
        ("nfor", []),
        ("tool_call_id", []),
        ("content", []),
        ("https://air.test/a?b=1", [(MONEY, 5)]),
        ("100% (stuck)", [(STUCK, 5)]),
        (".*", []),
        ("';DROP-- OR NEAR(", []),
        ('"is:failed"', []),
    ],
)
def test_a_query_finds_the_same_with_and_without_an_index(marked, query, expected):
    shutil.rmtree(marked.root / ".workbench", ignore_errors=True)
    assert found(marked, query) == expected
    assert found(marked, query) == expected


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("is:faild", "Did you mean 'failed'?"),
        ("role:pilot", "Choose from: agent, assistant"),
        ('a "b c', 'The quote in "b c is not closed'),
        ('mode:"b', "is not closed"),
        ("tool: x", "tool: needs a name"),
        (' "" ', "The query is empty"),
    ],
)
def test_a_faulty_query_says_how_to_mend_it(marked, query, said):
    marked.cli("search", query).assert_fails(said)


def test_the_text_lists_matches_and_counts_each_run(space):
    older = airline(space, "older")
    store(space, "newer", {"a": talk("refund it"), "b": talk("no"), "c": talk("refund that")})
    lines = space.cli("search", "role:user", "refund").out.splitlines()
    assert lines[0] == "✓ newer a trial 0 step 2 user: refund it"
    assert lines[-1] == "3 traces: 2 in newer, 1 in older"
    assert "The first 1 are listed" in space.cli("search", "refund", "--limit", 1).out
    limited = space.cli("search", "refund", "--limit", 1, "--json").json
    assert (limited["traces"], len(limited["matches"]), limited["unlisted"]) == (6, 1, 5)
    [match] = space.cli("search", "please", "--run", "older", "--run", older.name, "--json").json["matches"]
    wanted = {"run": older.name, "scenario": STUCK, "trial": 0, "step": 2, "excerpt": "A refund, please"}
    assert wanted.items() <= match.items()
    nothing = space.cli("search", "tool:transfer")
    assert nothing.code == 0 and "No trace matches in 2 runs. tool: takes a whole name" in nothing.out
    space.cli("search", "x", "--run", "oldr").assert_fails("Did you mean 'older'?")
    space.cli("search", "x", "--score", "s").assert_fails("say how to read a file")


def test_files_are_searched_with_no_workspace_and_told_apart(space):
    for folder, question in (("a", "refund me"), ("b", "refund her")):
        conversation = {"id": "c1", "messages": [{"role": "user", "content": question}]}
        space.write(f"{folder}/chats.jsonl", json.dumps(conversation) + "\n")
    assert found(space, "is:unscored her", "--run", "b/chats.jsonl") == [("c1", 1)]
    both = space.cli("search", "refund", "--run", "a/chats.jsonl", "--run", "b/chats.jsonl", "--json").json
    assert [match["run"][-13:] for match in both["matches"]] == ["a/chats.jsonl", "b/chats.jsonl"]
    assert not (space.root / ".workbench").exists()
    space.cli("search", "refund").assert_fails("pass --run FILE")


def test_an_end_state_is_searched(space):
    file = FileChange("calc.py", FileState("file"), FileState("file"), [Hunk(0, ["+return a * b\n"])])
    writer = begin(space, "run", ["a"])
    writer.add_trial(
        Trial("a", 0), Trace("a", 0, talk("fix it"), end_state={"code": FixtureChange(files=[file])})
    )
    finish(writer)
    assert found(space, '"+ return a * b" calc.py') == [("a", None)]
    assert found(space, "hunks") == []


def test_it_says_when_matches_come_from_the_prompt_that_all_traces_share(marked):
    assert "2 listed for the system prompt alone" in marked.cli("search", "transfer_to_human").out
    assert "system prompt alone" not in marked.cli("search", "role:system transfer_to_human").out


def test_the_runs_that_the_release_stored_are_searched(tmp_path):
    space = copy_of("format-1", tmp_path / "finished")
    assert found(space, 'role:assistant "no 7"', "--run", "cand")[:2] == [("s0", 2), ("s0", 2)]
    assert found(space, 'role:assistant "no 7"', "--run", "base") == []
    unfinished = copy_of("format-1-unfinished", tmp_path / "unfinished")
    searched = unfinished.cli("search", "role:user", "--json").json
    assert searched["notes"] == [] and searched["traces"] > 0
    for run in searched["runs"]:
        assert run["traces"] == len(list(unfinished.stored(run["run"]).all_traces()))


def test_real_transfers_land_on_the_call(space, shared):
    file = shared / "data/tau2-airline-finetune/results/gpt-4.1-finetuned.json"
    matches = space.cli("search", "transfer_to_human", "--run", file, "--json").json["matches"]
    assert [(match["source"], match["name"]) for match in matches] == [
        ("call", "transfer_to_human_agents")
    ] * 6


def test_a_highlight_covers_the_word_where_folding_changes_lengths():
    text = "Straße ﬁne  Über\nall"
    assert [text[start:end] for start, end in spans_of(["FINE", "über all", "ss"], text)] == [
        "ß",
        "ﬁne",
        "Über\nall",
    ]
