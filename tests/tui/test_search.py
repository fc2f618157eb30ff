import json

from tests.support.pilot import drive
from tests.support.searching import airline, begin, call, finish, land, store, talk
from workbench.records.label import TraceMark
from workbench.records.manifest import now
from workbench.store.marks import Marks
from workbench.tasks.choosing import choose_runs
from workbench.tasks.live_search import LiveSearch
from workbench.tasks.searching import parse_query
from workbench.tui.app import WorkbenchApp
from workbench.tui.screens.search import SearchScreen

NASTY = "[/b][@click=app.quit]x[i]\x1b]52;c;eA==\x07\x9b2J\u202e世界"
CONTROLS = set("\x1b\x07\x9b\u202e")


async def ask(ui, query):
    ui.app.screen.query_one("QueryInput").value = query
    await ui.settle()


def test_a_search_leads_to_the_step_widens_and_follows_marks(space):
    store(space, "other", {"far": talk("refund me too")})
    store(space, "base", {"task-9": talk("hello"), "task-10": talk("hi", answer="A refund for you")})
    folder = airline(space, "cand")
    chosen_runs = choose_runs(space.workspace, "cand", "base")

    @drive(WorkbenchApp(space.workspace, lambda: SearchScreen(space.workspace, chosen_runs)), (120, 36))
    async def _(ui):
        await ui.until("What to type", "5 traces")
        await ask(ui, "role:user role:agent refund")
        await ui.until("2 traces: 1 in cand, 1 in base", "cand task-9 trial 0 step 2 user")
        await ui.press("down")
        await ui.until("base task-10 trial 0 step 3 assistant")
        await ui.press("enter")
        await ui.until("2 of 2")
        step = ui.app.screen._lead_step()
        assert (step.number, step.text) == (3, "A refund for you")
        ui.app.simulate_key("N")
        await ui.press("i")  # With no pause for the other run to load.
        await ui.until(lambda: ui.text.count("Scenario task-9") == 2)
        await ui.press("escape", "escape", "ctrl+r")
        await ui.until("3 traces: 1 in cand, 1 in base, 1 in other", "These runs")
        await ui.press("pagedown", "enter")
        await ui.until("3 of 3", "refund me too")
        await ui.press("escape")
        await ask(ui, "is:fail")
        await ui.until("is:fail is not known", "3 traces")
        await ask(ui, "mode:lazy")
        await ui.until("No trace matches in 3 runs.")
        Marks(folder).add(TraceMark(now(), "task-9", 0, "lazy", step=4))
        ui.app.screen.on_screen_resume()
        await ui.until("1 trace in cand", "step 4 mode")
        await ui.press("escape")
        assert not isinstance(ui.app.screen, SearchScreen)


def test_outside_text_stays_text(space):
    writer = begin(space, NASTY, [NASTY])
    land(writer, NASTY, talk(NASTY, *call(NASTY, NASTY + "世x" * 50_000 + "needle", x=NASTY)), failure=NASTY)
    finish(writer)
    printed = space.cli("search", "[/b][@click").out
    assert "[/b][@click" in printed and not set(printed) & CONTROLS

    @drive(WorkbenchApp(space.workspace, lambda: SearchScreen(space.workspace)), (160, 40))
    async def _(ui):
        for query, shown in (
            ("[/b][@click", "step 3 → [/b][@click"),
            ("needle", "xneedle"),
            ("is:[/b]", "is:[/b] is not"),
        ):
            await ask(ui, query)
            await ui.until(shown)
            assert not set(ui.text) & CONTROLS


def test_two_files_of_one_name_open_on_the_side_that_matched(space):
    files = []
    for folder in ("new", "old"):
        conversation = {"id": "c1", "messages": [{"role": "user", "content": f"{folder} words"}]}
        files.append(str(space.write(f"{folder}/chats.jsonl", json.dumps(conversation) + "\n")))
    chosen_runs = choose_runs(None, *files)
    search = LiveSearch(None, chosen_runs)

    def sides(query, is_cancelled=lambda: False):
        reports = []
        search.search(parse_query(query), reports.append, is_cancelled)
        matches = reports[-1].matches if reports else []
        return [chosen_runs.is_in_baseline(search.place_of(match)) for match in matches]

    assert (sides("words"), sides("old"), sides("mode:odd")) == ([False, True], [True], [])
    chosen_runs.baseline.marks.add(TraceMark(now(), "c1", 0, "odd"))
    assert search.has_changed() and sides("mode:odd") == [True]
    answers = iter([False, True])
    assert sides("words", lambda: next(answers)) == []
