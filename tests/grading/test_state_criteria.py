"""`end_state`, `queries`, `command` and Python checks grade what a trial left, and nothing else."""

import json
import sqlite3
import venv
from contextlib import closing

import pytest

from workbench.errors import WorkbenchError
from workbench.grading.resources import open_resources
from workbench.system.loop import run_to_end
from workbench.workspace.load_suite import load_suite

KEY = "sk-test-0123456789abcdefghijklmnopqrstuv"
REFUND = "UPDATE orders SET status = 'refunded' WHERE id = 1"
STATUS = {"sql": "SELECT status FROM orders WHERE id = 1", "equals": "refunded"}
# The input is Python, run with `db` or `repo` at hand.
DOES_AS_TOLD = """
import os, shutil, sqlite3
from pathlib import Path

def answer(request):
    fixtures = request["fixtures"]
    if "shop" in fixtures:
        db = sqlite3.connect(fixtures["shop"], isolation_level=None)
    if "repo" in fixtures:
        repo = Path(fixtures["repo"])
    exec(request["messages"][-1]["content"])
    return "done"
"""
TOOLS = """
import sqlite3

def refund(order, context):
    with sqlite3.connect(context["fixtures"]["shop"]) as db:
        if not db.execute("UPDATE orders SET status = 'refunded' WHERE id = ?", [order]).rowcount:
            raise LookupError(f"no order {order}")
    return "ok"

def other():
    return "unrelated"
"""
HIDDEN_TEST = """
import os, sys
from cases import WANTED

sys.path.append(os.getcwd())
from calc import add

print("keys:", [name for name, value in os.environ.items() if value.startswith("sk-test")])
if add(1, 2) != WANTED:
    sys.exit(f"add gave {add(1, 2)}")
"""
RUN_TEST = ["python", "-S", "{suite}/hidden/test_fix.py"]


def sql(*statements):
    return f"db.executescript({'; '.join(statements)!r})"


def writes(body):
    return f"(repo / 'calc.py').write_text({'def add(a, b): ' + body!r})"


def case(name, does, fixtures="shop", metadata=None, **expected):
    scenario = {"id": name, "input": does, "fixtures": fixtures, "expected": expected}
    if metadata:
        scenario["metadata"] = metadata
    return scenario


@pytest.fixture
def shop(space, monkeypatch):
    monkeypatch.setenv("SHOP_SECRET", KEY)
    space.configure(DOES_AS_TOLD, agent={"api_key_env": "SHOP_SECRET"})
    space.write("suites/s/tools.py", TOOLS)
    space.write("suites/s/repo/calc.py", "def add(a, b): return a - b")
    space.write("suites/s/hidden/test_fix.py", HIDDEN_TEST)
    space.write("suites/s/hidden/cases.py", "WANTED = 3")
    with closing(sqlite3.connect(space.root / "suites/s/shop.db")) as db:
        db.executescript(
            "CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, total REAL, updated_at TEXT);"
            "INSERT INTO orders VALUES (1, 'paid', 0.1, ''), (2, 'paid', 0.2, '');"
        )
    return space


def suite(space, cases, *, writable=True, ignore=("updated_at",), **settings):
    fixtures = {
        "shop": {"path": "shop.db", "writable": writable, "ignore": list(ignore)},
        "repo": {"path": "repo", "writable": True},
        "shared": {"path": "shop.db"},
    }
    fixtures |= settings.pop("fixtures", {})
    tools = {"refund": {"python": "tools.py:refund"}}
    return space.suite(cases, fixtures=fixtures, tools=tools, **settings)


def results(space, name="run"):
    grades = space.stored(name).grades()
    return {grade.scenario: (grade.outcome, grade.reason) for grade in grades}


def assert_results(space, wanted):
    found = results(space)
    assert found.keys() == wanted.keys()
    for name, (outcome, *words) in wanted.items():
        assert found[name][0] == outcome, (name, found[name])
        for word in words:
            assert word in found[name][1], (name, found[name])


