"""A file to import, opened once for all the importers that look at it."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.files.documents import parse_json
from workbench.files.text import read_text

_ZIP_OPENING = b"PK\x03\x04"
_JSON_OPENING = re.compile(r"\s*(\{|\[\s*[\[{\]])")
# The first line is a whole object, and another follows it.
_JSONL_OPENING = re.compile(r"\s*\{[^\n]*\}[ \t]*\n\s*\{")


@dataclass(frozen=True)
class InputFile:
    """A file's content in the form that it has: a zip, one JSON document, or lines of text."""

    path: Path
    is_zip: bool = False
    """A zip is left for its importer to unpack."""
    document: Any = None
    """The parsed JSON, where the whole file is one object or array."""
    text: str | None = None
    """For all else, such as CSV and JSONL. A document's text is not kept, to save memory."""


def open_input(path: Path) -> InputFile:
    if _is_zip(path):
        return InputFile(path, is_zip=True)
    text = read_text(path)
    if not _JSON_OPENING.match(text) or _JSONL_OPENING.match(text):
        return InputFile(path, text=text)
    document = parse_json(text, path)
    if _may_be_one_row(document, text):
        return InputFile(path, document=document, text=text)
    return InputFile(path, document=document)


def _is_zip(path: Path) -> bool:
    """An archive that was cut short has only its opening to show for it."""
    with path.open("rb") as file:
        return file.read(len(_ZIP_OPENING)) == _ZIP_OPENING or zipfile.is_zipfile(file)


def _may_be_one_row(document: Any, text: str) -> bool:
    """A JSONL table of one row is a JSON document too."""
    if not isinstance(document, dict):
        return False
    return ("score" in document or "scenario" in document) and "\n" not in text.strip()
