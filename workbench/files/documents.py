"""TOML and JSON that people and other tools wrote."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from workbench.errors import WorkbenchError, suggest
from workbench.files import limits

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]
_MOST_PROBLEMS = 10


def parse_toml(text: str, place: Path | str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise WorkbenchError(f"{place}: {error}. Mend the TOML there.") from None
    except RecursionError:
        raise _too_deep(place) from None


def parse_json(text: str | bytes, place: Path | str) -> Any:
    """NaN and Infinity, which some tools write, become null."""
    try:
        document = json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        line = f", line {error.lineno}" if "\n" in error.doc else ""
        raise WorkbenchError(
            f"{place}{line}, column {error.colno}: not valid JSON ({error.msg}). "
            "Mend it there, or export the file again if it was cut short."
        ) from None
    except ValueError as error:
        raise WorkbenchError(f"{place}: not valid JSON ({error}). Export the file again.") from None
    except RecursionError:
        raise _too_deep(place) from None
    level = [document]
    for _ in range(limits.NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return document
    raise _too_deep(place)


def parse_json_lines(text: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            row = parse_json(line.strip(), f"{path}, line {number}")
            if not isinstance(row, dict):
                raise WorkbenchError(f"{path}, line {number}: each line must be one JSON object.")
            yield number, row


def validate(model: type[Model], data: Any, place: Path | str, toml: str = "") -> Model:
    """Report every problem at once, each with its line where the TOML source is given."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems: dict[str, str] = {}
        for problem in error.errors():
            location = _written_part(problem["loc"], data, keep_last=problem["type"] == "missing")
            line = find_line(toml, location)
            where = "".join([str(place), f", line {line}" if line else "", _describe(location, data)])
            problems.setdefault(where, _remedy(problem["type"], problem["msg"], location, model))
        lines = [f"{where}: {remedy}" for where, remedy in problems.items()]
        more = [f"… and {len(lines) - _MOST_PROBLEMS} more."] if len(lines) > _MOST_PROBLEMS else []
        raise WorkbenchError("\n".join(lines[:_MOST_PROBLEMS] + more)) from None


def find_line(toml: str, location: Location) -> int | None:
    """The line of the innermost part of a location that can be found by its key."""
    found = None
    for at, part in enumerate(location):
        if isinstance(part, int):
            continue
        key = re.escape(part)
        headers = [match.start() for match in re.finditer(rf"(?m)^[ \t]*\[\[\s*{key}\s*\]\]", toml)]
        index = location[at + 1] if at + 1 < len(location) else None
        if isinstance(index, int) and index < len(headers):
            found = headers[index]
        elif match := re.compile(rf"""(?m)^[^#\n]*?(?<![\w-]){key}["']?[ \t]*[=.\]]""").search(
            toml, found or 0
        ):
            found = match.start()
    return None if found is None else toml.count("\n", 0, found) + 1


def _written_part(location: Location, data: Any, keep_last: bool) -> Location:
    """Without the names of union branches, which pydantic adds and the file does not have."""
    for at, part in enumerate(location):
        is_there = (
            part in data if isinstance(data, dict) else isinstance(data, list) and isinstance(part, int)
        )
        if not is_there:
            return location[: at + keep_last]
        data = data[part]
    return location


def _describe(location: Location, data: Any) -> str:
    words = ""
    for part in location:
        data = data[part] if isinstance(part, int) else data.get(part)
        if isinstance(part, int):
            words += f"[{data['id']}]" if isinstance(data, dict) and "id" in data else f"[{part + 1}]"
        else:
            words += f".{part}"
    return f", {words.lstrip('.')}" if words else ""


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
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _too_deep(place: Path | str) -> WorkbenchError:
    return WorkbenchError(f"{place} nests deeper than the limit of {limits.NESTING} levels. Flatten it.")