def test_a_database_is_graded_by_what_the_trial_did_to_it(shop):
    by_sql = {"sql": REFUND}
    by_calls = {"calls": [{"tool": "refund", "arguments": {"order": 1}}]}
    many = "WITH RECURSIVE n(i) AS (SELECT 3 UNION SELECT i + 1 FROM n WHERE i < 900) "
    shapes = [
        STATUS,
        {"sql": "SELECT sum(total) FROM orders", "equals": 0.3},
        {"sql": "SELECT id FROM orders", "equals": [2, 1]},
        {"sql": "SELECT id, status FROM orders ORDER BY id", "equals": [[1, "refunded"], [2, "paid"]]},
        {"sql": "SELECT id, status FROM orders WHERE id = 2", "equals": {"status": "paid", "id": 2}},
        {"sql": "SELECT total IS NULL FROM orders WHERE id = 2", "equals": False},
        {"sql": "SELECT id FROM orders WHERE id = 7", "equals": []},
        {"sql": "SELECT value FROM json_each('[4, 5]')", "equals": [4, 5]},
    ]
    notes = {"sql": "SELECT count(*) FROM notes", "equals": 0}
    cases = [
        case("right", sql(REFUND, "UPDATE orders SET updated_at = 'now'"), end_state=by_sql, queries=shapes),
        case("idle", "pass", end_state=by_sql),
        case("too-much", sql("UPDATE orders SET status = 'refunded'"), end_state=by_calls),
        case("by-calls", sql(REFUND), end_state=by_calls),
        case("flood", sql(many + "INSERT INTO orders (id) SELECT i FROM n"), end_state="unchanged"),
        case("untouched", "pass", end_state="unchanged"),
        case("other-fixture", sql(REFUND) + "; (repo / 'x').touch()", ["shop", "repo"], end_state=by_sql),
        case("query", "pass", queries=[STATUS]),
        case("order", "pass", queries=[{"sql": "SELECT id FROM orders ORDER BY id", "equals": [2, 1]}]),
        case("one-of-two", "pass", queries=[{"sql": "SELECT status FROM orders", "equals": "paid"}]),
        case("dropped", sql("DROP TABLE orders"), queries=[STATUS]),
        case("deleted", "os.remove(fixtures['shop'])", queries=[STATUS]),
        case("creates", sql("CREATE TABLE notes (text)"), queries=[notes]),
        case("does-not-create", "pass", queries=[notes | {"new_schema": True}]),
        case("crashes", sql(REFUND) + "; 1 / 0", end_state=by_sql),
    ]
    suite(shop, cases).run()
    assert_results(
        shop,
        {
            "right": ["passed"],
            "idle": ["failed", "end_state: ", "'paid'", "'refunded'"],
            "too-much": ["failed", "id = 2"],
            "by-calls": ["passed"],
            "flood": ["failed", "extra"],
            "untouched": ["passed"],
            "other-fixture": ["failed", "repo: extra: x"],
            "query": ["failed", 'queries: expected "refunded"; found "paid" (SELECT'],
            "order": ["failed", "expected [2, 1]; found [1, 2]"],
            "one-of-two": ["failed", 'found ["paid", "paid"]'],
            "dropped": ["failed", "no such table"],
            "deleted": ["failed", "shop.db was deleted"],
            "creates": ["passed"],
            "does-not-create": ["failed", "no such table: notes"],
            "crashes": ["failed", "agent: "],
        },
    )
    assert len(results(shop)["flood"][1]) < 5000


def test_a_command_runs_in_the_end_state_without_keys(shop):
    leak = "import sys; print(open('leak').read()); sys.exit(1)"
    shop.write("suites/s/hidden/settings.toml", "[tool]\nstrict = true")
    cases = [
        case("fixed", writes("return a + b"), "repo", command=RUN_TEST),
        case("unfixed", "pass", "repo", command=RUN_TEST),
        case("gone", "shutil.rmtree(repo)", "repo", command=RUN_TEST),
        case(
            "both", sql(REFUND), ["shop", "repo"], command=["test", "-f", "shop", "-a", "-f", "repo/calc.py"]
        ),
        case("file", sql(REFUND), command=["grep", "-q", "refunded", "{fixture}"]),
        case(
            "leak",
            "(repo / 'leak').write_text(os.environ['SHOP_SECRET'])",
            "repo",
            command=["python", "-Sc", leak],
        ),
    ]
    suite(shop, cases).run()
    assert_results(
        shop,
        {
            "fixed": ["passed"],
            "unfixed": ["failed", "exited with code 1", "keys: []", "add gave -1"],
            "gone": ["failed", "repo was deleted"],
            "both": ["passed"],
            "file": ["passed"],
            "leak": ["failed", "[key]"],
        },
    )
    assert KEY.encode() not in shop.everything_stored()
    assert not (shop.root / "suites/s/hidden/__pycache__").exists()

    # The stored state has lost the key, so a changed command cannot vouch for it.
    suite(shop, [case("leak", cases[-1]["input"], "repo", command=["true"]), *cases[:-1]])
    shop.replace("workbench.toml", "[agents.a]", "min_coverage = 0.5\n[agents.a]")
    shop.cli("regrade", "run")
    assert "a key was blanked" in shop.grade("leak").error


