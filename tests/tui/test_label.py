from tests.support.pilot import app_on, drive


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
