"""Triage marks, kept with their run: a cause and a note for a scenario, and failure modes for its traces."""

from pathlib import Path

from workbench.files.record_logs import append_shared, read_shared
from workbench.records.label import Cause, Mark, TraceMark
from workbench.records.manifest import now
from workbench.store import layout


class Marks:
    """A run's latest marks. A run that is not stored has no folder, and keeps them only in this object.

    Its tables are replaced and never changed, so another thread may read them.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._sizes = (0, 0)
        self.by_scenario: dict[str, Mark] = {}
        self._on_traces: dict[str, list[TraceMark]] = {}
        self.has_unsaved = False
        """Something was marked that no file holds."""
        self.poll()

    def poll(self) -> bool:
        """Take in what another process has marked. Returns whether there was any."""
        if self._folder is None:
            return False
        sizes = (_size_of(self._folder / layout.MARKS), _size_of(self._folder / layout.MODES))
        if sizes == self._sizes:
            return False
        self.by_scenario = {mark.scenario: mark for mark in read_shared(self._folder / layout.MARKS, Mark)}
        self._on_traces = _standing(read_shared(self._folder / layout.MODES, TraceMark))
        self._sizes = sizes
        return True

    def cause(self, scenario: str) -> Cause | None:
        mark = self.by_scenario.get(scenario)
        return mark.cause if mark else None

    def note(self, scenario: str) -> str:
        mark = self.by_scenario.get(scenario)
        return mark.note if mark else ""

    def set(self, scenario: str, cause: Cause | None, note: str) -> None:
        mark = Mark(at=now(), scenario=scenario, cause=cause, note=note)
        self._save(layout.MARKS, [mark])
        self.by_scenario = self.by_scenario | {scenario: mark}

    @property
    def trace_marks(self) -> list[TraceMark]:
        return [mark for marks in self._on_traces.values() for mark in marks]

    def on_scenario(self, scenario: str) -> list[TraceMark]:
        """Those on any of its traces."""
        return self._on_traces.get(scenario, [])

    def on_trace(self, scenario: str, trial: int) -> list[TraceMark]:
        return [mark for mark in self.on_scenario(scenario) if mark.trial == trial]

    def add(self, *marks: TraceMark) -> None:
        """All or none. Each replaces, or takes off, the earlier one of its trace and mode."""
        self._save(layout.MODES, list(marks))
        self._on_traces = _standing([*self.trace_marks, *marks])

    def _save(self, name: str, records: list[Mark] | list[TraceMark]) -> None:
        if self._folder is None:
            self.has_unsaved = True
        else:
            append_shared(self._folder / name, *records)


def _standing(marks: list[TraceMark]) -> dict[str, list[TraceMark]]:
    """By scenario, the last word on each trace and mode."""
    latest = {(mark.scenario, mark.trial, mark.mode): mark for mark in marks}
    by_scenario: dict[str, list[TraceMark]] = {}
    for mark in latest.values():
        if not mark.is_taken_off:
            by_scenario.setdefault(mark.scenario, []).append(mark)
    return by_scenario


def _size_of(path: Path) -> int:
    if path.exists():
        return path.stat().st_size
    return 0
