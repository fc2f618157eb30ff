"""Runs with its verdicts, several candidates, and a suite's history."""

from tests.support.pilot import app_on, drive
from tests.support.tables import failing, import_sliding_pins, write_scores
from workbench.tui.widgets.line_table import LineTable


def listed_names(ui):
    rows = ui.app.screen.query_one(LineTable).items
    return [row.entry.run.manifest.name for row in rows if hasattr(row, "entry")]


def test_runs_has_verdicts_sorts_plots_several_and_leads_to_the_history(space, monkeypatch):
    monkeypatch.chdir(space.root)
    monkeypatch.setattr("workbench.tui.screens.runs._AT_FIRST", 1)  # As in a long list.
    import_sliding_pins(space)
    write_scores(space, "other", failing(1, 5))
    space.cli("import", "other.csv", "--suite", "t")

    @drive(app_on(space), (80, 24))
    async def _(ui):
        await ui.until(
            "t · 1 run", "s · 4 runs · vs v2 · means", "100.0 → 91.0", "▲ better      +6.0", "$0.0400"
        )
        await ui.press("o", "2")
        assert listed_names(ui) == ["other", "v0", "v1", "v3", "v2"]
        await ui.press("down", "space", "space", "space", "enter")
        await ui.until("3 candidates vs v2 (pinned)", "corrected for 3 candidates")
        await ui.press("W")
        await ui.until_told("Wrote candidates-report.html")
        await ui.press("escape", "escape", "H")
        await ui.until("REGRESSION", "v3 against the first comparable pin, v0", "★ v1 pinned")
        await ui.press("F")
        await ui.until("v3 vs v0", "−9.0 points")

    assert "Holm" in space.read("candidates-report.html")


def test_a_run_is_tidied_and_nothing_is_lost_on_a_stray_key(space):
    import_sliding_pins(space)

    @drive(app_on(space), (120, 30))
    async def _(ui):
        await ui.press("e", "x", "enter", "m", "o", "k", "enter")
        await ui.until("v3x", "ok")
        await ui.press("D", "enter", "enter")
        await ui.until("Remove 1 run for good?")
        assert space.cli("note", "v3x").out == "ok\n"
        await ui.press("y")
        await ui.until("3 runs")
        await ui.press("D")
        await ui.until_told("is pinned")
        await ui.press("P", "y")
        await ui.until("no baseline")
        assert "can't tell" not in ui.text
