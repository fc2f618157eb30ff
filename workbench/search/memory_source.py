"""Searching a run that is open and has no index: a file, or a stored run under an earlier grading."""

from collections.abc import Iterator

from workbench.records.run import Run
from workbench.search.document import Document, Row, document_of, rows_of
from workbench.search.match import Match
from workbench.search.source import Tally, no_traces_note
from workbench.store.marks import Marks
from workbench.triage.natural_order import natural_key


class MemorySource:
    def __init__(self, run_id: str, run: Run, marks: Marks) -> None:
        self.id = run_id
        self.name = run.name
        self.created = run.manifest.created
        self._run = run
        self._marks = marks
        self._searched_marks: object = None
        self._documents: dict[tuple[str, int], Document] = {}

    def has_changed(self) -> bool:
        return self._marks_now() != self._searched_marks

    def refresh(self) -> None:
        marks = self._marks_now()
        if marks != self._searched_marks:
            self._documents = {}
            self._searched_marks = marks

    def search(self, tally: Tally) -> Iterator[Match]:
        has_traces = not self._run.traces.is_missing
        if not has_traces:
            tally.note(no_traces_note(self.id))
        for result in sorted(self._run.results.values(), key=lambda result: natural_key(result.scenario.id)):
            rows = rows_of(result.scenario, result.trials, result.grades, self._marks)
            yield from tally.scan(self.id, (self._document(row, has_traces) for row in rows))

    def finish_index(self, tally: Tally) -> None:
        """It has none."""

    def _document(self, row: Row, has_traces: bool) -> Document:
        key = (row.scenario.id, row.trial.trial)
        if key in self._documents:
            return self._documents[key]
        trace = None
        if has_traces and row.trial.has_trace:
            trace = self._run.trace_of(row.trial)
        document = document_of(row, trace)
        # A file's text is in memory anyway. A stored run's may be too large for that.
        if self._run.folder is None:
            self._documents[key] = document
        return document

    def _marks_now(self) -> object:
        return self._marks.by_scenario, self._marks.trace_marks
