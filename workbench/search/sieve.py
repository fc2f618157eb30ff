"""Ruling trials out by their stored lines, which is many times quicker than parsing them."""

import re

from workbench.search.query import ROLE, Query
from workbench.search.text import fold_case

_WORD = re.compile(r"\w+")


def needed_words(query: Query) -> list[str]:
    """Those that a trial must hold to match. Escapes stand between words, so each is whole in its line."""
    names = [each.names[0] for each in query.filters if each.kind != ROLE and len(each.names) == 1]
    return [word for text in (*query.terms, *names) for word in _WORD.findall(text)]


def surely_missing(words: list[str], stored: bytes) -> list[str]:
    """The words that these lines of JSON do not hold, however they are read."""
    text = fold_case(stored.decode(errors="replace"))
    # A letter may be written as its number, and an end state is read in words that it does not spell out.
    if "\\u" in text or '"end_state"' in text:
        return []
    return [word for word in words if word not in text]
