"""Makes the manual's screenshots from the real app, on a fresh demo: python docs/images/make.py"""

import asyncio
import re
import tempfile
from pathlib import Path

from workbench.runner.plan import RunRequest
from workbench.tasks import demo as scaffold
from workbench.tasks.run_report import choose_runs
from workbench.tasks.running import run_and_compare
from workbench.tui.app import WorkbenchApp

PICTURES = {
    "runs": (None, (120, 12), []),
    "compare": ("cheaper", (120, 27), []),
    "scenario": ("cheaper", (120, 24), ["c", "enter", "enter"]),
    "review": ("travel", (120, 26), ["R", "r"]),
}


async def take(workspace, name, run, size, keys):
    app = WorkbenchApp.comparing(workspace, choose_runs(workspace, run)) if run else WorkbenchApp(workspace)
    async with app.run_test(size=size) as pilot:
        await pilot.pause(1)
        for key in keys:
            await pilot.press(key)
            await pilot.pause(1.5)
        # Without the web font, so that viewing the manual fetches nothing.
        picture = re.sub(r"@font-face\s*\{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)
    Path(__file__).with_name(f"{name}.svg").write_text(picture)


with tempfile.TemporaryDirectory() as folder:
    demo = scaffold.prepare_demo(Path(folder) / "workbench-demo")
    for suite, agent in (("travel", "travel-chatty"), ("warehouse", "rewrite"), ("warehouse", "cheaper")):
        run_and_compare(demo, RunRequest(suite, agent))
    travel = demo.root / "suites/travel/suite.toml"
    travel.write_text(travel.read_text().replace("Every hotel and price", "Every hotel, price and detail"))
    for picture_name, settings in PICTURES.items():
        asyncio.run(take(demo, picture_name, *settings))
