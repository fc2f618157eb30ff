import json
import sys

import pytest

from tests.support import logs
from tests.support.pilot import app_on, drive
from tests.support.space import scenarios, wait_until
from workbench.store.labels import read_labels
from workbench.tui.widgets.line_table import LineTable
from workbench.workspace.load_suite import load_suite


def rows(ui):
    return [pair.id for pair in ui.app.screen.query_one(LineTable).items]


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_the_worst_cluster_and_its_cause_are_three_keys_away(demo, size):
    @drive(app_on(demo, "cheaper"), size)
    async def _(ui):
        await ui.until("Worst cluster revenue")
        await ui.press("c", "enter", "enter")
        for seen in (
            "revenue-average",
            "first differing tool call",
            "SELECT note FROM notes",
            "claimed 29,167.57, truth 287.6329",
        ):
            await ui.until(seen)


def test_filters_groups_and_the_mouse(demo):
    @drive(app_on(demo, "cheaper"))
    async def _(ui):
        await ui.press("f", "2")
        assert rows(ui) and all(pair.delta > 0 for pair in ui.app.screen.query_one(LineTable).items)
        await ui.press("escape", "slash")
        await ui.type("tag:joins reven")
        await ui.press("enter")
        assert rows(ui) == ["revenue-by-region"]
        await ui.press("escape", "2", "down", "down", "enter")
        await ui.until("failed not_contains")
        assert rows(ui) == ["logs-count"]
        await ui.press("escape", "3", "enter")
        assert len(rows(ui)) == 8
        for tab, seen in (
            ("Criteria", "pass^3"),
            ("Speed", "normalized seconds"),
            ("Power", "Detects"),
            ("Notes", "only pin"),
        ):
            await ui.pilot.click(f"#{tab}")
            await ui.until(seen)
        await ui.press("1")
        await ui.pilot.click(LineTable, offset=(5, 2), times=2)
        await ui.until("2 of 8")


def test_marks_and_notes_are_saved_counted_and_exported(demo):
    @drive(app_on(demo, "cheaper"))
    async def _(ui):
        await ui.press("enter", "m", "1", "M")
        await ui.type("a|b")
        await ui.press("enter", "n", "m", "2", "escape", "w")

    @drive(app_on(demo, "cheaper"))
    async def _(ui):
        await ui.until("2 of 37 triaged")

    assert r"| calls-q1 | agent | a\|b |" in (demo.stored("cheaper").folder / "triage.md").read_text()


def test_search_copy_trials_editor_variant_and_rerun(demo, monkeypatch):
    demo.write("editor.py", f"import sys; open({str(demo.root / 'opened')!r}, 'w').write(sys.argv[1])")
    monkeypatch.setenv("EDITOR", f"{sys.executable} {demo.root / 'editor.py'}")

    @drive(app_on(demo, "cheaper"), (80, 24))
    async def _(ui):
        await ui.press("enter", "t")
        await ui.until("trial 1 ✗ failed")
        assert "Monday" not in ui.text
        await ui.press("slash")
        await ui.type("monday")
        await ui.press("enter", "y")
        await ui.until("Weeks run Monday")
        assert "Weeks run Monday" in ui.app.clipboard
        await ui.press("e", "v", "end", "!", "ctrl+s", "r")
        await ui.until("cheaper-rerun")
        await ui.until("NO BASELINE")

    wait_until(lambda: demo.stored("cheaper-rerun").state == "finished")
    assert demo.read("opened").endswith("questions.toml")
    assert list(demo.stored("cheaper-rerun").results) == ["calls-q1"]
    assert load_suite(demo.root / "suites/warehouse").scenarios["calls-q1-v2"].input[0].endswith("?!")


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
        await ui.until_told("Pinned")

    assert "sim-small" in json.loads(demo.read("runs/baselines.json"))["warehouse"]


