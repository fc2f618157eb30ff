"""A suite's history, and keeping its runs tidy."""

import json
import os
import pty
import shutil
from contextlib import closing

import pytest

from tests.release.stored import unfinished_workspace
from tests.support.space import WRONG_ON_SOME, scenarios
from tests.support.tables import import_sliding_pins
from workbench.store.writer import RunWriter


@pytest.fixture
def sliding(space):
    return import_sliding_pins(space)


def test_small_losses_add_up_across_pins(sliding):
    history = sliding.cli("history", "s", "--json").json
    runs = history["runs"]
    assert [run["verdict"] for run in runs] == [None, *["no-reliable-change"] * 3]
    assert [run["baseline"] for run in runs[1:]] == [run["run"] for run in runs[:-1]]
    assert [bool(run["pinned_at"]) for run in runs] == [True, True, True, False]
    assert runs[1]["since_first_pin"] is None
    since = history["since_first_pin"]
    assert (since["run"], since["baseline"]) == (runs[3]["run"], runs[0]["run"])
    assert (since["verdict"], since["delta"]) == ("regression", -9)
    assert "REGRESSION" in sliding.cli("history").out
    assert len(sliding.cli("history", "s", "--last", 2, "--json").json["runs"]) == 2
    compared = sliding.cli("compare", "v3")
    assert compared.code == 0 and "first comparable pin, v0, v3 is a regression of 9.0" in compared.out
    assert "first comparable pin, v0" in sliding.cli("pin", "v3").err
    sliding.cli("history", "t").assert_fails("suite t")


def test_a_loss_is_accepted_by_unpinning_the_past_pin(sliding):
    for name in ("v0", "v1"):
        assert "past pins" in sliding.cli("unpin", name).out
    assert "first comparable pin" not in sliding.cli("compare", "v3").out
    sliding.cli("unpin", "v3").assert_fails("is not pinned")
    sliding.cli("unpin", "v2")
    assert json.loads(sliding.read("runs/baselines.json")) == {}


def test_a_row_that_passes_a_margin_names_it(space):
    space.configure().suite(scenarios(40))
    space.cli("pin", space.run(name="base").json["run"])
    space.run("--margin", 30, name="loose")
    space.run("--margin", 12.2, name="tight")
    for shown in (space.cli("history"), space.cli("compare", "loose", "tight")):
        assert "✓ within 30 " in shown.out and "✓ within 13 " in shown.out


def test_a_changed_suite_is_a_break_and_starts_the_count_again(space):
    space.configure(WRONG_ON_SOME).suite(scenarios(12))
    space.cli("pin", space.run(name="old").json["run"])
    space.suite(scenarios(12), version="2")
    space.write("wrong", "s0 s1 s2 s3 s4 s5 s6 s7")
    for name in ("new", "newer"):
        space.cli("pin", space.run(name=name).json["run"])
    space.run(name="last")
    runs = space.cli("history", "--json").json["runs"]
    assert [run["break"] for run in runs] == [None, "suite version differs", None, None]
    assert runs[1]["verdict"] == "refused"
    assert runs[3]["since_first_pin"]["baseline"] == runs[1]["run"]
    space.cli("rm", "old", "--yes")
    first = space.cli("history", "--json").json["runs"][0]
    assert (first["verdict"], first["refusal"]) == (None, "its baseline is not stored")


def test_the_pins_of_the_first_release_have_a_history(tmp_path):
    old = unfinished_workspace(tmp_path / "old")
    base = old.stored("base").id
    old.cli("pin", old.run("--trials", 1, name="new").json["run"])
    old.run("--trials", 1, name="newer")
    assert old.cli("history", "s", "--json").json["since_first_pin"]["baseline"] == base


def test_a_run_is_renamed_and_annotated_and_keeps_its_id(sliding):
    pin = sliding.stored("v2").id
    assert sliding.cli("rename", "v2", "short prompt", "--json").json == {"run": pin, "name": "short prompt"}
    assert sliding.stored("short prompt").id == pin
    sliding.cli("show", "v2").assert_fails("no run")
    assert sliding.cli("compare", "v3", "--json").json["baseline"]["name"] == "short prompt"
    assert "stands for the newest" in sliding.cli("rename", "v0", "v1").out
    sliding.cli("rename", "v3", pin).assert_fails("id of another run")
    sliding.cli("rename", "v3", " ").assert_fails("cannot be empty")
    sliding.cli("note", "v3", "[b]tried\x1b[2J")
    assert sliding.cli("runs", "--json").json["runs"][0]["note"] == "[b]tried\x1b[2J"
    for printed in (sliding.cli("note", "v3").out, sliding.cli("runs").out):
        assert "[b]tried" in printed and "\x1b" not in printed
    assert sliding.cli("note", "v3", "", "--json").json["note"] is None


def test_removing_asks_first_and_spares_what_is_pinned_live_or_elsewhere(sliding, tmp_path):
    def names():
        return [run["name"] for run in sliding.cli("runs", "--json").json["runs"]]

    sliding.process("rm", "v0").assert_fails("--yes")
    sliding.cli("rm", "v0", "v2", "--yes").assert_fails("is pinned")
    with closing(RunWriter(sliding.stored("v3").folder)):
        sliding.cli("rm", "v0", "v3", "--yes").assert_fails("still running")
        sliding.cli("rename", "v3", "x").assert_fails("still running")
    elsewhere = shutil.copytree(sliding.stored("v0").folder, tmp_path / "elsewhere")
    sliding.cli("rm", elsewhere, "--yes").assert_fails("is not in")
    for answer, left in ((b"n\n", 4), (b"y\n", 3)):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        sliding.process("rm", "v0", stdin=terminal)
        os.close(keyboard)
        os.close(terminal)
        assert len(names()) == left
    damaged = sliding.stored("v1").folder
    (damaged / "manifest.json").write_text("{")
    assert sliding.cli("rm", damaged.name, "--yes", "--json").json == {"removed": [damaged.name]}
    assert names() == ["v3", "v2"] and len(list(damaged.parent.glob("*/"))) == 2


def test_a_removed_runs_text_leaves_the_search_index_and_a_note_holds_no_key(space, monkeypatch):
    monkeypatch.setenv("THE_KEY", "sk-very-secret-value")
    space.configure(
        providers={"p": {"api": "anthropic", "base_url": "http://127.0.0.1:1", "api_key_env": "THE_KEY"}}
    )
    run_id = space.suite(scenarios(1)).run().json["run"]
    space.cli("note", "run", "with sk-very-secret-value")
    assert b"very-secret" not in space.everything_stored()
    space.cli("search", "question")
    assert list(space.root.glob(f".workbench/*/{run_id}"))
    space.cli("rm", "run", "--yes")
    assert not list(space.root.glob(f".workbench/*/{run_id}"))
