"""Records as JSON, without the fields that have their defaults."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from workbench.errors import WorkbenchError
from workbench.files.text import encode, read_text, write_whole

if TYPE_CHECKING:
    from pydantic import TypeAdapter, ValidationError

Record = TypeVar("Record")


def _make_adapter(kind: Any) -> "TypeAdapter[Any]":
    # Imported here, since a search that its index can answer reads no record.
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


adapter: Callable[[Any], "TypeAdapter[Any]"] = cache(_make_adapter)


def plain(record: object, kind: Any = None) -> Any:
    """A record as JSON values, without the fields that have their defaults."""
    return adapter(kind or type(record)).dump_python(record, exclude_defaults=True)


def to_line(record: object, kind: Any = None) -> bytes:
    text = json.dumps(plain(record, kind), ensure_ascii=False, separators=(",", ":"), default=str)
    return encode(text + "\n")


def write_record(path: Path, record: object, kind: Any = None) -> None:
    write_whole(path, json.dumps(plain(record, kind), ensure_ascii=False, indent=1, default=str) + "\n")


def read_record(path: Path, kind: type[Record]) -> Record:
    return parse_record(read_text(path), kind, str(path))


def parse_record(text: str | bytes, kind: type[Record], place: str) -> Record:
    from pydantic_core import ValidationError

    try:
        record: Record = adapter(kind).validate_json(text)
    except ValidationError as error:
        raise _damaged(place, error) from None
    return record


def _damaged(place: str, error: "ValidationError") -> WorkbenchError:
    first = error.errors()[0]
    detail = first["msg"]
    if field := ".".join(str(part) for part in first["loc"]):
        detail = f"{field}: {detail}"
    return WorkbenchError(f"{place} is damaged ({detail}). Mend it, or restore it from git or a backup.")