def test_help_palette_and_theme(demo):
    @drive(app_on(demo, "cheaper"))
    async def _(ui):
        await ui.press("question_mark")
        await ui.until("Walk the cluster map")
        await ui.press("escape", "ctrl+t")
        assert not ui.app.current_theme.dark
        await ui.pilot.press("ctrl+p", *"health")
        await ui.until(
            lambda: "Find faults of the suite" in ui.text and "Walk the cluster map" not in ui.text
        )
        await ui.pilot.press("enter")
        await ui.until("always-fails")


def test_the_planted_bug_is_mended_from_health_through_review(demo):
    @drive(app_on(demo, "cheaper"), (80, 24))
    async def _(ui):
        await ui.press("h", "enter", "ctrl+k", "ctrl+s")
        await ui.until("This needs at most")
        await ui.press("r")
        await ui.until("6 flips: 6 to pass")
        await ui.press("a", "y", "escape")
        await ui.until(lambda: "saturated" in ui.text and "always-fails" not in ui.text)
        await ui.press("p", "escape")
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
        await ui.press("slash")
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
        await ui.press("a", "y")
        await ui.until_told("Committed as")

    assert demo.git("show", "--name-only", "--format=").split() == ["suites/travel/suite.toml"]
    assert "1 fixed" in demo.git("log", "-1") and "A  other.txt" in demo.git("status", "--porcelain")
    assert json.loads(demo.read("runs/baselines.json"))["travel"]["sim-large"]["grading"] == "2"
    assert [(label.passed, label.note) for label in read_labels(demo.root / "suites/travel")] == [
        (False, "x")
    ]


def test_no_disagreement_is_claimed_only_of_labels_that_were_compared(demo):
    @drive(app_on(demo, "travel"))
    async def _(ui):
        await ui.press("C")
        await ui.until("none can be compared")
        await ui.press("escape", "l")
        await ui.press("p" if ui.app.screen.queue.current.judge_passed else "f", "d")
        await ui.until(lambda: ui.app.screen.reports)
        labelled = next(at for at, report in enumerate(ui.app.screen.reports) if report.judged)
        await ui.press(*["down"] * labelled)
        await ui.until("No disagreement in 1 label with")


def test_discarding_a_review_restores_the_file(demo):
    before = demo.read("suites/travel/suite.toml")

    @drive(app_on(demo, "travel"))
    async def _(ui):
        await ui.press("R", "e", "1", "!", "ctrl+s")
        assert demo.read("suites/travel/suite.toml") != before
        await ui.press("x")

    assert demo.read("suites/travel/suite.toml") == before


def test_a_trace_with_thousands_of_steps_is_clipped_on_screen_only(space):
    steps = []
    for number in range(3000):
        steps.append(logs.CHAT[1])
        steps.append(logs.CHAT[2] | {"content": f"result {number} " + "x" * 200})
    space.write(
        "log",
        logs.as_lines(
            {"scenario": f"s{n}", "score": 0, "messages": [*steps, logs.CHAT[3]]} for n in range(2)
        ),
    )

    @drive(app_on(space, space.root / "log"))
    async def _(ui):
        await ui.press("enter")
        await ui.until("result 2999")
        await ui.press("slash")
        await ui.type("result 17 ")
        await ui.press("enter")
        await ui.until("result 18 ")

    assert len(space.cli("show", "log", "s0", "--json").json["trials"][0]["messages"]) == 6001


def test_every_public_log_opens(space, shared):
    patterns = (
        "data/*/logs/*",
        "data/promptfoo-outputs/[mns]*.json",
        "data/tau-*/gpt*.json",
        "peer-logs/*/[bc]*",
    )
    paths = []
    for pattern in patterns:
        found = [path for path in shared.glob(pattern) if "unscored" not in path.name]
        assert found, f"nothing matches {pattern}"
        paths += found
    for path in paths:

        @drive(app_on(space, path), (80, 24))
        async def _(ui):
            await ui.press("enter")
            await ui.until("assistant")


def test_a_real_comparison_shows_tool_calls_and_judge_reasons_one_enter_away(space, shared):
    results = shared / "data/tau2-airline-finetune/results"

    @drive(app_on(space, results / "gpt-4.1-finetuned.json", results / "gpt-4.1.json"), (80, 24))
    async def _(ui):
        await ui.until("NO RELIABLE CHANGE   +15.0 points")
        await ui.press("enter")
        await ui.until("→ calculate", "The agent communicated a total savings")


