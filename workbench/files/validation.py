"""Checking what a person wrote against a model, and naming the line and the remedy of each problem."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from workbench.errors import WorkbenchError, suggest

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]
"""The keys and list positions that lead to a value."""
_MOST_PROBLEMS = 10


def validate(model: type[Model], data: Any, place: Path | str, toml: str = "") -> Model:
    """Report every problem at once, each with its line where the TOML source is given."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        remedies: dict[str, str] = {}
        for problem in error.errors():
            location = _written_part(problem["loc"], data, keep_last=problem["type"] == "missing")
            where = _where(place, location, data, toml)
            remedies.setdefault(where, _remedy(problem["type"], problem["msg"], location, model))
        lines = [f"{where}: {remedy}" for where, remedy in remedies.items()]
        shown = lines[:_MOST_PROBLEMS]
        if len(lines) > _MOST_PROBLEMS:
            shown.append(f"… and {len(lines) - _MOST_PROBLEMS} more.")
        raise WorkbenchError("\n".join(shown)) from None


def find_line(toml: str, location: Location) -> int | None:
    """The line of the innermost part of a location that can be found by its key."""
    offset = None
    for part, following in zip_longest(location, location[1:]):
        if isinstance(part, int):
            continue
        key = re.escape(part)
        array_headers = list(re.finditer(rf"(?m)^[ \t]*\[\[\s*{key}\s*\]\]", toml))
        line_with_key = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-]){key}["']?[ \t]*[=.\]]""")
        if isinstance(following, int) and following < len(array_headers):
            offset = array_headers[following].start()
        elif match := line_with_key.search(toml, offset or 0):
            offset = match.start()
    if offset is None:
        return None
    return toml.count("\n", 0, offset) + 1


def _written_part(location: Location, data: Any, *, keep_last: bool) -> Location:
    """Without the names of union branches, which pydantic adds and the file does not have."""
    for depth, part in enumerate(location):
        if not _holds(data, part):
            if keep_last:
                return location[: depth + 1]
            return location[:depth]
        data = data[part]
    return location


def _holds(data: Any, part: str | int) -> bool:
    if isinstance(data, dict):
        return part in data
    return isinstance(data, list) and isinstance(part, int)


def _where(place: Path | str, location: Location, data: Any, toml: str) -> str:
    where = str(place)
    if line := find_line(toml, location):
        where += f", line {line}"
    if location:
        where += f", {_dotted(location, data)}"
    return where


def _dotted(location: Location, data: Any) -> str:
    """As in scenarios[refund].expected. An item without an id goes by its position, from 1."""
    words = ""
    for part in location:
        if isinstance(part, str):
            data = data.get(part)
            words += f".{part}"
            continue
        data = data[part]
        if isinstance(data, dict) and "id" in data:
            words += f"[{data['id']}]"
        else:
            words += f"[{part + 1}]"
    return words.lstrip(".")


def _remedy(kind: str, message: str, location: Location, model: type[BaseModel]) -> str:
    if kind == "extra_forbidden":
        return f"unknown key. {suggest(str(location[-1]), _keys_at(model, location[:-1]))}"
    if kind == "missing":
        return "this key is missing. Add it."
    if kind in ("model_type", "dict_type"):
        return "it should be a table, as in { key = value }."
    if kind == "string_pattern_mismatch":
        return "it is empty. Fill it in."
    return message.removeprefix("Value error, ").replace("Input should", "it should").rstrip(".") + "."


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    for part in location:
        if isinstance(part, str) and part in model.model_fields:
            model = _model_in(model.model_fields[part].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    for argument in get_args(annotation):
        if model := _model_in(argument):
            return model
    return None
