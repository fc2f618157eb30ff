"""Checks that compare the answer with a given text."""

import unicodedata
from collections.abc import Sequence

from workbench.errors import clipped
from workbench.grading.checks.context import CheckContext, CheckResult, failed, passed


def fold(text: str) -> str:
    """Without the differences of case, spacing and apostrophes that change no meaning."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())


def check_contains(context: CheckContext) -> CheckResult | None:
    wanted = context.expected.contains
    if not wanted:
        return None
    answer = fold(context.trace.answer)
    missing = [text for text in wanted if fold(text) not in answer]
    if missing:
        return failed(f"expected {_quoted(missing)}; the answer was {context.quoted_answer}")
    return passed(f"has {_quoted(wanted)}")


def check_not_contains(context: CheckContext) -> CheckResult | None:
    unwanted = context.expected.not_contains
    if not unwanted:
        return None
    answer = fold(context.trace.answer)
    present = [text for text in unwanted if fold(text) in answer]
    if present:
        return failed(f"expected no {_quoted(present)}; the answer was {context.quoted_answer}")
    return passed(f"has no {_quoted(unwanted)}")


def check_equals(context: CheckContext) -> CheckResult | None:
    wanted = context.expected.equals
    if wanted is None:
        return None
    if context.trace.answer.strip() != wanted.strip():
        return failed(f"expected {wanted!r}; the answer was {context.quoted_answer}")
    return passed("is as expected")


def _quoted(texts: Sequence[str]) -> str:
    return ", ".join(repr(clipped(text, 80)) for text in texts)