NASTY = "[/b][@click=app.quit]x[i]\x1b]52;c;eA==\x07\x9b2J\u202e世界"
CONTROLS = set("\x1b\x07\x9b\u202e")


def test_outside_text_stays_text_on_every_screen_and_in_every_command(space):
    code = f"""
        import json
        N = {NASTY!r}
        def answer(request):
            if request["trial"] == 2:
                raise ValueError(N)
            call = dict(id=N, function=dict(name=N, arguments=json.dumps({{N: N + open("who").read()}})))
            result = N + "世x" * (250_000 if request["scenario"].endswith("0") else 1)
            steps = [dict(role="assistant", tool_calls=[call]), dict(role="tool", content=result)]
            last = dict(role="assistant", content=N + str(request["trial"]))
            return dict(messages=[*steps, dict(role=N, content=N), last])
        def judge(request):
            asked = json.loads(request["messages"][-1]["content"])
            passed = asked["final_answer"].endswith("0") != asked["rubric"].endswith("!")
            return json.dumps({{"reason": N, "pass": passed}})
    """
    judges = [{"provider": "p", "model": NASTY, "family": "other"}]
    space.configure(
        code,
        {"model": NASTY, "family": NASTY},
        providers={"p": {"api": "python", "entry": "agent.py:judge"}},
        judges=judges,
    )
    listed = [
        scenario
        | {
            "id": f"{NASTY}{n}",
            "input": f"{NASTY} last week",
            "tags": [NASTY],
            "variant_group": f"{NASTY}{n}",
            "persona": NASTY,
            "guardrail": n == 0,
        }
        for n, scenario in enumerate(scenarios(4, rubrics=[NASTY]))
    ]
    space.suite(listed, trials=3, rubrics={NASTY: {"text": NASTY}})
    for name in ("base", NASTY):
        space.write("who", name)
        space.run(name=name)
    space.cli("pin", "base")
    space.suite(listed, trials=3, rubrics={NASTY: {"text": NASTY + "!"}})

    def assert_plain(text):
        assert "[/b][@click" in text and not set(text) & CONTROLS

    @drive(app_on(space), (160, 48))
    async def _(ui):
        async def visit(screen, keys):
            for key in keys.split():
                await ui.press(key)
                assert not set(ui.text) & CONTROLS
                # A toast with the same text would pass for the screen beneath it.
                ui.app.clear_notifications()
                await ui.until(lambda: not ui.app.screen.query("Toast") and "[/b][@click" in ui.text)
                assert_plain(ui.text)
            assert type(ui.app.screen).__name__ == screen

        await ui.until("[/b][@click")
        assert_plain(ui.text)
        await visit("CompareScreen", "enter 2 3 4 7 1")
        await visit("ScenarioScreen", "enter z t t")
        await visit("ChoiceDialog", "m")
        await visit("ScenarioScreen", "escape l")
        assert_plain(await ui.until_told("Queued for labelling"))
        await visit("HealthScreen", "escape h")
        await visit("LabelScreen", "escape l")
        for _ in range(4):  # The edited rubric turns every verdict, so these become disagreements.
            await visit("LabelScreen", "p" if ui.app.screen.queue.current.judge_passed else "f")
        await visit("CalibrationScreen", "d a y")
        await visit("ExampleScreen", "tab tab enter")
        await visit("ReviewScreen", "escape R r")
        await visit("ExampleScreen", "enter")
        await visit("ChoiceDialog", "escape e")
        await visit("ReviewScreen", "1")
        await ui.until_told("holds control characters")

    for command in (
        ["runs"],
        ["compare", NASTY],
        ["show", NASTY, f"{NASTY}0"],
        ["doctor"],
        ["calibrate"],
        ["review"],
        ["show", NASTY + "?"],
        ["power", NASTY],
    ):
        assert_plain(space.cli(*command).text)
