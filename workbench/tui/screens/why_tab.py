"""Compare's Why tab, which is worked out off the screen's thread, and once for each report."""

from collections.abc import Callable

from workbench.report.safe import safe
from workbench.report.styles import MUTED
from workbench.report.why.page import Row, why_rows
from workbench.tasks.explaining import Explanation, explain_report
from workbench.tasks.run_report import RunReport
from workbench.tui.page import Page
from workbench.tui.widgets.why_view import WhyView


class WhyTab:
    def __init__(self, page: Page, when_ready: Callable[[], object]) -> None:
        self._page = page
        self._when_ready = when_ready
        self._tried: RunReport | None = None
        self.explanation: Explanation | None = None

    def show(self, report: RunReport) -> None:
        if report.is_live:
            self._say("This is worked out when the run has ended. Looking again and again would find noise.")
        elif (explanation := self.explanation) and explanation.report is report:
            self._page.query_one(WhyView).show(lambda width: why_rows(explanation, width))
        elif self._tried is not report:
            self._tried = report
            self.explanation = None
            self._say("Reading the traces …")
            progress = self._page.progress_to(lambda status: self._say(f"Reading the traces: {status}"))
            self._page.await_in_background(lambda: explain_report(report, progress), self._explained)

    def failed(self, message: str) -> None:
        if self.explanation is None:
            self._say(f"{message} Press 2 to try again.")

    def allow_another_try(self) -> None:
        """Work that failed or was cancelled does not start again by itself."""
        if not self._page.is_working:
            self._tried = None

    def _explained(self, explanation: Explanation) -> None:
        self.explanation = explanation
        self._when_ready()

    def _say(self, words: str) -> None:
        self._page.query_one(WhyView).show(lambda _: [Row(safe(words, MUTED))])