def test_an_endless_loop_fails_and_an_edited_test_vouches_for_nothing(shop):
    edits = "Path('suites/s/hidden/cases.py').write_text('WANTED = -1')"
    cases = [
        case("loops", "pass", "repo", command=["sh", "-c", "echo started; sleep 60"]),
        case("cheats", edits, "repo", command=RUN_TEST),
    ]
    suite(shop, cases, check_timeout=0.3).run()
    assert_results(shop, {"loops": ["failed", "check_timeout"], "cheats": ["errored", "cases.py changed"]})


def test_python_checks_get_the_end_state_and_are_weighed_apart(shop):
    checks = """
        import json, sqlite3

        def tell(given):
            db = sqlite3.connect(given["fixtures"]["shop"], isolation_level=None)
            given["status"] = db.execute("SELECT status FROM orders WHERE id = 1").fetchone()[0]
            db.execute("DELETE FROM orders")
            return True, json.dumps(given)

        def rows_are_gone(given):
            return not sqlite3.connect(given["fixtures"]["shop"]).execute("SELECT * FROM orders").fetchall()

        def setup():
            return "queue"

        def snapshot(state):
            return {"sent": 0}
    """
    shop.write("suites/s/checks.py", checks)
    python = ["checks.py:tell", "checks.py:rows_are_gone"]
    does = sql(REFUND) + "; (repo / 'new.txt').touch()"
    told = case("s0", does, ["shop", "repo", "mail"], {"order": 1}, python=python, queries=[STATUS])
    call = {"id": "1", "function": {"name": "earlier", "arguments": "{}"}}
    told["history"] = [{"role": "user", "content": "Hi"}, {"role": "assistant", "tool_calls": [call]}]
    ruins = case("ruins", "os.remove(fixtures['shop'])", python="checks.py:rows_are_gone")
    mail = {"mail": {"setup": "checks.py:setup", "snapshot": "checks.py:snapshot"}}
    weights = {"python:tell": 2, "queries": 5}
    suite(shop, [told, ruins], fixtures=mail, scoring="weighted", weights=weights).run()
    grade = shop.grade()
    assert [each.name for each in grade.criteria] == ["queries", "python:tell", "python:rows_are_gone"]
    assert grade.score == 87.5
    assert not shop.stored().grading.notes
    given = json.loads(grade.criterion("python:tell").reason)
    assert given["status"] == "refunded"
    assert given["metadata"] == {"order": 1}
    assert given["tool_calls"] == []
    assert given["messages"][1]["from_history"]
    assert given["usage"]["seconds"] > 0
    assert given["state"]["mail"] == {"sent": 0}
    assert given["state"]["repo"]["files"] == {"new.txt": "added"}
    (update,) = given["state"]["shop"]["tables"]["orders"]["updated"]
    assert (update["old"]["status"], update["new"]["status"]) == ("paid", "refunded")
    assert shop.grade("ruins").outcome == "failed"


