import asyncio
import json

from tests.support.pilot import app_on, drive
from workbench.calibration.calibrate import RunCount
from workbench.records.label import TraceMark
from workbench.store.labels import read_labels
from workbench.system.loop import no_progress
from workbench.tasks.calibrating import Calibrator
from workbench.tasks.open_run import open_run
from workbench.tui.screens.new_rubric import rubric_from_mode

# It fails each refund, and each greeting but one.
JUDGE = """
    import json
    def reply(request):
        open("calls", "a").write("x")
        answer = json.loads(request["messages"][-1]["content"])["final_answer"]
        return json.dumps({"reason": "as I see it", "pass": answer == "Hello"})
"""
HELD_OUT, TUNING = "case-a", "case-b"


def test_unscored_conversations_go_from_a_mode_to_a_calibrated_rubric_that_grades_them(space):
    answers = {"refunded": "Refunded", HELD_OUT: "Hi", TUNING: "Hey", "greeted": "Hello"}
    lines = [
        {
            "id": name,
            "messages": [{"role": "user", "content": "Help"}, {"role": "assistant", "content": said}],
        }
        for name, said in answers.items()
    ]
    judges = [{"provider": "p", "model": "claude-a"}]
    space.configure(providers={"p": {"api": "python", "entry": "judge.py:reply"}}, judges=judges)
    space.write("judge.py", JUDGE)
    folder = space.write("suites/s/suite.toml", "# Mine.\n").parent
    space.cli("import", space.write("chats.jsonl", "\n".join(map(json.dumps, lines))))
    chats = open_run(space.workspace, "chats")
    chats.marks.add(TraceMark("", "refunded", 0, "refunds", "with no order"))

    @drive(app_on(space))
    async def _(ui):
        rubric_from_mode(ui.app.screen, space.workspace, folder, "refunds", [chats])
        await ui.until("no-refunds", "with no order")
        await ui.press("ctrl+s")
        await ui.until("Does this hold?", "0 of 50, and 1 picked")
        space.replace("suites/s/suite.toml", "The agent does not", "The agent will never")
        await ui.press("d")
        await ui.until("all picked by hand")
        await ui.press("escape")
        await ui.until("The agent will never")
        for _ in answers:
            await ui.press("f" if ui.app.screen.queue.current.scenario == "refunded" else "p")
        await ui.until("4 of 50", "Nothing is left")

        await ui.press("d", "a")
        await ui.until("Make 4 judge calls?")
        await ui.press("y")
        await ui.until("kappa 0.20", "H shows 1 held out", TUNING)
        assert HELD_OUT not in ui.text and space.read("calls") == "xxxx"
        await ui.press("enter", "enter", "f")
        await ui.until("The figures follow the change")
        await ui.press("y", "escape")
        await ui.until("kappa 0.50", "On the first answers, kappa 0.20", "only disagreements are on held-out")
        await ui.press("H", "y")
        await ui.until(HELD_OUT)

        await ui.press("G")
        await ui.type("glm")
        await ui.press("enter")
        await ui.until("y yes")
        await ui.press("y")
        await ui.until("3 of 4 traces of chats")
        await ui.press("L", "x", "y")
        await ui.until("3 labels")

    assert len(read_labels(folder)) == 3

    # Two newer runs of the suite must not push out the count of the one that is being looked at.
    space.replace("suites/s/suite.toml", "# Mine.", 'trials = 1\nscenarios = [{ id = "a", input = "Hi" }]')
    space.run(name="first")
    space.run(name="second")
    calibrator = Calibrator(space.workspace, folder, [chats.run])
    (report,) = asyncio.run(calibrator.measure(calibrator.free_request, no_progress))
    assert report.counts == [RunCount("chats", failed=3, judged=4)]


def test_a_suite_with_no_rubric_offers_a_new_one_and_its_own_runs_to_label(space):
    space.configure().suite([{"id": "only", "input": "Hi"}]).run()

    @drive(app_on(space), size=(80, 24))
    async def _(ui):
        await ui.press("l")
        await ui.until("Press N to write one", "q Quit")
        await ui.press("N", "x", "ctrl+s")
        await ui.until("has no text")
        await ui.press("enter", "y", "ctrl+s")
        await ui.until("Does this hold? x", "1 waiting")
        await ui.press("slash", "z", "enter")
        await ui.until_told("is not in this trace")
        await ui.press("p", "d")
        await ui.until("No judge is set up", "q Quit")
