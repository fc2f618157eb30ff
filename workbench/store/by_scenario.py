"""A run's trials or grades, sorted by scenario and parsed only when they are asked for."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar

from workbench.files.records import parse_record
from workbench.records.trial import Grade, Trial

Record = TypeVar("Record", Trial, Grade)
_OPENING = re.compile(rb'\{"scenario":"([^"\\]*)",')
"""How the writer begins a line, unless the id needs an escape. Any other line is parsed whole."""


class LinesByScenario(Generic[Record]):
    """Sorting the lines takes a fraction of the time that parsing them does."""

    def __init__(self, path: Path, kind: type[Record]) -> None:
        self._path = path
        self._kind: type[Record] = kind
        *self._lines, _unfinished = path.read_bytes().split(b"\n")
        self._indexes: defaultdict[str, list[int]] = defaultdict(list)
        for index, opening in enumerate(map(_OPENING.match, self._lines)):
            if opening:
                self._indexes[opening[1].decode(errors="replace")].append(index)
            elif self._lines[index].strip():
                self._indexes[self._parse(index).scenario].append(index)

    @property
    def scenarios(self) -> Iterable[str]:
        return self._indexes.keys()

    def lines(self, scenario: str) -> list[bytes]:
        return [self._lines[index] for index in self._indexes.get(scenario, ())]

    def count(self, scenario: str) -> int:
        return len(self._indexes.get(scenario, ()))

    def records(self, scenario: str) -> dict[int, Record]:
        """By trial number. The last line of a trial counts."""
        records = [self._parse(index) for index in self._indexes.get(scenario, ())]
        return {record.trial: record for record in records}

    def _parse(self, index: int) -> Record:
        return parse_record(self._lines[index], self._kind, f"{self._path}, line {index + 1}")