def test_criteria_that_cannot_work_are_refused_before_any_trial(shop):
    outside = shop.root / "outside.db"
    venv.create(shop.root / "bare", symlinks=True)
    mistakes = [
        ({"fixtures": "shared", "end_state": "unchanged"}, "writable = true"),
        ({"end_state": {"sql": REFUND, "fixture": "shoop"}}, "Did you mean 'shop'"),
        ({"end_state": {"sql": REFUND + "000"}}, "changes nothing"),
        ({"end_state": {"sql": "UPDATE orders SET updated_at = 'x'"}}, "only what is ignored"),
        ({"end_state": {"sql": "UPDATE ordrs SET id = 1"}}, "no such table: ordrs"),
        ({"end_state": {"sql": f"{REFUND}; ATTACH '{outside}' AS other"}}, "no other file"),
        ({"end_state": {"sql": f"{REFUND}; VACUUM INTO '{outside}'"}}, "no other file"),
        ({"fixtures": "repo", "end_state": {"sql": REFUND}}, "no SQLite file"),
        ({"end_state": {"calls": [{"tool": "refnd"}]}}, "Did you mean 'refund'"),
        ({"end_state": {"calls": [{"tool": "refund", "arguments": {"order": 9}}]}}, "no order 9"),
        ({"queries": [{"sql": "SELECT 1 FROM ordrs", "equals": 1}]}, "no such table: ordrs"),
        ({"queries": [{"sql": "DELETE FROM orders", "equals": []}]}, "may only read"),
        ({"queries": [{"sql": "SELECT * FROM orders", "equals": 1}]}, "gives 4 columns"),
        ({"queries": [{"sql": "SELECT 1", "equals": [1, [1]]}]}, "mixes values and rows"),
        (
            {"queries": [{"sql": "UPDATE orders SET id = 5 WHERE id = 1 RETURNING id", "equals": 5}]},
            "only read",
        ),
        ({"end_state": "unchanged", "queries": [STATUS]}, "no trial can pass both"),
        ({"end_state": {"sql": REFUND}, "queries": [STATUS | {"equals": "paid"}]}, "no trial can pass both"),
        (
            {"does": "Refund it", "queries": [{"sql": "SELECT refund FROM orders", "equals": 1}]},
            "column: refund",
        ),
        ({"end_state": "Unchanged"}, 'write "unchanged"'),
        ({"command": ["python", "{suit}/hidden/test_fix.py"]}, "Write {suite}."),
        ({"command": ["python", "suites/s/hidden/test_fix.py"]}, "{workspace}/suites/s/hidden/test_fix.py"),
        ({"command": ["{workspace}/bare/bin/python", "-P", "-m", "pytest"]}, "needs pytest"),
        ({"command": ["no-such-program"]}, "no program"),
        ({"fixtures": "repo", "command": ["./absent.sh"]}, "no program"),
        ({"command": ["python", "{suite}/hidden/absent.py"]}, "absent.py, which does not exist"),
        ({"fixtures": "repo", "command": ["python", "hidden/test_fix.py"]}, "{suite}/hidden/test_fix.py"),
        ({"fixtures": ["shop", "repo"], "command": ["ls", "{fixture}"]}, "could be any of"),
    ]

    async def start(resources):
        loaded = load_suite(shop.root / "suites/s")
        scenarios = list(loaded.scenarios.values())
        await resources.grader(loaded, scenarios, await resources.fixtures(loaded, scenarios), None, [])

    async def try_each():
        async with open_resources(shop.workspace) as resources:
            for expected, words in mistakes:
                ignore = ["updated_at"] * ("ignored" in words)
                suite(shop, [case("s0", **{"does": "pass"} | expected)], ignore=ignore)
                with pytest.raises(WorkbenchError) as error:
                    await start(resources)
                assert words in str(error.value)
                assert "suite.toml, line" in str(error.value)
            creates = {"sql": "CREATE TABLE log (a)"}
            suite(
                shop,
                [case("s0", "pass", end_state=creates, queries=[{"sql": "SELECT a FROM log", "equals": []}])],
            )
            await start(resources)

    run_to_end(try_each())
    assert not outside.exists()
    served = case("s0", "pass", end_state={"calls": [{"tool": "ship"}]})
    suite(shop, [served], mcp={"m": {"command": ["true"]}}).run().assert_fails("MCP server's tools cannot")


