"""A text file's change as a unified diff, from which the new text can be had exactly."""

from difflib import SequenceMatcher

from workbench.records.state import Hunk

_CONTEXT = 3
_MOST_MATCHED_LINES = 20_000
"""Matching is quadratic at worst. A longer stretch of changes is stored as replaced."""


def as_text(content: bytes) -> str | None:
    if b"\0" in content:
        return None
    try:
        return content.decode()
    except UnicodeDecodeError:
        return None


def to_hunks(old_text: str, new_text: str) -> list[Hunk]:
    old = _lines(old_text)
    new = _lines(new_text)
    skipped = max(0, _shared_start(old, new) - _CONTEXT)
    old = old[skipped:]
    new = new[skipped:]
    shared_end = max(0, _shared_start(old[::-1], new[::-1]) - _CONTEXT)
    old = old[: len(old) - shared_end]
    new = new[: len(new) - shared_end]
    if min(len(old), len(new)) > _MOST_MATCHED_LINES:
        return [Hunk(skipped, _marked("-", old) + _marked("+", new))]
    hunks = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        hunk = Hunk(skipped + group[0][1], [])
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                hunk.lines += _marked(" ", old[old_start:old_end])
            else:
                hunk.lines += _marked("-", old[old_start:old_end]) + _marked("+", new[new_start:new_end])
        hunks.append(hunk)
    return hunks


def apply_hunks(old_text: str, hunks: list[Hunk]) -> str:
    old = _lines(old_text)
    new = []
    at = 0
    for hunk in hunks:
        new += old[at : hunk.start]
        new += [line[1:] for line in hunk.lines if not line.startswith("-")]
        at = hunk.start + sum(not line.startswith("+") for line in hunk.lines)
    return "".join(new + old[at:])


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line, as in git."""
    *whole, last = text.split("\n")
    lines = [line + "\n" for line in whole]
    if last:
        lines.append(last)
    return lines


def _shared_start(first: list[str], second: list[str]) -> int:
    for at, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return at
    return min(len(first), len(second))


def _marked(mark: str, lines: list[str]) -> list[str]:
    return [mark + line for line in lines]
