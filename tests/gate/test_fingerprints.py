"""What did the grading, and what the trials ran on, is on record."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.space import Space, scenarios
from workbench.records.manifest import FixtureState
from workbench.workspace.digests import byte_digest, line_end_digests

JUDGE = """
import json
from taste import likes

def reply(request):
    open("asked", "a").write("x")
    answer = json.loads(request["messages"][-1]["content"])["final_answer"]
    return json.dumps({"reason": "taste", "pass": likes(answer)})
"""
LIKES_OK = "def likes(answer): return answer == 'ok'\n"
LIKES_NOTHING = "def likes(answer): return False\n"


def with_check(space):
    space.configure().suite(scenarios(3, python="checks.py:check"))
    space.write("suites/s/checks.py", "import taste\ndef check(trial): return taste.likes(trial['answer'])")
    space.write("suites/s/taste.py", LIKES_OK)
    return space


def with_judge(space, entry="judge.py:reply", **judge):
    space.configure(
        providers={"p": {"api": "python", "entry": entry}},
        judges=[{"provider": "p", "model": "claude-haiku-4-5", **judge}],
    )
    space.suite(scenarios(3, rubrics=["r"]), rubrics={"r": {"text": "Is agreeable."}})
    space.write("judge.py", JUDGE)
    space.write("taste.py", LIKES_OK)
    return space


def forget(space, *fields):
    """Make the stored runs look like those of a release without these fields."""
    manifests = list(space.root.glob("runs/*/manifest.json"))
    gradings = list(space.root.glob("runs/*/gradings/*/grading.json"))
    forgotten = set()
    for path in manifests + gradings:
        record = json.loads(path.read_text())
        path.write_text(json.dumps({key: value for key, value in record.items() if key not in fields}))
        forgotten |= record.keys() & set(fields)
    assert forgotten, "no stored run had any of these fields"


def test_an_edit_to_a_module_of_a_check_stops_resume_and_is_regraded(space):
    with_check(space).run()
    before = space.stored().grading
    space.write("suites/s/taste.py", LIKES_NOTHING)
    space.cli("resume", "run").assert_fails("grading changed (s0", "workbench regrade")
    space.cli("regrade", "run")
    after = space.stored()
    assert after.mean == 0
    assert after.grading.fingerprints == before.fingerprints
    assert after.grading.check_code["s0"] != before.check_code["s0"]


def test_regrade_reruns_a_check_whose_modules_went_unrecorded(space):
    with_check(space).run()
    forget(space, "check_code")
    space.write("suites/s/taste.py", LIKES_NOTHING)
    space.cli("regrade", "run")
    assert space.stored().mean == 0


@pytest.mark.parametrize(
    ("make", "module", "in_git"),
    [
        (with_check, "suites/s/taste.py", True),
        (with_judge, "taste.py", True),
        (with_judge, "taste.py", False),
    ],
)
def test_review_sees_an_edit_to_a_module(space, make, module, in_git):
    make(space).run()
    if in_git:
        space.commit()
    space.write(module, LIKES_NOTHING)
    reviewed = space.cli("review", "s", "--json", "--commit" if in_git else "--accept").json
    assert len(reviewed["flips"]) == 3
    assert space.stored().mean == 0
    if in_git:
        assert space.git("show", "--format=", "--name-only").split() == [module]


def test_an_edit_to_a_module_of_a_judge_gets_past_no_cache(space):
    with_judge(space).run()
    before = space.stored().grading
    space.write("taste.py", LIKES_NOTHING)
    space.cli("resume", "run").assert_fails("code of its judge", "workbench regrade")
    space.cli("regrade", "run")
    after = space.stored()
    assert after.mean == 0
    assert after.grading.judge_code != before.judge_code
    assert after.grading.judge_settings == before.judge_settings


def test_replies_cached_without_the_modules_serve_until_one_is_edited(space):
    with_judge(space).run()
    forget(space, "judge_code")
    with closing(sqlite3.connect(space.root / ".workbench/judge-cache.sqlite")) as cache, cache:
        cache.execute(
            "UPDATE replies SET key = ? || substr(key, 17)", [space.stored().grading.judge_settings]
        )
    space.cli("regrade", "run")
    assert (space.read("asked"), space.stored().mean) == ("xxx", 100)
    forget(space, "judge_code")
    space.write("taste.py", LIKES_NOTHING)
    space.cli("regrade", "run")
    assert space.stored().mean == 0


def test_a_judge_in_the_agents_file_is_told_apart_from_the_agent(space):
    with_judge(space, "agent.py:reply").write("agent.py", space.read("agent.py") + JUDGE)
    space.run()
    space.replace("agent.py", "return 'ok'", "return 'fine'")
    assert "two versions" in space.cli("resume", "run").out
    space.replace("agent.py", "likes(answer)", "True")
    space.cli("resume", "run").assert_fails("code of its judge")


def test_resume_refuses_a_judge_with_other_parameters(space):
    with_judge(space, params={"harsh": 1}).run()
    with_judge(space, params={"harsh": 0}).cli("resume", "run").assert_fails(
        "parameters or code of its judge"
    )


def test_a_scenario_that_cannot_be_regraded_loses_the_verdicts_of_an_edited_judge(space):
    with_judge(space).suite(scenarios(12, rubrics=["r"]), rubrics={"r": {"text": "Is agreeable."}}).run()
    space.replace("suites/s/suite.toml", "question 0", "another question")
    space.write("taste.py", LIKES_NOTHING)
    space.cli("regrade", "run")
    assert space.grade().outcome == "errored"


def test_resume_notes_edited_modules_and_limits_outside_git(space):
    space.configure("def answer(request):\n    import word\n    return word.WORD").suite(scenarios(1))
    space.write("word.py", "WORD = 'ok'")
    space.run()
    space.cli("resume", "run")
    assert space.stored().manifest.notes == []
    space.suite(scenarios(1), timeout=7).write("word.py", "WORD = 'no'")
    said = space.cli("resume", "run").out
    assert "two versions" in said
    assert "timeout changed from 300 to 7" in said


def test_resume_has_no_note_for_what_went_unrecorded(space):
    space.configure().suite(scenarios(1)).run()
    forget(space, "agent_modules", "limits", "check_code")
    assert space.cli("resume", "run").code == 0
    assert space.stored().manifest.notes == []


@pytest.mark.parametrize(
    ("command", "part"), [([sys.executable, "-m", "agent"], "word.py"), (["sh", "agent.sh"], "lib/word.sh")]
)
def test_resume_notes_an_edit_to_a_part_of_a_command_agent(space, command, part):
    space.configure("import word", {"kind": "command", "command": command}).suite(scenarios(1))
    space.write("agent.sh", ". lib/word.sh")
    space.write("word.py", "print('ok')")
    space.write("lib/word.sh", "echo ok")
    space.run()
    space.replace(part, "ok", "no")
    assert "two versions" in space.cli("resume", "run").out


FLAKY_MODEL = """
import os

