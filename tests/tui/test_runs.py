import json

from tests.support.chats import with_chats
from tests.support.pilot import app_on, drive
from tests.support.space import scenarios
from workbench.system.locks import is_locked
from workbench.tasks.choosing import choose_runs
from workbench.tui.screens.remedy import apply_remedy, remedy_label


def test_marking_a_baseline_dims_what_cannot_be_compared_and_a_refusal_has_no_delta(demo):
    @drive(app_on(demo))
    async def _(ui):
        await ui.press("end", "b", "home")
        await ui.until("suite differs")
        await ui.press("enter")
        await ui.until("REFUSED", "baseline travel, candidate warehouse")
        assert "Δ" not in ui.text
        await ui.press("escape", "a")
        await ui.until("NO BASELINE")
        await ui.press("escape", "p")
        await ui.until("It replaces baseline", "REGRESSION of")
        await ui.press("n")
        assert "sim-small" not in demo.read("runs/baselines.json")
        await ui.press("p", "y")
        await ui.until_told("Pinned")

    assert "sim-small" in json.loads(demo.read("runs/baselines.json"))["warehouse"]


def test_an_import_asks_once_for_its_suite_and_is_graded_only_after_the_calls_are_shown(space):
    with_chats(space)

    @drive(app_on(space), (80, 24))
    async def _(ui):
        await ui.until("○ unscored", "? Help")
        await ui.press("h")
        await ui.until("Which suite is to hold")
        await ui.press("2", "escape", "G", "space", "enter")
        await ui.until("Which model wrote chats?")
        await ui.type("glm")
        await ui.press("enter")
        await ui.until("at most 3 judge calls", "1 rubric of s: short")
        assert space.read("calls") == ""
        await ui.press("y")
        await ui.until_told("2 passed · 1 failed")

    run = space.stored("chats")
    assert (space.read("calls"), list(run.grading.rubrics)) == ("xxx", ["short"])
    assert (run.manifest.suite, run.manifest.families) == (None, ["glm"])


def test_the_form_keeps_its_text_after_a_bad_tag(space):
    space.configure().suite(scenarios(1))

    @drive(app_on(space))
    async def _(ui):
        await ui.press("n", "tab", "tab", "tab", "tab", "z", "q", "enter")
        await ui.until("no such tag")
        assert ui.app.screen.query_one("#tag").value == "zq"


def test_a_remedy_asks_first_can_be_cancelled_and_lifts_the_refusal(space):
    rubrics = {"kind": {"text": "It is kind."}}
    with_chats(space).suite(scenarios(3, rubrics=["kind"]), rubrics=rubrics).run(name="old")
    space.replace("suites/s/suite.toml", "is kind", "is very kind")
    space.run("--only", "s0", name="part")
    chosen_runs = choose_runs(space.workspace, "part", "old")
    labels = []

    def look():
        chosen_runs.poll()
        labels.append(remedy_label(chosen_runs.report()))

    @drive(app_on(space))
    async def _(ui):
        page = ui.app.screen
        look()
        space.write("hold", "")
        space.write("calls", "")
        apply_remedy(page, chosen_runs.report(), look)
        await ui.until("Regrade old?", "at most 2 judge calls")
        await ui.pilot.press("y")
        await ui.until(lambda: space.read("calls"))
        await ui.press("escape")
        await ui.until_told("Cancelled")
        (space.root / "hold").unlink()
        await ui.until(lambda: not is_locked(space.stored("old").folder / "trials.jsonl"))
        assert space.stored("old").grading_id == "1"
        for question in ("Regrade old?", "Compare only what is graded"):
            apply_remedy(page, chosen_runs.report(), look)
            await ui.until(question)
            await ui.press("y")
            await ui.until(lambda: ui.app.screen is page)
            await ui.settle()

    assert labels == ["regrade baseline", "compare partially", None]
