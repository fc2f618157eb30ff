"""Each screen as a picture, small and large. After a wanted change: pytest --snapshot-update, and look."""

import json
import shutil

import pytest

from tests.support.pilot import Driver, app_on
from tests.support.space import Space
from workbench.calibration.queue import LabelQueue
from workbench.records.trace import Trace
from workbench.tui.app import WorkbenchApp
from workbench.workspace.load_suite import load_suite

SCREENS = {
    "runs": ((), []),
    "run-form": ((), ["n", "tab"]),
    "compare": (("cheaper",), []),
    "why": (("cheaper",), ["2"]),
    "refused": (("cheaper", "travel"), []),
    "alone": (("travel",), ["4"]),
    "scenario": (("cheaper",), ["c", "enter", "enter"]),
    "health": (("cheaper",), ["h"]),
    "calibration": (("travel",), ["C"]),
    "review": (("travel",), ["R", "r"]),
    "help": (("cheaper",), ["question_mark"]),
}
SIZES = pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])


@pytest.fixture
def still(demo, monkeypatch):
    """The demo without what differs from run to run: times and git SHAs."""
    pins = demo.read("runs/baselines.json")
    for second, name in enumerate(("travel", "support", "support-hasty", "baseline", "cheaper")):
        folder = demo.stored(name).folder
        steady = f"20260101T00000{second}Z-{name}"
        manifest = json.loads((folder / "manifest.json").read_text())
        demo.write(
            f"runs/{folder.name}/manifest.json",
            manifest | {"git_sha": "1234567", "created": f"2026-01-01T00:00:0{second}+00:00"},
        )
        pins = pins.replace(folder.name, steady)
        for file in (folder / "trials.jsonl", folder / "gradings/1/grades.jsonl"):
            lines = file.read_text().splitlines(keepends=True)
            file.write_text("".join(sorted(lines)))
        shutil.move(folder, folder.with_name(steady))
    demo.write("runs/baselines.json", pins)
    monkeypatch.setattr("workbench.tui.views.runs_view.age", lambda created: "now")
    return Space(demo.root)


def labelled_queue(space):
    queue = LabelQueue(
        space.workspace, load_suite(space.root / "suites/travel"), "a script", "grounded", seed=3
    )
    for _ in range(24):
        queue.answer(
            queue.current.judge_passed and "rooftop" not in Trace("", 0, queue.current.messages).answer
        )
    return queue


@SIZES
@pytest.mark.parametrize("screen", [*SCREENS, "label"])
def test_screen(still, snap_compare, screen, size):
    if screen in ("label", "calibration", "review"):
        queue = labelled_queue(still)
    if screen == "review":
        still.replace("suites/travel/suite.toml", "Every hotel and price", "Every hotel, price and detail")
    references, keys = SCREENS.get(screen, ((), []))
    last_rows = []

    async def show(pilot):
        ui = Driver(pilot)
        await ui.settle()
        await ui.press(*keys)
        last_rows.append(ui.text.splitlines()[-1])

    app = WorkbenchApp.labelling(still.workspace, queue) if screen == "label" else app_on(still, *references)
    assert snap_compare(app, terminal_size=size, run_before=show)
    assert "q Quit" in last_rows[0], "the footer's last key is cut off"
