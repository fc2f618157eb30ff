from tests.support.pilot import app_on, drive
from tests.support.space import scenarios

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
    space.cli("note", NASTY, NASTY)
    space.cli("mark", NASTY, f"{NASTY}1", "--mode", NASTY, "--note", NASTY, "--step", "2")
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
        await visit("HistoryScreen", "H")
        await visit("RunsScreen", "escape")
        await visit("CompareScreen", "enter 2 3 4 5 6 9 1")
        await visit("ScenarioScreen", "enter z t t o o w")
        await visit("ReadingDialog", "i")
        await visit("ModeDialog", "escape m")
        await visit("ScenarioScreen", "escape l")
        assert_plain(await ui.until_told("Queued for labelling"))
        await visit("SearchScreen", "escape slash x")
        await visit("HealthScreen", "escape h")
        await visit("LabelScreen", "escape l")
        for _ in range(4):  # The edited rubric turns every verdict, so these become disagreements.
            await visit("LabelScreen", "p" if ui.app.screen.queue.current.judge_passed else "f")
        await visit("CalibrationScreen", "d a y")
        await visit("LabelledScreen", "tab tab enter")
        await visit("ReviewScreen", "escape R r")
        await visit("ExampleScreen", "enter")
        await visit("ChoiceDialog", "escape e")
        await visit("ReviewScreen", "1")
        await ui.until_told("holds control characters")

    for command in (
        ["runs"],
        ["history"],
        ["compare", NASTY, "base", "--baseline", "base"],
        ["run", "s", "--agent", "a", "--name", NASTY, "--dry-run"],
        ["compare", NASTY],
        ["show", NASTY, f"{NASTY}0"],
        ["doctor"],
        ["calibrate"],
        ["review"],
        ["show", NASTY + "?"],
        ["power", NASTY],
        ["explain", NASTY],
        ["modes", NASTY],
        ["search", "click"],
        ["label", "s", "--list"],
    ):
        assert_plain(space.cli(*command).text)
    exported = space.cli("export", NASTY, "--format", "triage").out
    assert "### \\[/b\\]" in exported and "[/b]" not in exported and not set(exported) & CONTROLS
