import json

from tests.support.chats import with_chats
from tests.support.pilot import app_on, drive
from tests.support.space import scenarios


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
        await ui.until("belongs to no suite")
        await ui.press("2", "escape", "G", "space", "enter")
        await ui.until("Which model wrote chats?")
        await ui.type("glm")
        await ui.press("enter")
        await ui.until("at most 3 judge calls", "graded by short")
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
