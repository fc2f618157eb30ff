"""What the release stored opens, compares and resumes, and its fingerprints are still made the same way."""

import json

import pytest

from tests.release.stored import copy_of, unfinished_workspace

RELEASED_COMMIT = "ae81843a3440045034ea4e7283e61c8b7a1871d3"


@pytest.fixture
def old(tmp_path):
    space = unfinished_workspace(tmp_path / "old")
    assert space.git("rev-parse", "HEAD").strip() == RELEASED_COMMIT
    return space


def outcome(comparison):
    return comparison["verdict"], comparison["delta"], comparison["baseline"]["name"]


def test_every_run_opens(old):
    listed = old.cli("runs", "--json").json
    assert listed["problems"] == []
    assert {run["name"]: (run["state"], run["mean"], run["pinned"]) for run in listed["runs"]} == {
        "base": ("finished", 90, True),
        "pair": ("finished", 20, False),
        "pair@main": ("finished", 90, False),
        "cut": ("interrupted", 0, False),
        "cut-pair": ("interrupted", 0, False),
        "cut-pair@main": ("interrupted", 100, False),
        "table": ("finished", 75, False),
    }
    messages = old.cli("show", "pair", "s1", "--json").json["trials"][0]["messages"]
    assert [message["content"] for message in messages[-3:]] == ["no", "and again", "no"]


def test_a_paired_run_and_an_import_compare(old):
    assert outcome(old.cli("compare", "pair", "--json").json) == ("regression", -70, "pair@main")
    imported = old.cli("compare", "table", "--allow-partial", "--json").json
    assert outcome(imported) == ("no-reliable-change", -15, "base")
    again = old.cli("compare", "table.csv", "--baseline", "table", "--json").json
    assert outcome(again) == ("no-reliable-change", 0, "table")


@pytest.mark.parametrize(("name", "baseline"), [("cut", "base"), ("cut-pair", "cut-pair@main")])
def test_an_interrupted_run_resumes(old, name, baseline):
    assert old.cli("compare", name).code == 2
    resumed = old.cli("resume", name, "--json")
    assert (resumed.code, resumed.json["state"]) == (1, "finished")
    assert outcome(resumed.json["comparison"]) == ("regression", -70, baseline)
    assert not any("before a resume" in note for note in resumed.json["notes"])


def test_a_new_run_compares_with_the_old_pin_and_so_does_a_regraded_one(old):
    assert outcome(old.run().json["comparison"]) == ("regression", -70, "base")
    assert old.cli("regrade", "base", "--fresh").code == 0
    assert outcome(old.cli("compare", "run", "--json").json) == ("regression", -70, "base")


def test_a_new_run_has_the_released_fingerprints(old):
    folder = old.root / "runs" / old.run().json["run"]
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["agent_settings"] == "4e595f2e3fb4b098"
    assert {name: state["content"] for name, state in manifest["fixtures"].items()} == {
        "notes": "c2097f55f01fc297",
        "seeds": "dd0fc4af33b0f29a",
        "tool weather": "12207fc10065431b",
    }
    inputs = [scenario["fingerprint"] for scenario in json.loads((folder / "suite.json").read_text())]
    assert inputs[:4] == [
        "workbench:0b32d2968d7e125a",
        "workbench:4b7bc7183b0e9931",
        "workbench:ef85c5b7d9fb1e92",
        "workbench:0cfe0df0d7e36e6b",
    ]
    grading = json.loads((folder / "gradings/1/grading.json").read_text())
    assert list(grading["fingerprints"].values())[:4] == [
        "workbench:a855fe1acfeaa256",
        "workbench:07507cdf282c19a5",
        "workbench:c6f8415d62a60b45",
        "workbench:be2de9999feac788",
    ]
    assert grading["judge_version"] == "486e2076"


def test_labels_keep_their_rubric_version_ids_and_held_out_split(tmp_path):
    space = copy_of("format-1", tmp_path / "old")
    rows = "".join(f"q{n},question {n},ok {n},pass\n" for n in range(20))
    space.write("sheet.csv", "scenario,input,answer,label\n" + rows)
    assert space.cli("label", "s", "--import", "sheet.csv", "--author", "script").code == 0
    newest = json.loads(space.read("suites/s/labels.jsonl").splitlines()[-1])
    assert (newest["rubric_version"], newest["example"]["id"]) == ("87d83c93", "9ee1af18a24fce57")
    report = space.cli("calibrate", "s", "--json").json["reports"][0]
    assert (report["stale_labels"], report["agreement"]["n"], report["held_out"]["n"]) == (0, 26, 8)


def test_the_same_scores_give_the_same_intervals(space):
    for name, step in (("before.csv", 3), ("after.csv", 5)):
        rows = [
            f"s{n},{trial},{int((n * step + trial * n) % 7 > 1)}" for n in range(30) for trial in range(3)
        ]
        space.write(name, "\n".join(["scenario,trial,score", *rows]))
    intervals = {"bootstrap": [-36.666666667, -10.0], "calibrated": [-32.364280656, -14.302386010]}
    for method, interval in intervals.items():
        done = space.cli("compare", "after.csv", "--baseline", "before.csv", "--method", method, "--json")
        assert done.json["ci"] == pytest.approx(interval, abs=1e-6)
