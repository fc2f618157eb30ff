import json

from tests.support.pilot import app_on, drive
from workbench.store.labels import read_labels
from workbench.workspace.load_suite import load_suite


def test_the_planted_bug_is_mended_from_health_through_review(demo):
    @drive(app_on(demo, "cheaper"), (80, 24))
    async def _(ui):
        await ui.press("h", "enter", "ctrl+k", "ctrl+s")
        await ui.until("This needs at most")
        await ui.press("r")
        await ui.until("6 flips: 6 to pass")
        await ui.press("a", "y", "y", "escape")
        await ui.until(lambda: "saturated" in ui.text and "always-fails" not in ui.text)
        await ui.press("p", "y", "escape")
        await ui.until("77.2 → 58.3")

    assert "6 flips" in demo.git("log", "-1")
    suite = load_suite(demo.root / "suites/warehouse")
    assert sum(scenario.guardrail for scenario in suite.scenarios.values()) == 4


def test_label_blind_then_edit_a_rubric_see_the_flips_and_commit_only_that(demo):
    demo.write("other.txt", "staged")
    demo.git("add", "other.txt")
    demo.git("config", "user.name", "model-labeller")

    @drive(app_on(demo, "travel"))
    async def _(ui):
        await ui.press("F")
        await ui.type("vienna-hotels")
        await ui.press("enter", "enter", "t", "l", "escape", "l")
        await ui.until("Does this hold? grounded", "rooftop")
        example = ui.app.screen.queue.current
        assert not any(hidden in ui.text for hidden in (example.judge_reason, "sim-large", example.run))
        await ui.press("p", "u", "n", "x", "enter", "f", "s")
        await ui.until("the judge disagrees")
        await ui.press("d", "tab", "tab", "enter")
        await ui.until("label ✗ fail x")
        await ui.press("escape", "R", "e", "1", "end")
        await ui.type(" And detail.")
        await ui.press("ctrl+s", "r")
        await ui.until("1 fixed, 0 broken", "rooftop terrace, which no tool mentioned")
        assert demo.stored("travel").grading_id == "1"
        await ui.press("a", "y", "y")
        await ui.until_told("Committed as")

    assert demo.git("show", "--name-only", "--format=").split() == [
        f"suites/travel/{name}" for name in (".gitattributes", "labels.jsonl", "suite.toml")
    ]
    assert "1 fixed" in demo.git("log", "-1") and "A  other.txt" in demo.git("status", "--porcelain")
    assert json.loads(demo.read("runs/baselines.json"))["travel"]["sim-large"]["grading"] == "2"
    assert [(label.passed, label.note) for label in read_labels(demo.root / "suites/travel")] == [
        (False, "x")
    ]


def test_an_edit_can_be_discarded_on_a_later_visit(demo):
    before = demo.read("suites/travel/suite.toml")

    @drive(app_on(demo, "travel"))
    async def _(ui):
        await ui.press("R", "e", "1", "!", "ctrl+s")
        assert demo.read("suites/travel/suite.toml") != before
        await ui.press("escape", "R", "x", "n")
        assert demo.read("suites/travel/suite.toml") != before
        await ui.press("x", "y")

    assert demo.read("suites/travel/suite.toml") == before
