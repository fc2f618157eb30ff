"""Comparing the JSON snapshots of state that is no file."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from workbench.errors import clipped
from workbench.state.cells import one_line, show_pair
from workbench.state.ignore import Ignore


@dataclass(frozen=True)
class Unlike:
    """A place at which two snapshots differ, with each one's JSON there, or None where it has nothing."""

    place: str
    first: str | None
    second: str | None


def snapshot_mismatches(expected: Any, actual: Any, ignore: Ignore) -> list[str]:
    lines = []
    for each in unlike_places(expected, actual, ignore):
        if each.first is None:
            lines.append(f"extra: {each.place} = {clipped(each.second or '')}")
        elif each.second is None:
            lines.append(f"missing: {each.place} = {clipped(each.first)}")
        else:
            is_, should_be = show_pair(each.second, each.first)
            lines.append(f"wrong: {each.place} is {is_}, expected {should_be}")
    return lines


def unlike_places(first: Any, second: Any, ignore: Ignore) -> Iterator[Unlike]:
    """The order of a list counts, and that of keys does not. 1 equals 1.0, and neither equals true."""
    return _unlike(_compared(first, [], ignore), _compared(second, [], ignore), "")


def has_ignored_key(value: Any, ignore: Ignore) -> bool:
    return _json(_compared(value, [], ignore)) != _json(_compared(value, [], Ignore([])))


def _compared(value: Any, keys: list[str], ignore: Ignore) -> Any:
    if isinstance(value, dict):
        kept = [key for key in value if not ignore.key([*keys, key])]
        return {key: _compared(value[key], [*keys, key], ignore) for key in kept}
    if isinstance(value, list):
        return [_compared(item, keys, ignore) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _unlike(first: Any, second: Any, place: str) -> Iterator[Unlike]:
    if isinstance(first, dict) and isinstance(second, dict):
        for key in first | second:
            within = one_line(_readable(f"{place}.{key}" if place else key))
            if key not in first:
                yield Unlike(within, None, _json(second[key]))
            elif key not in second:
                yield Unlike(within, _json(first[key]), None)
            else:
                yield from _unlike(first[key], second[key], within)
    elif isinstance(first, list) and isinstance(second, list):
        yield from _unlike_items(first, second, place)
    elif _json(first) != _json(second):
        yield Unlike(place or "the whole", _json(first), _json(second))


def _unlike_items(first: list[Any], second: list[Any], place: str) -> Iterator[Unlike]:
    """Lined up first, so that one item put in does not make all later ones wrong."""
    first_texts = [_json(item) for item in first]
    second_texts = [_json(item) for item in second]
    if first_texts == second_texts:
        return
    for tag, start, end, other_start, other_end in SequenceMatcher(
        None, first_texts, second_texts
    ).get_opcodes():
        if tag == "equal":
            continue
        paired = min(end - start, other_end - other_start)
        for step in range(paired):
            yield from _unlike(
                first[start + step], second[other_start + step], f"{place}[{other_start + step}]"
            )
        for at in range(start + paired, end):
            yield Unlike(f"{place}[{at}]", first_texts[at], None)
        for at in range(other_start + paired, other_end):
            yield Unlike(f"{place}[{at}]", None, second_texts[at])


def _json(value: Any) -> str:
    return _readable(json.dumps(value, sort_keys=True, ensure_ascii=False))


def _readable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
