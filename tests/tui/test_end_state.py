"""The Scenario screen on trials that change things, and on those with a simulated user."""

from tests.support.conversations import store_conversation
from tests.support.pilot import app_on, drive
from tests.support.stateful import run_both
from workbench.workspace.load_suite import load_suite


def test_the_diff_is_one_key_away_and_folds_searches_and_copies(space):
    run_both(space)

    @drive(app_on(space, "run", "base"), (160, 48))
    async def _(ui):
        await ui.press("enter")
        await ui.until("s State")
        await ui.press("s")
        await ui.until("│ fixture shop Nothing changed.", "│ (no such change)", "- id = 1, status = 'paid'")
        await ui.press("down", "y")
        assert ui.app.clipboard == "- id = 1, status = 'paid'\n+ id = 1, status = 'refunded'"

        await ui.press("n")
        await ui.until("[bold]x␛[31m.log (added)", "+ ␛]0;title␇[/]", "long.txt (added)  +10,000")
        (row,) = (line for line in ui.text.splitlines() if "+     return a + b" in line)
        assert "│ +     return a * b" in row
        assert "\x1b" not in ui.text and "line 500" not in ui.text
        await ui.press("slash")
        await ui.type("9876")
        await ui.press("enter", "y")
        await ui.until("+ line 9876")
        assert ui.app.clipboard.count("\n+ line ") == 10_000

        await ui.press("s")
        await ui.until("user    Please fix it.")
        await ui.press("s", "n", "n")
        await ui.until(
            "user    Please talk it.", lambda: "s State" not in ui.text and "s Traces" not in ui.text
        )


def test_a_scenario_with_only_a_goal_is_found_read_and_varied(space):
    store_conversation(space)

    @drive(app_on(space, "run"), (80, 24))
    async def _(ui):
        await ui.press("F")
        await ui.type("1001")
        await ui.press("enter", "enter")
        await ui.until("Simulated user's goal: Get order 1001", "No model call was recorded", "max_turns")
        await ui.until("extra: row 2", "side    (not to the user) route", "user    earlier turn · It came")
        await ui.press("v", "H", "i", "ctrl+s")

    variant = load_suite(space.root / "suites/s").scenario("refund-v2")
    assert (variant.input, variant.user_goal) == (["Hi"], "Get order 1001 refunded.")
