"""A command agent's placeholders, its `cwd`, and the user's turn as an argument."""

import json
import sys

import pytest

from workbench.errors import WorkbenchError
from workbench.runner.arm import Arm
from workbench.tasks.own_files import check_output
from workbench.workspace.load_suite import load_suite

REPORTS = """
import json, os, sys
if sys.argv[1] != "quiet":
    print(json.dumps([sys.argv[1:], os.getcwd(), os.listdir(), sys.stdin.read()]))
"""
FIXTURES = {
    "repo": {"path": "repo", "writable": True, "cluster": False},
    "file": {"path": "repo/calc.py"},
    "seed": {"seed": 1},
}


def configure(space, command, listed, code=REPORTS, **agent):
    space.write("suites/s/repo/calc.py", "")
    space.configure(code, {"kind": "command", "command": command, **agent})
    return space.suite(listed, fixtures=FIXTURES)


def scenario(name, turn="go", fixtures=("repo",), **expected):
    return {
        "id": name,
        "input": turn,
        "fixtures": list(fixtures),
        "expected": expected or {"not_contains": "zzz"},
    }


def test_the_turn_is_one_argument_and_only_the_three_folders_are_filled_in(space):
    tricky = "$(touch made) `x`; {suite} {input} 'é'\n--flag"
    listed = [
        scenario("tricky", tricky),
        scenario("nul", "a\0b"),
        scenario("long", "x" * 3_000_000),
        scenario("worked", "quiet", python="check.py:check"),
        scenario("mute", "quiet"),
    ]
    space.write("suites/s/check.py", "def check(answer): return True")
    words = ["{input}", "{fixture}", "--at={suite}/x", "{workspace}", "{other} -{input}"]
    command = [sys.executable, "-S", "{workspace}/agent.py", *words]
    done = configure(space, command, listed, cwd="{fixture}", system_prompt="Be brief.").run()
    run = space.stored()
    arguments, folder, files, standard_input = json.loads(run.trace("tricky", 0).answer)
    assert arguments == [tricky, folder, f"--at={space.root}/suites/s/x", str(space.root), "{other} -{input}"]
    assert (files, standard_input) == (["calc.py"], "")
    outcomes = {name: result.grades[0].outcome for name, result in run.results.items()}
    assert outcomes == {
        "tricky": "passed",
        "nul": "errored",
        "long": "errored",
        "worked": "passed",
        "mute": "failed",
    }
    assert "too long" in run.results["long"].trials[0].error
    assert "was not given: the system prompt" in done.err


@pytest.mark.parametrize(
    ("command", "cwd", "fixtures", "said"),
    [
        (["python", "agent.py"], "{fixture}", ["repo"], 'write "{workspace}/agent.py"'),
        (["python", "-u", "agent.py"], "{fixture}", ["repo"], 'write "{workspace}/agent.py"'),
        (["./agent.py"], "{fixture}", ["repo"], 'write "{workspace}/agent.py"'),
        (["python", "-u", "{suite}/agent.py"], "", [], "suites/s/agent.py does not exist"),
        (["{input}"], "", [], "'{input}' is no program"),
        (["python", "a\0"], "", [], "NUL"),
        (["python"], "{fixtures}", ["repo"], "agents.a.cwd"),
        (["python"], "{fixture}/src", ["repo"], "repo/src is no folder"),
        (["python"], "{fixture}", ["file"], "calc.py is no folder"),
        (["python", "{fixture}"], "", [], "the scenario 'last'"),
        (["python", "{fixture}"], "", ["seed"], "only a seed"),
    ],
)
def test_a_command_that_cannot_start_in_some_scenario_stops_the_run(space, command, cwd, fixtures, said):
    listed = [scenario("first"), scenario("last", fixtures=fixtures)]
    configure(space, command, listed, cwd=cwd).run().assert_fails("agents.a", said)
    assert not list(space.root.glob("runs/*/"))


def test_a_paired_baseline_runs_the_files_of_its_own_commit(space):
    space.write("suites/s/word", "ok")
    code = "import sys; print(open(sys.argv[1]).read() + '1')"
    command = [sys.executable, "{workspace}/agent.py", "{suite}/word"]
    configure(space, command, [scenario("s0")], code, cwd="{fixture}").commit()
    space.write("suites/s/word", "no")
    space.replace("agent.py", "'1'", "'2'")
    space.run("--paired-with", "main")
    assert [space.stored(name).trace("s0", 0).answer for name in ("run@main", "run")] == ["ok1", "no2"]


def test_a_paired_baseline_may_not_run_the_candidates_code(space):
    configure(space, ["python", "agent.py"], [scenario("s0")], cwd=str(space.root)).commit()
    space.run("--paired-with", "main").assert_fails("both arms would use the working tree's top folder")
    configure(space, ["python", "calc.py"], [scenario("s0")], cwd="{fixture}").commit()
    space.run("--paired-with", "main").assert_fails("calc.py, from the fixture")


@pytest.mark.parametrize(
    ("command", "cwd"),
    [
        (["python", "{workspace}/src/main.py"], "{fixture}"),
        (["sh", "-c", "python {workspace}/src/main.py | cat"], "{fixture}"),
        (["python", "main.py"], "src"),
    ],
)
def test_a_script_is_watched_however_it_is_named(space, command, cwd):
    space.write("src/main.py", "import helper")
    configure(space, command, [scenario("s0")], cwd=cwd)
    arm = Arm("a", space.workspace, load_suite(space.root / "suites/s"))
    before = arm.modules_digest()
    space.write("src/helper.py", "changed = True")
    assert arm.modules_digest() != before
    before = arm.code_fingerprint()
    space.write("src/main.py", "pass")
    assert arm.code_fingerprint() != before


def test_no_output_replaces_a_file_that_a_command_or_a_fixture_names(space):
    named = [
        "suites/s/hidden/cases.json",
        "suites/s/rules.txt",
        "src/main.js",
        "suites/s/up.txt",
        "server.js",
    ]
    for name in [*named, "report.md"]:
        space.write(name, "")
    configure(space, ["node", "main.js", "--rules={suite}/rules.txt", "{workspace}"], [], cwd="src")
    space.suite(
        [scenario("s0", command=["pytest", "{suite}/hidden"])],
        fixtures={"repo": {"setup": "up.txt:up"}},
        mcp={"m": {"command": ["node", "{workspace}/server.js"]}},
    )
    for name in named:
        with pytest.raises(WorkbenchError, match="named in"):
            check_output(space.root / name)
    check_output(space.root / "report.md")
