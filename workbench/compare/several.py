"""Correcting the verdicts of several candidates for their number."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.compare.comparison import Comparison
from workbench.compare.options import CompareOptions
from workbench.stats.choice import holm


def corrected_options(comparisons: Sequence[Comparison]) -> list[CompareOptions]:
    """For each, the options that withhold what Holm's correction does not let stand.

    It must be compared again with them, since the gate asks more of a run that is no regression.
    """
    options = [comparison.options for comparison in comparisons]
    # One that is still live will be among them, so it counts already.
    family = [index for index, comparison in enumerate(comparisons) if not comparison.reasons]
    verdicts = holm([_verdicts_p_value(comparisons[index]) for index in family])
    passes = holm([_margins_p_value(comparisons[index]) for index in family])
    for index, verdict_stands, pass_stands in zip(family, verdicts, passes, strict=True):
        comparison = comparisons[index]
        if not verdict_stands and comparison.verdict in ("improvement", "regression"):
            options[index] = replace(options[index], withholds_verdict=True)
        if not pass_stands and comparison.margin and comparison.margin.passed:
            options[index] = replace(options[index], withholds_pass=True)
    return options


def _verdicts_p_value(comparison: Comparison) -> float:
    if not comparison.is_final:
        return 1.0
    if comparison.verdict == "improvement" and not comparison.options.allow_partial:
        return max(comparison.decision.p_value, comparison.zeroed_decision.p_value)
    return comparison.decision.p_value


def _margins_p_value(comparison: Comparison) -> float:
    test = comparison.margin_test if comparison.is_final else None
    if test is None:
        return 1.0
    if comparison.zeroed.zeros and not comparison.options.allow_partial:
        return max(test.p_value, comparison.zeroed_margin_test.p_value)
    return test.p_value
