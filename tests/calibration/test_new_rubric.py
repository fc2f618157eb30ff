import pytest

from tests.support.space import scenarios
from workbench.errors import WorkbenchError
from workbench.records.label import TraceMark
from workbench.store.labels import read_labels
from workbench.tasks.open_run import open_run
from workbench.tasks.rubrics import draft_from_mode, queue_on
from workbench.workspace.edit_rubrics import add_rubric, lacking
from workbench.workspace.load_suite import load_suite

EVERY_SHAPE = """\
# Kept.
[rubrics.old]
text = "It is old."  # Kept too.

[[scenarios]]
id = "bare"
input = "a"

[[scenarios]]
id = "inline"
input = "a"
expected = { contains = "x" }

[[scenarios]]
id = "dotted"
input = "a"
expected.contains = "x"
expected.rubrics = "old"

[[scenarios]]
id = "headed"
input = "a"
[scenarios.expected]
rubrics = ["old"]  # And this.

[[scenarios]]
id = "valued"
input = "a"
[[scenarios.expected.values]]
name = "n"
ask = "How many?"
truth = 1

[[scenarios]]
id = "with-metadata"
input = "a"
[scenarios.metadata]
key = 1

[[tables]]
path = "plain.csv"

[[tables]]
path = "own.jsonl"
expected = { contains = "x" }
"""


def test_a_rubric_joins_every_shape_of_scenario_and_changes_nothing_else(space):
    space.configure().write("suites/s/suite.toml", EVERY_SHAPE)
    space.write("suites/s/more.toml", 'scenarios = [{ id = "part", input = "a" }]\n')
    space.write("suites/s/plain.csv", "id,input\nrow,a\n")
    rows = '{"id": "shared", "input": "a"}\n{"id": "own", "input": "a", "expected": {"rubrics": ["old"]}}\n'
    space.write("suites/s/own.jsonl", rows)
    folder = space.root / "suites/s"
    before = load_suite(folder)
    text = 'It says "no",\nand \\ """ more.'
    add_rubric(folder, "new", text, on_every_scenario=True)
    after = load_suite(folder)
    assert (after.rubrics["new"].text, lacking(after, "new")) == (text, ["own"])
    for scenario in after.scenarios.values():
        written = scenario.model_dump()
        written["expected"]["rubrics"] = [name for name in scenario.expected.rubrics if name != "new"]
        assert written == before.scenarios[scenario.id].model_dump()
    for kept in ("# Kept.", "# Kept too.", "# And this.", "[rubrics.new]"):
        assert kept in space.read("suites/s/suite.toml")


@pytest.mark.parametrize("rubrics", ["", 'rubrics = { r = { text = "x" } }\n', 'rubrics.r.text = "x"\n'])
def test_a_rubric_is_added_however_the_others_are_written_and_a_bad_one_is_not(space, rubrics):
    written = f'{rubrics}trials = 2\n[[scenarios]]\nid = "a"\ninput = "a"\n'
    folder = space.configure().write("suites/s/suite.toml", written).parent
    for name, text, said in (("a b", "x", "letters"), ("", "x", "letters"), ("new", " \n", "no text")):
        with pytest.raises(WorkbenchError, match=said):
            add_rubric(folder, name, text)
    assert space.read("suites/s/suite.toml") == written
    suite = add_rubric(folder, "new", "It holds.")
    assert (suite.rubrics["new"].text, suite.settings.trials, lacking(suite, "new")) == (
        "It holds.",
        2,
        ["a"],
    )
    with pytest.raises(WorkbenchError, match="already"):
        add_rubric(folder, "new", "Other.")


def test_a_mode_becomes_a_rubric_with_its_traces_as_picked_labels(space):
    space.configure().suite(scenarios(4))
    opened = []
    for name, scenario in (("older", "s1"), ("newer", "s2")):
        space.run(name=name)
        opened.append(open_run(space.workspace, name))
        marks = [TraceMark("", scenario, 0, "Gives up", f"in {name}"), TraceMark("", "s3", 0, "other")]
        opened[-1].marks.add(*marks)
    folder = space.root / "suites/s"
    draft = draft_from_mode(space.workspace, folder, "Gives up", opened[1:])
    assert (draft.name, draft.notes) == ("no-gives-up", ["in newer", "in older"])
    rubric = draft.save(draft.name, draft.text, on_every_scenario=False)
    assert [
        (each.example.scenario, each.example.selection, each.passed, each.note)
        for each in read_labels(folder)
    ] == [("s2", "picked", False, "in newer"), ("s1", "picked", False, "in older")]
    assert "unused-rubric" not in space.cli("doctor", "s", "--json").out

    # The marked trace is drawn as often as any, or else the sample would hold too few failures.
    queue = queue_on(space.workspace, rubric, opened[1:])
    while queue.current:
        queue.answer(queue.current.scenario != "s2")
    assert {(each.example.run, each.example.probability) for each in queue.given} == {
        (opened[1].run.id, 0.25)
    }
    assert sorted(each.example.selection for each in read_labels(folder)) == ["picked", *["queue"] * 4]
