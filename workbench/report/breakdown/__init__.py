"""The tables and lines under a verdict, one file a subject. `report.sections` lists them."""

from workbench.report.breakdown.power import power_grid

__all__ = ["power_grid"]
