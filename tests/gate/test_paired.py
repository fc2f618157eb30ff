"""The two arms of --paired-with differ only by the change."""

import json
import shutil
import sys

import pytest

from tests.support.space import Space, scenarios

FROM_PACKAGE = "from shop import WORD\ndef answer(request): return WORD"
READS_FILE = "def answer(request): return open('{}').read()"


def paired(space):
    return space.run("--paired-with", "main")


def means(done):
    assert done.out, done.err
    comparison = done.json["comparison"]
    return comparison["baseline"]["mean"], comparison["candidate"]["mean"]


def script(space, name, line):
    space.write(name, f"#!/bin/sh\n{line}\n").chmod(0o755)


def test_a_built_program_is_refused_until_prepare_builds_it(space):
    agent = {"kind": "command", "command": ["out/agent"]}
    space.configure(agent=agent).suite(scenarios(3)).write(".gitignore", "out/\n")
    script(space, "source", "echo ok")
    space.commit()
    script(space, "out/agent", "echo no")
    paired(space).assert_fails("both arms would use the working tree's program out/agent", "prepare")
    space.configure(agent=agent | {"prepare": "mkdir -p out && cp source out/agent"})
    done = paired(space)
    assert means(done) == (100, 0)
    assert "borrows" not in done.err


@pytest.mark.parametrize(
    ("command", "said"),
    [("echo $KEY lacks a compiler; exit 4", "code 4"), (["./no-such-program"], "could not be started")],
)
def test_a_failed_prepare_stops_the_run(space, monkeypatch, command, said):
    monkeypatch.setenv("KEY", "a-long-secret")
    space.configure(agent={"prepare": command, "api_key_env": "KEY"}).suite(scenarios(3)).commit()
    done = paired(space)
    done.assert_fails("agents.a.prepare", said)
    assert "a-long-secret" not in done.text
    assert not list(space.root.glob("runs/*/"))


def test_a_borrowed_interpreter_is_noted(space):
    space.configure(agent={"python": "env/bin/python"}).suite(scenarios(3)).commit()
    script(space, "env/bin/python", f'exec "{sys.executable}" "$@"')
    done = paired(space)
    assert done.code == 0
    assert "borrows from the working tree" in done.err
    assert "env/bin/python" in done.err


def test_pythonpath_may_not_hand_the_baseline_the_changed_code(space, monkeypatch):
    space.configure(FROM_PACKAGE).suite(scenarios(3)).write("src/shop/__init__.py", "WORD = 'ok'")
    space.commit()
    monkeypatch.setenv("PYTHONPATH", str(space.root / "src"))
    assert "module shop (src/shop)" in paired(space).err
    space.write("src/shop/__init__.py", "WORD = 'no'")
    paired(space).assert_fails("working tree's module shop", "PYTHONPATH=src")
    monkeypatch.setenv("PYTHONPATH", "src")
    done = paired(space)
    assert means(done) == (100, 0)
    assert "borrows" not in done.err


def test_an_editable_install_may_not_join_the_arms(space, tmp_path):
    environment = tmp_path / "environment"
    make = Space(tmp_path).write("make", f"'{sys.executable}' -m venv --without-pip '{environment}'")
    agent = {"python": str(environment / "bin/python")}
    space.configure(FROM_PACKAGE, agent | {"prepare": ["sh", str(make)]}).suite(scenarios(3))
    space.write("src/shop.py", "WORD = 'ok'")
    space.commit()
    space.write("src/shop.py", "WORD = 'no'")
    version = "python{}.{}".format(*sys.version_info)
    link = Space(environment).write(f"lib/{version}/site-packages/shop.pth", str(space.root / "src"))
    paired(space).assert_fails("working tree's module shop", "editable install")
    make.write_text(f"echo $PWD/src > '{link}'")
    paired(space).assert_fails("left the candidate's Python importing from")


def test_node_modules_above_the_worktree_are_noted_and_linked_source_is_refused(space):
    space.configure(agent={"kind": "command", "command": ["sh", "agent.sh"]}).suite(scenarios(3))
    space.write("agent.sh", "echo ok")
    space.write("packages/core/index.js", "1")
    space.commit()
    (space.root / "node_modules").mkdir()
    (space.root / "node_modules/core").symlink_to("../packages/core")
    assert "packages in node_modules" in paired(space).err
    space.write("packages/core/index.js", "2")
    paired(space).assert_fails("working tree's package packages/core")


def test_a_link_into_the_working_tree_is_refused(space):
    space.configure(agent={"entry": "link.py:answer"}).suite(scenarios(3))
    (space.root / "link.py").symlink_to(space.root / "agent.py")
    space.commit()
    paired(space).assert_fails("working tree's agent.py")


def with_tool(space, result, suite="s"):
    code = """
        def reply(request):
            if request["messages"][-1]["role"] == "tool":
                return request["messages"][-1]["content"]
            return {"tool_calls": [{"id": "1", "function": {"name": "look", "arguments": "{}"}}]}
    """
    providers = {"p": {"api": "python", "entry": "agent.py:reply"}}
    space.configure(code, {"kind": "model", "provider": "p"}, providers=providers)
    return space.suite(scenarios(3), suite, tools={"look": {"results": [{"result": result}]}})