def reply(request):
    if request["messages"][-1]["role"] != "tool":
        return {"tool_calls": [{"id": "1", "function": {"name": "wipe", "arguments": "{}"}}]}
    if os.path.exists("down"):
        raise RuntimeError("down")
    return "ok"
"""


def with_flaky_model(space, listed):
    providers = {"p": {"api": "python", "entry": "agent.py:reply"}}
    space.configure(FLAKY_MODEL, {"kind": "model", "provider": "p"}, providers=providers)
    space.write("down", "")
    return space.suite(listed, tools={"wipe": {"results": [{"result": "done"}]}})


def test_filters_limits_and_redone_trials_are_recorded(space):
    listed = scenarios(4)
    listed[3]["guardrail"] = True
    with_flaky_model(space, listed).run("--only", "s0,s1")
    space.cli("resume", "run")
    (space.root / "down").unlink()
    space.cli("resume", "run")
    manifest = space.stored().manifest
    assert (manifest.left_out, manifest.left_out_guardrails) == (["s2"], ["s3"])
    assert (manifest.limits, manifest.redone) == ({"timeout": 300, "max_steps": 20}, 4)


def test_regrade_applies_todays_checks_to_errored_trials(space):
    with_flaky_model(space, scenarios(1)).run()
    assert space.grade().outcome == "errored"
    with_flaky_model(space, scenarios(1, forbidden_tools=["wipe"])).cli("regrade", "run")
    assert space.grade().outcome == "failed"
    with_flaky_model(space, scenarios(1)).cli("regrade", "run")
    assert space.grade().outcome == "errored"


def with_fixture(space, code, count, **expected):
    space.write("suites/s/make.py", "def build(path, seed): open(path, 'w').write('ok')")
    listed = [scenario | {"fixtures": ["f"]} for scenario in scenarios(count, **expected)]
    return space.configure(code).suite(listed, fixtures={"f": {"build": "make.py:build"}})


def test_trials_after_a_write_to_a_fixture_are_errored_until_resumed(space):
    code = """
        import os
        def answer(request):
            seen = open(request["fixtures"]["f"]).read()
            if not os.path.exists("wrote"):
                open("wrote", "w")
                open(request["fixtures"]["f"], "w").write("no")
            return seen
    """
    done = with_fixture(space, code, 3).run("--concurrency", 1)
    assert done.code == 2
    assert "fixture f was written to" in done.err
    run = space.stored()
    assert (run.counts.passed, run.counts.errored) == (1, 2)
    assert not run.manifest.fixtures["f"].has_same_content(run.manifest.fixtures["f"])
    assert space.cli("resume", "run", "--json").json["counts"]["passed"] == 3
    assert not space.stored().manifest.fixtures["f"].was_written


def test_trials_that_ran_beside_a_write_are_errored(space):
    code = """
        import threading
        both = threading.Barrier(2, timeout=60)
        def answer(request):
            both.wait()
            open(request["fixtures"]["f"], "a").write("!")
            return "ok"
    """
    assert with_fixture(space, code, 2).run().json["counts"]["errored"] == 2


def test_a_check_that_writes_to_a_fixture_is_caught(space):
    with_fixture(space, "def answer(request): return 'ok'", 1, python="checks.py:check")
    space.write("suites/s/checks.py", "def check(t): return open(t['fixtures']['f'], 'a').write('!') > 0")
    space.run()
    assert "fixture f" in space.grade().error


def test_touching_a_fixture_is_no_write(space):
    code = "import os\ndef answer(request):\n    os.utime(request['fixtures']['f'])\n    return 'ok'"
    assert with_fixture(space, code, 3).run().json["counts"]["passed"] == 3
    assert space.stored().manifest.notes == []


def test_a_write_that_is_still_in_a_databases_log_is_caught(space):
    code = """
        import sqlite3
        held = []
        def answer(request):
            held.append(sqlite3.connect(request["fixtures"]["f"], isolation_level=None))
            held[-1].execute("INSERT INTO t VALUES (1)")
            return str(held[-1].execute("SELECT count(*) FROM t").fetchone()[0])
    """
    build = """
        import sqlite3
        def build(path, seed):
            database = sqlite3.connect(path)
            database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (n)")
            database.close()
    """
    with_fixture(space, code, 2, equals="1").write("suites/s/make.py", build)
    assert space.run("--concurrency", 1).json["counts"]["errored"] == 1
    assert space.cli("resume", "run", "--json").json["counts"]["passed"] == 2


def test_a_checkout_with_other_line_ends_has_the_same_fixtures(space, tmp_path):
    space.configure().suite([scenarios(1)[0] | {"fixtures": ["f"]}], fixtures={"f": {"path": "data"}})
    space.write("data/rows.csv", b"a\nb\n")
    space.write("data/kept.sh", b"a\nb\n")
    space.write("data/image", b"\0\r\n\n")
    space.write(".gitattributes", "*.sh eol=lf\n")
    space.commit()
    space.git("clone", "-q", "-c", "core.autocrlf=true", ".", str(tmp_path / "clone"))
    clone = Space(tmp_path / "clone")
    states = []
    for each in (space, clone):
        each.run()
        states.append(each.stored().manifest.fixtures["f"])
    lf, crlf = states
    assert lf.content != crlf.content
    assert lf.has_same_content(FixtureState(content=crlf.content))
    assert FixtureState(content=lf.content).has_same_content(crlf)
    shutil.copytree(clone.root / "data", space.root / "data", dirs_exist_ok=True)
    assert space.cli("resume", "run").code == 0
    space.write("data/rows.csv", b"a\r\nc\r\n")
    space.cli("resume", "run").assert_fails("fixtures changed")


def test_only_text_has_other_line_ends(space):
    text = b"x" * (2**20 - 1) + b"\r\n"  # The line end straddles two reads.
    with_lf = space.write("lf", text.replace(b"\r", b""))
    with_crlf = space.write("crlf", text)
    assert byte_digest(with_lf) in line_end_digests(with_crlf)
    for binary in (b"\0\r\n", b"a\rb\r\n", b"\x01\x02\r\n"):
        assert not line_end_digests(space.write("binary", binary))


def test_a_weight_that_matches_no_criterion_is_reported(space):
    weights = {"contains": 2, "no_leak:card": 2, "regexp": 5}
    listed = scenarios(1, contains="ok", regex="o", no_leak=["card"])
    done = space.configure().suite(listed, scoring="weighted", weights=weights).run()
    assert done.code == 0
    assert "'regexp' matches no criterion" in done.err
    assert "Did you mean 'regex'?" in done.err
    assert done.err.count("matches no criterion") == 1
