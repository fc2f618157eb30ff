"""Making a segment. `segment.py` describes its parts."""

import json
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from workbench.files.text import encode
from workbench.search.document import Document
from workbench.search.segment import AS_BITS, AS_NUMBERS, BREAK, NUMBER_BYTES, WORDS_A_BLOCK, split_at_signs
from workbench.search.text import fold

_MOST_AS_NUMBERS = 24
_Texts = dict[bytes, list[int]]
"""A column's texts, each with its documents. One that many have, as a system prompt is, is kept once."""


class SegmentBuilder:
    """Takes documents, which it numbers from 0, and gives the file's bytes."""

    def __init__(self) -> None:
        self._documents: list[bytes] = []
        self._names: defaultdict[tuple[str, str], int] = defaultdict(int)
        self._columns: defaultdict[tuple[str, str], _Texts] = defaultdict(dict)

    def add(self, document: Document) -> None:
        number = len(self._documents)
        self._documents.append(zlib.compress(json.dumps(document).encode(), 1))
        for name in document.names:
            self._names[name] |= 1 << number
        cells: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for passage in document.passages:
            cells[passage.source, passage.tool].append(fold(passage.text))
        for column, texts in cells.items():
            self._columns[column].setdefault(encode("\n".join(texts)), []).append(number)

    def content(self, key: str, notes: list[str]) -> bytes:
        sections = self._word_sections()
        sections["names"] = json.dumps([[*name, f"{held:x}"] for name, held in self._names.items()]).encode()
        for number, texts in enumerate(self._columns.values()):
            sections[f"text {number}"] = b"".join(texts)
            sections[f"bounds {number}"] = self._bounds(texts)
        sections["document starts"] = _starts(self._documents).tobytes()
        sections["documents"] = b"".join(self._documents)
        places = {}
        start = 0
        for name, section in sections.items():
            places[name] = (start, len(section), zlib.crc32(section))
            start += len(section)
        header = {
            "key": key,
            "notes": notes,
            "size": len(self._documents),
            "columns": list(self._columns),
            "sections": places,
        }
        packed = zlib.compress(json.dumps(header).encode())
        return b"".join([len(packed).to_bytes(NUMBER_BYTES), packed, *sections.values()])

    def _word_sections(self) -> dict[str, bytes]:
        cells_of: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        for column, texts in enumerate(self._columns.values()):
            first_cell = column * len(self._documents)
            for text, documents in texts.items():
                cells = array("I", [first_cell + number for number in documents]).tobytes()
                for word in set(split_at_signs(text)):
                    cells_of[word] += cells
        cells_of.pop(b"", None)
        # The commonest first, so that a search for one letter soon has every document.
        words = sorted(cells_of, key=lambda word: len(cells_of[word]), reverse=True)
        lines = [BREAK + word for word in words]
        entries = [_entry(word, cells_of[word]) for word in words]
        return {
            "words": b"".join([*lines, BREAK]),
            "block starts": _starts(lines)[::WORDS_A_BLOCK].tobytes(),
            "entry starts": _starts(entries).tobytes(),
            "entries": b"".join(entries),
        }

    def _bounds(self, texts: _Texts) -> bytes:
        """For each document, where its text starts and ends in the column's."""
        bounds = array("I", [0, 0] * len(self._documents))
        start = 0
        for text, documents in texts.items():
            for number in documents:
                bounds[2 * number] = start
                bounds[2 * number + 1] = start + len(text)
            start += len(text)
        return bounds.tobytes()


def _entry(word: bytes, cells: bytearray) -> bytes:
    """The checksum covers the word, so that a damaged offset cannot lead to another word's entry."""
    if len(cells) <= _MOST_AS_NUMBERS * NUMBER_BYTES:
        body = AS_NUMBERS + cells
    else:
        numbers = np.frombuffer(cells, np.uint32)
        bits = np.zeros(int(numbers.max()) + 1, np.bool_)
        bits[numbers] = True
        body = AS_BITS + zlib.compress(np.packbits(bits, bitorder="little").tobytes(), 1)
    return zlib.crc32(word + body).to_bytes(NUMBER_BYTES) + body


def _starts(parts: Iterable[bytes]) -> "array[int]":
    """Where each part starts once they are joined, and where the last one ends."""
    return array("I", accumulate(map(len, parts), initial=0))
