"""Reading a segment: one file of the index, with about a thousand documents and the words that they hold.

Its folded text is a table, with a row for each document and a column for each source and tool, which is what
`role:` chooses among. Each word has an entry that lists its cells. A term is looked for anywhere in the list
of words, so it finds parts of words, and text that has no spaces. A term with a space or a sign in it is then
checked against the text of the cells that have all its words.

A set of documents, or of cells, is an integer with a bit for each. Cells are numbered column by column.
"""

import json
import os
import re
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workbench.files.text import encode
from workbench.search.document import Document, Passage
from workbench.search.query import Query

BREAK = b"\n"
NUMBER_BYTES = 4
WORDS_A_BLOCK = 64
AS_NUMBERS = b"n"
AS_BITS = b"b"
_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != "_")
_SIGNS_TO_BREAKS = bytes.maketrans(_SIGNS, BREAK * len(_SIGNS))
_MOST_WORDS = 2000
"""What is part of more words than this is found sooner by reading the text."""
_MOST_WORDS_TO_NARROW = 200
"""The same, where the text has to be read anyway."""
_WORDS_BETWEEN_CHECKS = 16


class Damaged(Exception):
    """The file is gone, or is not as it was written."""


def split_at_signs(text: bytes) -> list[bytes]:
    """With an empty word between two signs."""
    return text.translate(_SIGNS_TO_BREAKS).split(BREAK)


@contextmanager
def open_segment(path: Path) -> Iterator["Segment"]:
    """Raises Damaged, now or at any later read, unless the file is as it was written."""
    try:
        with path.open("rb", buffering=0) as file:
            yield Segment(file.fileno())
    except (OSError, zlib.error) as error:
        raise Damaged from error


class Segment:
    """Reads only what a query needs, and checks all of that against a checksum."""

    def __init__(self, file: int) -> None:
        self._file = file
        length = int.from_bytes(os.pread(file, NUMBER_BYTES, 0))
        if length > os.fstat(file).st_size:
            raise Damaged
        header = json.loads(zlib.decompress(os.pread(file, length, NUMBER_BYTES)))
        self.key: str = header["key"]
        self.notes: list[str] = header["notes"]
        self._size: int = header["size"]
        self._columns: list[list[str]] = header["columns"]
        self._places: dict[str, list[int]] = header["sections"]
        self._body = NUMBER_BYTES + length
        self._sections: dict[str, bytes] = {}

    def matching(self, query: Query) -> int:
        """The set of the documents that match."""
        found = (1 << self._size) - 1
        if query.filters:
            names = json.loads(self._section("names"))
            for each in query.filters:
                passing = 0
                for kind, name, documents in names:
                    if kind == each.kind and each.accepts(name):
                        passing |= int(documents, 16)
                found &= passing
        columns = [number for number, column in enumerate(self._columns) if query.looks_in(*column)]
        for term in query.terms:
            if found:
                found = self._holding(encode(term), columns, found)
        return found

    def document(self, number: int) -> Document:
        start, end = self._numbers("document starts")[number : number + 2]
        scenario, trial, outcome, names, passages = json.loads(
            zlib.decompress(self._read("documents", start, end))
        )
        names = [(kind, name) for kind, name in names]
        return Document(scenario, trial, outcome, names, [Passage(*passage) for passage in passages])

    def _holding(self, term: bytes, columns: list[int], among: int) -> int:
        pieces = _pieces(term)
        if pieces == [term]:
            return self._holding_word(term, columns, among)
        cells = -1
        for piece in pieces:
            places = self._places_of(piece, _MOST_WORDS_TO_NARROW)
            if len(places) < _MOST_WORDS_TO_NARROW:
                cells &= self._cells_at(places)
            if not cells:
                return 0
        return self._read_for(term, columns, cells, among)

    def _holding_word(self, word: bytes, columns: list[int], among: int) -> int:
        found = 0
        start = 0
        for _ in range(_MOST_WORDS // _WORDS_BETWEEN_CHECKS):
            places = self._places_of(word, _WORDS_BETWEEN_CHECKS, start)
            if cells := self._cells_at(places):
                for column in columns:
                    found |= (cells >> column * self._size) & among
            if found == among or len(places) < _WORDS_BETWEEN_CHECKS:
                return found
            start = places[-1][1]
        return found | self._read_for(word, columns, -1, among & ~found)

    def _places_of(self, piece: bytes, most: int, start: int = 0) -> list[tuple[int, int]]:
        """For each word that holds the piece, the places of the breaks before and after it."""
        words = self._section("words")
        places: list[tuple[int, int]] = []
        while len(places) < most and (place := words.find(piece, start)) >= 0:
            start = words.find(BREAK, place + 1)
            places.append((words.rfind(BREAK, 0, place + 1), start))
        return places

    def _cells_at(self, places: list[tuple[int, int]]) -> int:
        cells = 0
        for start, end in places:
            words = self._section("words")
            block_starts = self._numbers("block starts")
            block = bisect_right(block_starts, start) - 1
            number = block * WORDS_A_BLOCK + words.count(BREAK, block_starts[block], start)
            cells |= self._cells_of(words[start + 1 : end], number)
        return cells

    def _cells_of(self, word: bytes, number: int) -> int:
        bounds = self._read("entry starts", number * NUMBER_BYTES, (number + 2) * NUMBER_BYTES)
        entry = self._read("entries", *memoryview(bounds).cast("I"))
        body = entry[NUMBER_BYTES:]
        if zlib.crc32(word + body) != int.from_bytes(entry[:NUMBER_BYTES]):
            raise Damaged
        if body.startswith(AS_BITS):
            return int.from_bytes(zlib.decompress(body[1:]), "little")
        return sum(1 << cell for cell in memoryview(body[1:]).cast("I"))

    def _read_for(self, term: bytes, columns: list[int], cells: int, among: int) -> int:
        found = 0
        for column in columns:
            documents = (cells >> column * self._size) & among & ~found
            if not documents:
                continue
            text = self._section(f"text {column}")
            bounds = self._numbers(f"bounds {column}")
            last = None
            holds = False
            for number in members(documents):
                cell = (bounds[2 * number], bounds[2 * number + 1])
                if cell != last:  # Neighbours often have the very same text.
                    holds = text.find(term, *cell) >= 0
                    last = cell
                if holds:
                    found |= 1 << number
        return found

    def _numbers(self, name: str) -> "memoryview[int]":
        return memoryview(self._section(name)).cast("I")

    def _section(self, name: str) -> bytes:
        if name not in self._sections:
            _, length, checksum = self._places[name]
            content = self._read(name, 0, length)
            if zlib.crc32(content) != checksum:
                raise Damaged
            self._sections[name] = content
        return self._sections[name]

    def _read(self, section: str, start: int, end: int) -> bytes:
        offset, length, _ = self._places[section]
        if not start <= end <= length:
            raise Damaged
        content = os.pread(self._file, end - start, self._body + offset + start)
        if len(content) != end - start:
            raise Damaged
        return content


def members(documents: int) -> list[int]:
    """The numbers in a set, in order."""
    return [bit.start() for bit in re.finditer("1", f"{documents:b}"[::-1])]


def _pieces(term: bytes) -> list[bytes]:
    """The term's words, each with a break on any side where the term shows that the word ends."""
    words = split_at_signs(term)
    pieces = []
    for index, word in enumerate(words):
        if word:
            before = BREAK if index else b""
            after = BREAK if index < len(words) - 1 else b""
            pieces.append(before + word + after)
    return pieces
