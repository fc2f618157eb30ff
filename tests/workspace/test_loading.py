import json
import tomllib

import jsonschema
import pytest

from tests.support.space import ROOT, scenarios
from workbench.errors import WorkbenchError
from workbench.workspace import edit_suite as edit
from workbench.workspace.load_suite import load_suite

ONE = '[[scenarios]]\nid = "a"\ninput = "q"\n'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            ONE + "[scenarios.expected]\ncontain = ['x']\n",
            ["line 5", "scenarios[a].expected.contain", "Did you mean 'contains'"],
        ),
        (ONE + '\n[[scenarios]]\nid = "b"\n', ["line 5", "input", "missing"]),
        ("trials = \n", ["line 1"]),
        ("trials = 0\n" + ONE, ["line 1", "trials"]),
        (ONE + "expected = { regex = ['('] }\n", ["line 4", "no regular expression"]),
        (ONE + "expected = { rubrics = ['nope'] }\n", ["line 1", "[rubrics.nope]"]),
        (ONE + "fixtures = ['nope']\n", ["[fixtures.nope]"]),
        (ONE + "expected = { values = [{ name = 'n', ask = 'n' }] }\n", ["exactly one of truth and sql"]),
        (
            ONE + "expected = { tool_args = [{ tool = 't', schema = { type = 'nope' } }] }\n",
            ["no JSON Schema"],
        ),
        (
            '[[scenarios]]\nid = 1\ninput = "q"\n[[scenarios]]\nid = "1"\ninput = "r"\n',
            ["duplicate", "line 1", "line 4"],
        ),
        ("", ["no scenarios"]),
        ('[[scenarios]]\nid = "é"\n'.encode("latin-1"), ["line 2", "UTF-8"]),
    ],
)
def test_a_broken_suite_names_the_file_and_the_place_before_any_call(space, text, said):
    space.configure("open('called', 'w')\ndef answer(r): return 'ok'").write("suites/s/suite.toml", text)
    space.run().assert_fails("suite.toml", *said)
    assert not (space.root / "called").exists() and not (space.root / "runs").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[agents.a]\nkind = "python"\nentri = "x"\n', ["line 3", "Did you mean 'entry'"]),
        ('[agents.a]\nkind = "python"\n', ["agents.a", "needs the key entry"]),
        ('[agents.a]\nkind = "model"\nprovider = "p"\nmodel = "m"\n', ["no provider 'p'"]),
        (
            '[providers.p]\napi = "anthropic"\nbase_url = "http://127.0.0.1"\napi_key_env '
            '= "gsk_secret0123456789abcdefghij"\n',
            ["never the key"],
        ),
    ],
)
def test_a_broken_configuration_names_the_place(space, text, said):
    space.suite(scenarios(1)).write("workbench.toml", text)
    done = space.run()
    done.assert_fails("workbench.toml", *said)
    assert "gsk_secret" not in done.text


