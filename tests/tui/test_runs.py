import json

from tests.support.pilot import app_on, drive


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
