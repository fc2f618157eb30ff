"""A run's trials or grades, sorted by scenario and parsed only when they are asked for."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from workbench.files.records import parse_record
from workbench.records.trial import Grade, Trial

Record = TypeVar("Record", Trial, Grade)
_AFTER_SCENARIO = b',"trial":'


class LinesByScenario(Generic[Record]):
    """Sorting the lines takes a fraction of the time that parsing them does."""

    def __init__(self, path: Path, kind: type[Record]) -> None:
        self._path = path
        self._kind: type[Record] = kind
        *self._lines, _unfinished = path.read_bytes().split(b"\n")
        self._indexes: defaultdict[str, list[int]] = defaultdict(list)
        scenarios: dict[bytes, str] = {}
        for index, line in enumerate(self._lines):
            opening = line.partition(_AFTER_SCENARIO)[0]
            scenario = scenarios.get(opening)
            if scenario is None and line.strip():
                scenario = self._scenario_at(index, opening, scenarios)
            if scenario is not None:
                self._indexes[scenario].append(index)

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

    def _scenario_at(self, index: int, opening: bytes, known: dict[bytes, str]) -> str:
        """The writer puts the scenario first. A line that was written in another way is parsed whole."""
        with suppress(ValueError, KeyError, RecursionError):
            scenario = json.loads(opening.decode() + "}")["scenario"]
            if isinstance(scenario, str):
                known[opening] = scenario
                return scenario
        return self._parse(index).scenario

    def _parse(self, index: int) -> Record:
        return parse_record(self._lines[index], self._kind, f"{self._path}, line {index + 1}")
