"""Telling a table's closing rows, such as "Average", from its data."""

import re
from collections.abc import Iterator, Sequence

_CLOSING_ROWS = 10
_BEFORE = r"((grand|sub|weighted|macro|micro|overall|total|average|mean)[ -]?)?"
_AFTER = r"( (scores?|results?|accuracy|pass rate|(of )?all( \w+)?))?\.?( ?\(.*\))? ?:?"
_TOTAL = re.compile(
    rf"{_BEFORE}(totals?|averages?|avg|mean|overall|summe|gesamt|mittelwert|durchschnitt|moyenne){_AFTER}",
    re.IGNORECASE,
)
_STATISTIC = re.compile(
    rf"{_BEFORE}(sum|median|min(imum)?|max(imum)?|count|variance"
    r"|st(an)?d(ard)?\.?[ _]?(dev(iation)?|err(or)?)?"
    rf"|stdev|accuracy|(pass|success)[ _]rate){_AFTER}",
    re.IGNORECASE,
)


def summary_rows(labels: Sequence[str]) -> Iterator[int]:
    """The index of each row that reads like a closing row, given what each row calls itself."""
    for index in range(max(1, len(labels) - _CLOSING_ROWS), len(labels)):
        # A table that opens with the word uses it as a name.
        if _TOTAL.fullmatch(labels[index]) and labels[index] != labels[0]:
            yield index
    # These words also name tasks, so they count only at the very end, and only if they stand once.
    if len(labels) > 1 and _STATISTIC.fullmatch(labels[-1]) and labels.count(labels[-1]) == 1:
        yield len(labels) - 1