def test_toml_saved_on_windows_has_the_same_fingerprints(space):
    text = '[[scenarios]]\nid = "a"\ninput = """two\nlines"""\n'
    space.write("suites/unix/suite.toml", text)
    space.write("suites/windows/suite.toml", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    unix, windows = (load_suite(space.root / "suites" / name) for name in ("unix", "windows"))
    assert unix.stored(unix.scenarios["a"], 1) == windows.stored(windows.scenarios["a"], 1)


def table_suite(space, rows, name="rows.csv", **listing):
    space.write(f"suites/s/{name}", rows)
    space.write("suites/s/suite.toml", {"tables": [{"path": name, **listing}]})
    return list(load_suite(space.root / "suites/s").scenarios.values())


def test_a_table_gives_scenarios_with_stable_ids_and_cells_as_data(space):
    listing = {
        "columns": {"input": "Question", "cluster": "db", "tags": "kind"},
        "expected": {
            "contains": [{"column": "answer"}],
            "values": [{"name": "n", "ask": "n", "type": "number", "truth": {"column": "n"}}],
        },
    }
    first = table_suite(
        space, "question;db;kind;answer;n\nWhat {x}?;d1;a;{a,b}|c;1,5\nWhy?;d1;b;z;2\n", **listing
    )
    second = table_suite(
        space, "question,db,kind,answer,n\nWhy?,d1,b,mended,2\nWhat {x}?,d1,a,y,3\n", **listing
    )
    assert [scenario.id for scenario in first] == [scenario.id for scenario in reversed(second)]
    assert first[0].input == ["What {x}?"]
    assert first[0].expected.contains == ["{a,b}|c"]
    assert first[0].expected.values[0].truth == 1.5
    assert first[0].variant_group == "d1"
    assert first[0].tags == ["a"]


def test_an_ambiguous_number_in_a_table_is_refused(space):
    value = {"name": "n", "ask": "n", "type": "number", "truth": {"column": "n"}}
    with pytest.raises(WorkbenchError, match=r"line 2, column n: '1,234' could have decimals or thousands"):
        table_suite(space, 'input,n\nq,"1,234"\n', expected={"values": [value]})
    with pytest.raises(WorkbenchError, match="could have decimals or thousands"):
        table_suite(space, "input;n\nq;1.234\n", expected={"values": [value]})


def test_a_jsonl_line_may_be_a_whole_scenario(space):
    line = {
        "id": 7,
        "input": ["one", "two"],
        "guardrail": True,
        "variant_group": "g",
        "expected": {"refuses": True},
    }
    (scenario,) = table_suite(space, json.dumps(line), "more.jsonl")
    assert scenario.id == "7"
    assert scenario.input == ["one", "two"]
    assert scenario.guardrail is True
    assert scenario.variant_group == "g"
    assert scenario.expected.refuses


def test_a_column_that_is_given_to_no_check_gets_a_remedy(space):
    with pytest.raises(WorkbenchError, match=r"rows\.csv, line 2: .*no check for it.*contains"):
        table_suite(space, "input,answer\nq,a\n", expected={"column": "answer"})


def test_a_column_of_goals_history_or_metadata_is_read_only_where_it_is_named(space):
    history = [{"role": "user", "content": "Hi"}]
    row = json.dumps({"input": "q", "user_goal": "g", "history": history, "metadata": {"order": 1}})
    assert table_suite(space, row, "rows.jsonl") == table_suite(space, '{"input": "q"}', "rows.jsonl")
    named = {role: role for role in ("user_goal", "history", "metadata")}
    (scenario,) = table_suite(space, row, "rows.jsonl", columns=named)
    assert (scenario.input, scenario.user_goal) == (["q"], "g")
    assert (scenario.history, scenario.metadata) == (history, {"order": 1})


def test_a_whole_number_in_a_tables_metadata_stays_one(space):
    metadata = {"order": {"column": "order", "type": "number"}}
    (scenario,) = table_suite(space, "input,order\nq,1001\n", metadata=metadata)
    assert json.dumps(scenario.metadata) == '{"order": 1001}'


def test_public_question_sets_load(space, shared):
    rows = (shared / "data/suite-defog-sql/questions_gen_postgres.csv").read_bytes()
    loaded = table_suite(
        space,
        rows,
        columns={"input": "question", "cluster": "db_name"},
        expected={"contains": {"column": "query"}},
    )
    assert (len(loaded), len({scenario.variant_group for scenario in loaded})) == (210, 11)
    rows = (shared / "data/suite-theory-of-mind/theory_of_mind.jsonl").read_bytes()
    loaded = table_suite(space, rows, "rows.jsonl", expected={"contains": [{"column": "target"}]})
    assert (len(loaded), loaded[0].expected.contains) == (100, ["bathtub"])


COMMENTED = """\
# top
[rubrics.r]  # on the rubric
text = "Old."  # on the text

[[scenarios]]  # on the scenario
id = "a"
input = "q"
[scenarios.expected]
contains = ["x"]  # on the check
not_contains = ["y"]
rubrics = ["r"]
"""


def test_edits_keep_comments_and_line_ends(space):
    path = space.write("suites/s/suite.toml", COMMENTED.replace("\n", "\r\n").encode())
    seen = edit.criteria_text(load_suite(path.parent).scenarios["a"])
    edit.set_rubric_text(path.parent, "r", "Old.", 'New "one".')
    edit.set_criteria(path.parent, "a", seen, seen.replace('not_contains = ["y"]', "refuses = false"))
    edit.promote_to_guardrails(path.parent, ["a"])
    suite = load_suite(path.parent)
    assert (suite.rubrics["r"].text, suite.scenarios["a"].guardrail) == ('New "one".', True)
    assert suite.scenarios["a"].expected.written() == {"contains": ["x"], "rubrics": ["r"], "refuses": False}
    assert path.read_text().count("#") == COMMENTED.count("#")
    assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")


def test_an_edit_never_overwrites_a_change_made_meanwhile(space):
    path = space.write("suites/s/suite.toml", COMMENTED.replace("Old.", "Changed in an editor."))
    with pytest.raises(WorkbenchError, match="while you were editing"):
        edit.set_rubric_text(path.parent, "r", "Old.", "New.")
    made = edit.set_rubric_text(path.parent, "r", "Changed in an editor.", "New.")
    path.write_text(path.read_text() + "# later\n")
    with pytest.raises(WorkbenchError, match="changed elsewhere"):
        made.undo()
    assert "# later" in path.read_text()


def test_an_edit_that_would_break_the_suite_is_not_written(space):
    path = space.write("suites/s/suite.toml", COMMENTED)
    seen = edit.criteria_text(load_suite(path.parent).scenarios["a"])
    with pytest.raises(WorkbenchError, match="nope"):
        edit.set_criteria(path.parent, "a", seen, 'rubrics = ["nope"]')
    assert path.read_text() == COMMENTED


def test_a_variant_joins_its_original_and_changes_no_fingerprint(space):
    folder = space.write("suites/s/suite.toml", COMMENTED).parent
    before = load_suite(folder)
    stored = before.stored(before.scenarios["a"], 1)
    edit.add_variant(folder, "a", ["other words"])
    edit.add_variant(folder, "a", ["one", "two"])
    suite = load_suite(folder)
    groups = {name: scenario.variant_group for name, scenario in suite.scenarios.items()}
    assert groups == {"a": "a", "a-v2": "a", "a-v3": "a"}
    assert suite.scenarios["a-v3"].expected == suite.scenarios["a"].expected
    assert suite.still_has(stored)


def test_the_schemas_accept_the_bundled_files_and_reject_a_typo(space):
    suite, config = (space.cli("schema", kind).json for kind in ("suite", "config"))
    jsonschema.validate(tomllib.loads((ROOT / "workbench.toml").read_text()), config)
    bundled = list(ROOT.glob("suites/*/*.toml"))
    assert bundled
    for path in bundled:
        # An editor gives the schema a TOML date as text.
        as_json = json.dumps(tomllib.loads(path.read_text()), default=str)
        jsonschema.validate(json.loads(as_json), suite)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"trails": 3}, suite)
