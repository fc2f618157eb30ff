"""Digests of a fixture's content. They are stored in runs, so the recipes must never change."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from workbench.files.sqlite import open_read_only
from workbench.records.fingerprint import fingerprint
from workbench.system.git import converted_files

_CHUNK_BYTES = 1 << 20
_ASCII_CONTROL = bytes(range(32)) + b"\x7f"
_CONTROL = _ASCII_CONTROL.translate(None, delete=b"\b\t\n\f\r\x1b")
_BYTES_PER_CONTROL = 128
"""Git takes a file with more control characters than this for binary."""


class _TextDigests(NamedTuple):
    """A text file's digest under each kind of line end."""

    lf: str
    crlf: str


def fixture_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts)


def byte_digest(path: Path) -> str:
    return _combined(path, {file: file_digest(file) for file in fixture_files(path)})


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def content_digest(path: Path) -> str:
    """A database's bytes differ between SQLite versions, and a pin must hold across machines."""
    if path.is_file():
        with path.open("rb") as file:
            is_database = file.read(16) == b"SQLite format 3\0"
        if is_database:
            return _database_digest(path)
    return byte_digest(path)


def line_end_digests(path: Path) -> set[str]:
    """What `byte_digest` gives in checkouts with LF and with CRLF. Empty where no file is text."""
    files = fixture_files(path)
    texts = {}
    for file in files:
        digests = _text_digests(file)
        if digests:
            texts[file] = digests
    if not texts:
        return set()
    if not path.is_dir():
        return {texts[path].lf, texts[path].crlf}
    as_they_are = {file: file_digest(file) for file in files}
    found = set()
    # In a folder, git may convert some text files and leave others alone.
    for converted in (texts.keys(), texts.keys() & converted_files(path)):
        with_lf = {file: texts[file].lf for file in converted}
        with_crlf = {file: texts[file].crlf for file in converted}
        found.add(_combined(path, as_they_are | with_lf))
        found.add(_combined(path, as_they_are | with_crlf))
    return found


def _combined(path: Path, digests: dict[Path, str]) -> str:
    if not path.is_dir():
        return digests[path]
    return fingerprint([(file.relative_to(path).as_posix(), digest) for file, digest in digests.items()])


def _text_digests(path: Path) -> _TextDigests | None:
    """None for a file that git takes for binary."""
    with_lf = hashlib.sha256()
    with_crlf = hashlib.sha256()
    size = 0
    controls = 0
    for chunk in _chunks(path):
        text = chunk.replace(b"\r\n", b"\n")
        if b"\0" in text or b"\r" in text:
            return None
        size += len(text)
        controls += len(text) - len(text.translate(None, _CONTROL))
        with_lf.update(text)
        with_crlf.update(text.replace(b"\n", b"\r\n"))
    if controls * _BYTES_PER_CONTROL > size:
        return None
    return _TextDigests(lf=with_lf.hexdigest()[:16], crlf=with_crlf.hexdigest()[:16])


def _chunks(path: Path) -> Iterator[bytes]:
    """No chunk ends in the middle of a CRLF."""
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            if chunk.endswith(b"\r"):
                chunk += file.read(1)
            yield chunk


def _database_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with closing(open_read_only(path)) as database:
        database.text_factory = lambda raw: raw.decode(errors="surrogateescape")
        objects = "SELECT name, type, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY name"
        for name, kind, sql in database.execute(objects).fetchall():
            digest.update(repr(sql).encode())
            if kind == "table":
                escaped = name.replace('"', '""')
                for row in database.execute(f'SELECT * FROM "{escaped}"'):
                    digest.update(repr(row).encode())
    return digest.hexdigest()[:16]
