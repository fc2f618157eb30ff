"""Writing the HTML report from a screen."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from workbench.report.documents import comparison_document
from workbench.tasks.candidates import Candidates
from workbench.tasks.run_report import ChosenRuns
from workbench.tasks.triaging import save_report
from workbench.tui.page import Page


def write_html(page: Page, chosen: Sequence[ChosenRuns]) -> None:
    async def write() -> Path:
        # The explanation runs an event loop of its own, so it cannot share this one's thread.
        html = await asyncio.to_thread(lambda: comparison_document(Candidates(chosen), "html"))
        return save_report(chosen, html)

    if any(run.state == "live" for each in chosen for run in each.runs):
        page.say("A run is still live. Write the report once it has ended.")
    else:
        page.await_in_background(
            write, lambda path: page.say(f"Wrote {path}. It holds the traces that it shows.")
        )
