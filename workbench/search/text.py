"""Text as a search sees it: without its escapes, its case or its spacing."""

import json
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from workbench.files.text import encode

Span = tuple[int, int]
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_MOST_SPANS = 50
_LONGEST_WORD = 15


def fold(text: str) -> str:
    """Two texts that a reader takes for the same fold to the same. The result is one line."""
    return " ".join(fold_case(text).split())


def fold_case(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Models write either apostrophe, and people type the plain one.
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def as_read(text: str, *, is_json: bool = False) -> str:
    """JSON with its strings unescaped, also where one holds more JSON. Any other text stays as it is.

    `is_json` is for a call's arguments, which count as JSON even if they were cut short.
    """
    if "\\" not in text or not (is_json or _is_json(text)):
        return text
    return _JSON_STRING.sub(_unescaped, text)


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _unescaped(string: re.Match[str]) -> str:
    written = string[0]
    if "\\" not in written:
        return written
    for missing_end in ("", '"'):
        try:
            value: str = json.loads(written + missing_end, strict=False)
        except ValueError:
            continue
        return f'"{as_read(encode(value).decode())}"'
    return written


def spans_of(words: Iterable[str], text: str, most: int = _MOST_SPANS) -> list[Span]:
    """Where the words and phrases stand in the text itself, in order. It gives `most` places for each."""
    folded = fold_case(text)
    spans = []
    for word in words:
        pattern = re.compile(r"\s+".join(re.escape(part) for part in fold(word).split(" ")))
        for _, found in zip(range(most), pattern.finditer(folded), strict=False):
            spans.append(_unfolded(found.span(), text, folded))
    return sorted(spans)


def _unfolded(span: Span, text: str, folded: str) -> Span:
    """Folding can change a text's length, as when ß becomes ss."""
    if len(folded) == len(text):
        return span

    def folded_length(end: int) -> int:
        return len(fold_case(text[:end]))

    ends = range(len(text) + 1)
    start = bisect_right(ends, span[0], key=folded_length) - 1
    return start, bisect_left(ends, span[1], lo=start, key=folded_length)


def around(text: str, span: Span, before: int, after: int) -> str:
    """The span with some characters on either side, and an ellipsis for what is left out."""
    start = max(0, span[0] - before)
    end = span[1] + after
    if start and (space := text.find(" ", start - 1, span[0])) >= 0 and space - start < _LONGEST_WORD:
        start = space + 1
    part = text[start:end]
    if start:
        part = "…" + part
    if end < len(text):
        part += "…"
    return part


def on_one_line(text: str) -> str:
    return " ".join(text.split())
