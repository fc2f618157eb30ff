"""The distribution of the delta, with its interval."""

from rich.text import Text

from workbench.report.charts import distribution_chart
from workbench.stats.estimate import Estimate
from workbench.tui.widgets.line_view import LineView


class DistributionChart(LineView, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self._estimate: Estimate | None = None
        self._lines: list[Text] = []

    def show(self, estimate: Estimate | None) -> None:
        self._estimate = estimate
        self.on_resize()

    def on_resize(self) -> None:
        if self._estimate and self.size.width:
            self._lines = distribution_chart(self._estimate, self.size.width, self.size.height)
        else:
            self._lines = []
        self.repaint_changes()

    def text_at(self, y: int) -> Text:
        if y < len(self._lines):
            return self._lines[y]
        return Text()