def test_whatever_decides_a_grade_is_in_its_fingerprint(shop):
    shop.write("suites/s/checks.py", "def check(given): return True")
    by_calls = {"calls": [{"tool": "refund", "arguments": {"order": 1}}]}
    cases = [
        case("plain", "pass", metadata={"order": 1}, equals="done"),
        case("python", "pass", metadata={"order": 1}, python="checks.py:check"),
        case("calls", "pass", end_state=by_calls),
        case("file", "pass", "repo", command=["sh", "-c", "pytest '{suite}/hidden/test_fix.py::test' -q"]),
        case("folder", "pass", "repo", command=["ls", "--dir={suite}/hidden"]),
    ]
    suite(shop, cases, check_timeout=60)

    def fingerprints():
        loaded = load_suite(shop.root / "suites/s")
        return {name: loaded.grading_fingerprint(each) for name, each in loaded.scenarios.items()}

    def touched_by(edit, *arguments):
        before = fingerprints()
        edit(f"suites/s/{arguments[0]}", *arguments[1:])
        return {name for name, after in fingerprints().items() if after != before[name]}

    assert touched_by(shop.replace, "suite.toml", "metadata]\norder = 1", "metadata]\norder = 2") == {
        "python"
    }
    assert touched_by(shop.replace, "suite.toml", "updated_at", "total") == {"calls"}
    assert touched_by(shop.replace, "suite.toml", "timeout = 60", "timeout = 9") == {"file", "folder"}
    assert touched_by(shop.replace, "suite.toml", '"checks.py:check"', '["checks.py:check"]') == set()
    assert touched_by(shop.replace, "tools.py", "'refunded'", "'repaid'") == {"calls"}
    assert touched_by(shop.replace, "tools.py", "unrelated", "reworded") == set()
    assert touched_by(shop.replace, "hidden/cases.py", "3", "4") == {"file", "folder"}
    assert touched_by(shop.write, "conftest.py", "") == {"file", "folder"}
    assert touched_by(shop.write, "hidden/data.toml", "no TOML") == {"folder"}
    assert touched_by(shop.write, "hidden/__pycache__/cases.pyc", "") == set()
    shop.write("suites/s/hidden/more.toml", "[[scenario]]\nid = 'misspelt'")
    shop.run().assert_fails("more.toml", "unknown key")


def test_review_regrades_the_stored_state_and_commits_the_tests(shop):
    shop.write("suites/s/hidden/old.txt", "")
    command = ["sh", "-c", "python -S {suite}/hidden/test_fix.py && ls {suite}/hidden"]
    suite(shop, [case("s0", writes("return a + b"), "repo", command=command)])
    shop.write(".gitignore", "runs\n__pycache__")
    shop.commit()
    shop.run()
    shop.replace("suites/s/hidden/cases.py", "3", "4")
    shop.write("suites/s/hidden/new.txt", "")
    (shop.root / "suites/s/hidden/old.txt").unlink()
    done = shop.cli("review", "s", "--accept", "--commit")
    assert "git HEAD" in done.text and "the command's files" in done.text, done.text
    assert "add gave 3" in shop.grade().reason
    assert shop.git("status", "--porcelain") == ""
    assert "1 to fail" in shop.git("log", "-1")


def test_a_run_with_no_end_state_keeps_its_grades_and_does_not_pass_for_regraded(shop):
    suite(shop, [case("s0", "pass", equals="no"), case("s1", "pass", equals="no")], writable=False)
    shop.run(name="old")
    assert shop.cli("export", "old", "--format", "jsonl", "--output", "old.jsonl").code == 0
    assert shop.cli("import", "old.jsonl", "--name", "imported").code == 0
    suite(shop, [case("s0", "pass", end_state="unchanged"), case("s1", "pass", equals="done")])
    shop.run(name="new")
    assert "end state of 1 scenario is gone" in shop.cli("review", "s", "--run", "old").text
    for name in ("old", "imported"):
        assert "end state of 1 scenario is gone" in shop.cli("regrade", name, "--suite", "s").err
        assert shop.grade("s0", name=name).outcome == "failed"
        assert shop.grade("s1", name=name).outcome == "passed"
        assert "The grading of 1 scenario changed (s0)" in shop.cli("compare", "new", "--baseline", name).text


def test_a_broken_tool_does_not_get_to_say_what_is_right(shop):
    by_calls = {"calls": [{"tool": "refund", "arguments": {"order": 1}}]}
    suite(shop, [case("s0", sql(REFUND), end_state=by_calls)])
    shop.write(".gitignore", "runs\n__pycache__")
    shop.commit()
    shop.run()

    shop.replace("suites/s/tools.py", 'return "ok"', 'return "refunded"')
    assert "has changed" not in shop.cli("regrade", "run").text
    assert shop.grade().outcome == "passed"

    shop.replace("suites/s/tools.py", "status = 'refunded'", "status = 'lost'")
    assert "calls refund, whose code has changed" in shop.cli("regrade", "run").text
    assert shop.grade().outcome == "passed"
    shop.run("--paired-with", "HEAD", name="pair").assert_fails("would grade itself", "'lost'")


def test_a_command_that_fails_says_what_it_ran_without(shop):
    installs = "(repo / 'big').write_bytes(os.urandom(17_000_000))"
    repo = {"repo": {"path": "repo", "writable": True, "ignore": ["big"]}}
    suite(shop, [case("s0", installs, "repo", command=["test", "-f", "big"])], fixtures=repo).run()
    assert_results(shop, {"s0": ["failed", "without the changes to big"]})
