"""The table of what more trials or more clusters would detect."""

from rich.text import Text

from workbench.compare.power import Design, Power
from workbench.report.grid import Column, Grid
from workbench.report.styles import dollars, number

_TITLES = ("Trials", "Clusters", "Scenarios", "Detects ≈", "Both arms")


def power_grid(power: Power) -> Grid[Design]:
    def cells(design: Design) -> list[Text]:
        style = "bold" if design == power.now else ""
        values = (
            f"{design.trials:,}",
            f"{design.clusters:,}",
            f"{design.scenarios:,}",
            "none" if design.mde is None else number(design.mde),
            dollars(design.cost),
        )
        return [Text(value, style) for value in values]

    columns = [Column(title, 10, right=True) for title in _TITLES]
    return Grid(columns, power.ladder, cells, key=lambda design: (design.trials, design.clusters))
