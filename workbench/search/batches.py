"""A stored run's trials in batches, which are read one at a time and each indexed on its own."""

import json
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from workbench.errors import WorkbenchError, explain
from workbench.files.records import read_record
from workbench.files.text import encode
from workbench.records.manifest import StoredScenario
from workbench.records.trial import Grade, Trial
from workbench.search.document import Document, Row, document_of, rows_of
from workbench.search.sieve import surely_missing
from workbench.store import layout
from workbench.store.by_scenario import LinesByScenario
from workbench.store.marks import Marks
from workbench.store.traces import StoredTraces
from workbench.triage.natural_order import natural_key

_MOST_TRIALS = 1024
_MOST_BYTES = 32 * 2**20
_OFFSET = re.compile(rb'"trace_offset"\s*:\s*(\d{1,15})')
_AS_JSON = json.JSONEncoder(ensure_ascii=False).encode


class RunFiles:
    """What a stored run held when it was opened. Nothing is parsed before a batch asks for it."""

    def __init__(self, folder: Path, grading_id: str) -> None:
        self.notes: list[str] = []
        self.traces = StoredTraces(folder)
        # In the reverse of the writer's order, so that every grade has its trial.
        self.grades = LinesByScenario(layout.grading_folder(folder, grading_id) / layout.GRADES, Grade)
        self.trials = LinesByScenario(folder / layout.TRIALS, Trial)
        self._scenarios = read_record(folder / layout.SCENARIOS, list[StoredScenario])
        if unlisted := set(self.trials.scenarios) - {scenario.id for scenario in self._scenarios}:
            raise layout.unlisted_scenario(folder, min(unlisted))
        try:
            self.marks = Marks(folder)
        except WorkbenchError as error:
            self.marks = Marks(None)
            self.notes.append(f"Marks were not searched: {explain(error)}")
        self._last_rows: list[Row] = []
        self._trace_bytes = 0
        self.has_traces = not self.traces.is_missing
        if self.has_traces:
            self._trace_bytes = (folder / layout.TRACES).stat().st_size

    def batches(self) -> list["Batch"]:
        """By the trials that were planned, so that what lands in one batch leaves the others as they are."""
        size = self._batch_size()
        batches: list[Batch] = []
        room = 0
        for scenario in sorted(self._scenarios, key=lambda scenario: natural_key(scenario.id)):
            trials = max(1, scenario.trials, self.trials.count(scenario.id))
            if trials > size:
                batches += [Batch(self, [scenario], slice(at, at + size)) for at in range(0, trials, size)]
                room = 0
                continue
            if trials > room:
                batches.append(Batch(self, []))
                room = size
            batches[-1].scenarios.append(scenario)
            room -= trials
        return batches

    def rows(self, scenario: StoredScenario) -> list[Row]:
        """The last are kept, since a scenario with very many trials is read by several batches."""
        if not self._last_rows or self._last_rows[0].scenario is not scenario:
            trials = self.trials.records(scenario.id)
            self._last_rows = rows_of(scenario, trials, self.grades.records(scenario.id), self.marks)
        return self._last_rows

    def facts(self, scenario: StoredScenario) -> bytes:
        """All that can be found of a scenario's trials apart from their traces, as lines of JSON."""
        texts: list[object] = [
            scenario.id,
            *scenario.input,
            scenario.user_goal,
            scenario.tags,
            self.marks.note(scenario.id),
        ]
        texts += [
            [mark.trial, mark.step, mark.mode, mark.note] for mark in self.marks.on_scenario(scenario.id)
        ]
        own = encode(_AS_JSON(texts))
        return b"\n".join([own, *self.trials.lines(scenario.id), *self.grades.lines(scenario.id)])

    def trace_offsets(self, scenario: StoredScenario) -> list[int]:
        """Without parsing, so it also has those of trials that were redone."""
        return [int(offset) for offset in _OFFSET.findall(b"".join(self.trials.lines(scenario.id)))]

    def _batch_size(self) -> int:
        trials = sum(self.trials.count(scenario) for scenario in self.trials.scenarios)
        size = _MOST_TRIALS
        while size > 1 and size * self._trace_bytes > _MOST_BYTES * trials:
            size //= 2
        return size


@dataclass
class Batch:
    files: RunFiles
    scenarios: list[StoredScenario]
    part: slice | None = None
    """Which of its trials, for a scenario that has more than one batch can hold."""
    notes: list[str] = field(default_factory=list)
    """What could not be read, the last time that its documents were."""

    def facts_digest(self) -> str:
        digest = sha256(repr((self.part, self.files.has_traces)).encode())
        for scenario in self.scenarios:
            digest.update(self.files.facts(scenario))
        return digest.hexdigest()[:16]

    def traces_digest(self) -> str:
        checksum = 0
        with self._trace_lines() as line_at:
            for scenario in self.scenarios:
                for offset in self._offsets(scenario):
                    checksum = zlib.crc32(line_at(offset) or b"", checksum)
        return f"{checksum:08x}"

    def documents(self, needed: list[str]) -> Iterator[Document | None]:
        """It may leave out a trial that lacks a needed word. None tells that some were passed over."""
        self.notes = []
        with self._trace_lines() as line_at:
            for scenario in self.scenarios:
                missing = surely_missing(needed, self.files.facts(scenario)) if needed else []
                lines = (line_at(offset) or b"" for offset in self._offsets(scenario))
                if missing and all(surely_missing(missing, line) for line in lines):
                    yield None
                    continue
                for row in self._rows(scenario):
                    line = line_at(row.trial.trace_offset)
                    if missing and surely_missing(missing, line or b""):
                        yield None
                    else:
                        yield self._document(row, line)

    def _document(self, row: Row, line: bytes | None) -> Document:
        """One whose trace is damaged still has its reasons."""
        if line is not None:
            try:
                return document_of(row, self.files.traces.parse(line, row.trial))
            except WorkbenchError as error:
                self._note(f"Some traces were not searched: {explain(error)}")
        return document_of(row, None)

    @contextmanager
    def _trace_lines(self) -> Iterator[Callable[[int | None], bytes | None]]:
        if not self.files.has_traces:
            yield lambda _: None
            return
        with self.files.traces.open() as file:

            def line_at(offset: int | None) -> bytes | None:
                if offset is None:
                    return None
                file.seek(offset)
                return file.readline()

            yield line_at

    def _offsets(self, scenario: StoredScenario) -> Sequence[int | None]:
        if self.part:
            return [row.trial.trace_offset for row in self._rows(scenario)]
        return self.files.trace_offsets(scenario)

    def _rows(self, scenario: StoredScenario) -> list[Row]:
        try:
            rows = self.files.rows(scenario)
        except WorkbenchError as error:
            self._note(f"Some scenarios were not searched: {explain(error)}")
            return []
        return rows[self.part] if self.part else rows

    def _note(self, note: str) -> None:
        """Only the first, since a damaged file may have a fault in every line."""
        if not self.notes:
            self.notes.append(note)
