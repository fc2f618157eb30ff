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
        self._lines = (
            distribution_chart(self._estimate, *self.size) if self._estimate and self.size.width else []
        )
        self.repaint_changes()

    def text_at(self, y: int) -> Text:
        return self._lines[y] if y < len(self._lines) else Text()
