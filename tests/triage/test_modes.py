"""Failure modes from the shell: marking, counting, renaming, merging and exporting them."""


def mark(space, *arguments, run="cheaper"):
    done = space.cli("mark", run, *arguments, "--json")
    assert done.code == 0, done.text
    return done.json


def modes(space, *flags):
    counts = space.cli("modes", "cheaper", *flags, "--json").json["modes"]
    return {mode["name"]: (mode["baseline"], mode["candidate"]) for mode in counts}


def test_modes_are_counted_for_each_arm_beside_the_failures_that_were_read(demo):
    marked = mark(demo, "calls-q1", "--mode", "Skips  the notes", "--note", "calendar Q1", "--step", "5")
    assert [marked[key] for key in ("mode", "trial", "step")] == ["Skips the notes", 0, 5]
    mark(demo, "calls-q1", "--mode", "skips the NOTES", "--trial", "1")
    mark(demo, "calls-q1", "--mode", "skips the notes", run="baseline")
    assert mark(demo, "calls-q1", "--mode", "skips the notes")["note"] == "calendar Q1"

    found = demo.cli("explain", "cheaper", "--json").json
    assert found["modes"] == [{"name": "Skips the notes", "baseline": 1, "candidate": 2}]
    assert found["failures_read"]["candidate"] == {
        "read": 2,
        "failures": demo.stored("cheaper").counts.failed,
    }
    assert found["failures_read"]["baseline"]["read"] == 0  # That trace passed.

    exported = demo.cli("export", "cheaper", "--format", "triage").out
    assert "### Skips the notes (3 traces)" in exported
    assert "(candidate, trial 0, step 5): calendar Q1\n\n  > " in exported and "FROM calls" in exported

    mark(demo, "calls-q1", "--mode", "skips the notes", "--trial", "1", "--remove")
    assert modes(demo) == {"Skips the notes": (1, 1)}


def test_a_merge_reaches_every_run_of_the_suite_and_keeps_both_notes(demo):
    mark(demo, "calls-q1", "--mode", "lazy", "--note", "first")
    mark(demo, "calls-q1", "--mode", "hasty", "--note", "second")
    mark(demo, "calls-q1", "--mode", "lazy", run="baseline")
    mark(demo, "vienna-hotels", "--mode", "lazy", run="travel")
    assert modes(demo, "--rename", "lazy", "hasty") == {"hasty": (1, 1)}
    assert mark(demo, "calls-q1", "--mode", "hasty")["note"] == "second; first"
    assert demo.cli("modes", "travel", "--json").json["modes"][0]["name"] == "lazy"


def test_a_mode_leaves_the_scenario_s_cause_as_the_first_release_reads_it(demo):
    mark(demo, "calls-q1", "--cause", "grader", "--note", "fiscal")
    causes = demo.stored("cheaper").folder / "marks.jsonl"
    before = causes.read_text()
    assert mark(demo, "calls-q1", "--mode", "lazy")["cause"] == "grader"
    assert causes.read_text() == before and before.count("\n") == 1


def test_a_mark_that_fits_no_trace_is_refused(demo):
    for arguments, said in (
        (["calls-q9", "--mode", "m"], "calls-q1"),
        (["calls-q1", "--mode", "m", "--trial", "7"], "Choose from: 0, 1"),
        (["calls-q1", "--mode", "m", "--step", "99"], "has 7 steps"),
        (["calls-q1", "--mode", " "], "--mode is empty"),
        (["calls-q1", "--mode", "m", "--remove"], "no such mark"),
    ):
        demo.cli("mark", "cheaper", *arguments).assert_fails(said)
    demo.cli("modes", "cheaper", "--rename", "m", "n").assert_fails("No trace has the mode 'm'")
    assert modes(demo) == {}