def test_each_arm_records_its_own_canned_results(space):
    with_tool(space, "no").commit()
    done = paired(with_tool(space, "ok"))
    assert done.code == 2
    assert "tool look" in done.json["comparison"]["reasons"][0]
    # An earlier release recorded the candidate's results for both.
    candidate = space.stored().folder / "manifest.json"
    baseline = space.stored("run@main").folder / "manifest.json"
    wrong = json.loads(baseline.read_text()) | {"fixtures": json.loads(candidate.read_text())["fixtures"]}
    baseline.write_text(json.dumps(wrong))
    assert space.cli("resume", "run").code == 2


def test_tools_that_the_commit_lacks_are_noted(space):
    with_tool(space, "ok", "other").commit()
    assert "that commit has no suite s" in paired(with_tool(space, "ok")).err


def add_submodule(space, source, name):
    allowed = ("-c", "protocol.file.allow=always", "submodule", "-q")
    space.git(*allowed, "add", str(source.root), name)
    space.git(*allowed, "update", "--init", "--recursive")
    space.commit()


def test_submodules_are_checked_out_from_the_users_own_copies(space, tmp_path):
    inner = Space(tmp_path / "inner")
    outer = Space(tmp_path / "outer")
    for each in (inner, outer):
        each.write("word", "ok")
        each.commit()
    add_submodule(outer, inner, "inner")
    space.configure(READS_FILE.format("outer/inner/word")).suite(scenarios(3)).commit()
    add_submodule(space, outer, "outer")
    shutil.rmtree(inner.root)
    space.write("outer/inner/word", "no")
    assert means(paired(space)) == (100, 0)
    assert means(space.cli("resume", "run", "--json")) == (100, 0)
    assert "two versions" not in " ".join(space.stored("run@main").manifest.notes)
    assert space.read("outer/inner/word") == "no"


def test_a_submodule_with_no_copy_here_is_noted_or_left_to_gits_own_rules(space, tmp_path):
    library = Space(tmp_path / "library")
    library.write("word", "ok")
    library.commit()
    space.configure().suite(scenarios(3)).commit()
    add_submodule(space, library, "library")
    space.git("submodule", "deinit", "-q", "library")
    assert "not checked out: library" in paired(space).err
    space.git("rm", "-q", "library")
    paired(space).assert_fails("the submodule library", "could not be fetched")


def test_a_branch_that_is_only_on_a_remote_is_named(space, tmp_path):
    space.configure().suite(scenarios(3)).commit()
    space.git("checkout", "-qb", "change")
    space.git("clone", "-q", ".", str(tmp_path / "clone"))
    paired(Space(tmp_path / "clone")).assert_fails("exists only as origin/main", "--paired-with origin/main")


def test_a_run_in_a_hook_leaves_the_commit_whole(space):
    space.configure(agent={"prepare": "git reset -q --hard"}).suite(scenarios(3)).commit()
    run = f'"{sys.executable}" -m workbench run s --agent a --paired-with main'
    script(space, ".git/hooks/pre-commit", run)
    space.write("agent.py", space.read("agent.py") + "# edited\n")
    space.git("commit", "-qam", "edit")
    assert "# edited" in space.git("show", "HEAD:agent.py")


def test_a_fixture_that_one_arm_writes_to_spoils_both(space):
    listed = [scenarios(1)[0] | {"id": "uses", "fixtures": ["f"]}, *scenarios(2)]
    space.configure().suite(listed, fixtures={"f": {"path": "data"}}).write("data", "")
    space.commit()
    code = """
        def answer(request):
            for path in request["fixtures"].values():
                open(path, "w").write("spoilt")
            return "ok"
    """
    space.write("agent.py", code)
    space.run("--paired-with", "main", "--concurrency", 1)
    for name in ("run", "run@main"):
        assert space.stored(name).manifest.fixtures["f"].was_written


def test_the_baseline_cannot_reach_the_working_tree_through_the_environment(space, monkeypatch):
    monkeypatch.setenv("PWD", str(space.root))
    monkeypatch.setenv("CHECKOUT", str(space.root))
    space.configure("import os\ndef answer(request): return open(os.environ['PWD'] + '/word').read()")
    space.suite(scenarios(3)).write("word", "ok")
    space.write("src/bot.py", "print('ok')")
    space.commit()
    assert "the same commit" in paired(space).err
    space.write("word", "no")
    assert means(paired(space)) == (100, 0)

    def assert_refused(line, *said):
        space.configure(agent={"kind": "command", "command": ["sh", "-c", line]}).commit()
        space.write("src/bot.py", space.read("src/bot.py") + "\nprint('changed')")
        paired(space).assert_fails(*said)

    assert_refused("python3 $CHECKOUT/src/bot.py", "working tree's src/bot.py")
    monkeypatch.setenv("PYTHONPATH", str(space.root / "src"))
    assert_refused("python3 -m bot", "src on Python's path", "PYTHONPATH=src")


def test_a_baseline_that_crashes_often_in_its_worktree_is_refused_unless_that_is_allowed(space):
    code = "def answer(request): return open('local').read() if request['scenario'] > 's3' else 'ok'"
    space.configure(code).suite(scenarios(10)).write(".gitignore", "local")
    space.write("local", "ok")
    space.commit()
    done = paired(space)
    assert done.code == 2 and "6 of 10 trials" in done.json["comparison"]["reasons"][0]
    listed = space.cli("runs", "--json").json["runs"]
    assert [run["refusal"] for run in listed] == ["baseline crashed", None]
    allowed = space.cli("compare", "run", "--allow-partial", "--json")
    assert allowed.json["verdict"] == "improvement" and "FileNotFoundError" in allowed.err
