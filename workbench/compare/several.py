"""Correcting the verdicts of several candidates for their number."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.compare.comparison import Comparison
from workbench.stats.choice import holm

_AS_A_NOUN = {"improvement": "an improvement", "regression": "a regression"}


def correct_together(comparisons: Sequence[Comparison]) -> None:
    """Withholds each claim that Holm's correction does not let stand. The intervals stay as they are."""
    # One that is still live will be among them, so it counts already.
    family = [comparison for comparison in comparisons if not comparison.reasons]
    p_values = [each.decision.p_value if each.is_final else 1.0 for each in family]
    for comparison, stands in zip(family, holm(p_values), strict=True):
        if not stands and comparison.verdict in _AS_A_NOUN:
            comparison.withheld = _AS_A_NOUN[comparison.verdict]
            comparison.verdict = "no-reliable-change"
    p_values = [each.margin_test.p_value if each.is_final and each.margin_test else 1.0 for each in family]
    for comparison, stands in zip(family, holm(p_values), strict=True):
        if not stands and comparison.margin and comparison.margin.passed:
            comparison.withheld = f"within {comparison.margin.points:g} points"
            comparison.margin = replace(comparison.margin, passed=False, loss_ruled_out=None)
