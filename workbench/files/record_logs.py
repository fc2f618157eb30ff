"""Append-only JSONL files of records, which any process can read as they grow."""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from types import GenericAlias
from typing import Generic, TypeVar

from workbench.files.records import adapter, parse_record, to_line
from workbench.system.locks import locked

Record = TypeVar("Record")
_SCAN_BYTES = 65_536


class Tail(Generic[Record]):
    """Reads the complete lines that a file has gained since the last read."""

    def __init__(self, path: Path, kind: type[Record]) -> None:
        self.path = path
        self.offset = 0
        self._lines = 0
        self._kind = kind
        self._many = adapter(GenericAlias(list, kind))

    def read(self) -> list[Record]:
        return [record for batch in self.batches() for record in batch]

    def batches(self) -> Iterator[list[Record]]:
        """The lines count as read only once the last batch has been taken."""
        offset = self.offset
        lines_read = self._lines
        with self.path.open("rb") as file:
            file.seek(offset)
            while lines := file.readlines(_SCAN_BYTES):
                whole = list(takewhile(_has_line_end, lines))
                yield self._parse(whole, first_number=lines_read + 1)
                offset += sum(len(line) for line in whole)
                lines_read += len(whole)
                if len(whole) < len(lines):
                    break
        self.offset = offset
        self._lines = lines_read

    def _parse(self, lines: list[bytes], first_number: int) -> list[Record]:
        """As one array, which is quicker; line by line only to name a bad one."""
        with suppress(ValueError):
            at_once: list[Record] = self._many.validate_json(b"[%b]" % b",".join(lines))
            return at_once
        records = []
        for number, line in enumerate(lines, first_number):
            if line.strip():
                records.append(parse_record(line, self._kind, f"{self.path}, line {number}"))
        return records


def _has_line_end(line: bytes) -> bool:
    return line.endswith(b"\n")


class Appender:
    """Adds whole lines or nothing. The caller holds the lock that makes it the only writer."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o666)
        self.size = os.fstat(self._file).st_size
        self._mend_last_line()

    def append(self, line: bytes) -> int:
        """Returns the line's offset."""
        start = self.size
        written = 0
        try:
            while written < len(line):
                written += os.write(self._file, line[written:])
        except OSError as error:
            os.ftruncate(self._file, start)
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self.size += written
        return start

    def close(self) -> None:
        try:
            os.fsync(self._file)
        finally:
            os.close(self._file)

    def _mend_last_line(self) -> None:
        """Trim what a kill tore; keep a whole record that only lacks its line end."""
        start = self._after_last_line_end()
        if start == self.size:
            return
        if _is_whole(os.pread(self._file, self.size - start, start)):
            self.append(b"\n")
        else:
            os.ftruncate(self._file, start)
            self.size = start

    def _after_last_line_end(self) -> int:
        """Found by reading backwards, since the file may be large. 0 if it has no line end."""
        end = self.size
        while end:
            start = max(0, end - _SCAN_BYTES)
            position = os.pread(self._file, end - start, start).rfind(b"\n")
            if position >= 0:
                return start + position + 1
            end = start
        return 0


def _is_whole(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except ValueError:
        return False


def append_shared(path: Path, *records: object) -> None:
    """Add to a file that several people may write at once. It is on disk when this returns."""
    path.touch()
    with locked(path):
        appender = Appender(path)
        try:
            appender.append(b"".join(to_line(record) for record in records))
        finally:
            appender.close()


def read_shared(path: Path, kind: type[Record]) -> list[Record]:
    return [parse_record(line, kind, place) for place, line in shared_lines(path)]


def shared_lines(path: Path) -> list[tuple[str, bytes]]:
    """Each with its place. Git merges such a file and editors touch it, so it may lack its last line end."""
    if not path.exists():
        return []
    lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n")
    if not _is_whole(lines[-1]):
        lines.pop()
    return [(f"{path}, line {number}", line) for number, line in enumerate(lines, 1) if line.strip()]
