"""Triage marks and notes, kept with their run."""

from pathlib import Path

from workbench.files.record_logs import append_shared, read_shared
from workbench.records.label import Cause, Mark
from workbench.records.manifest import now
from workbench.records.run import Run
from workbench.store import layout


class Marks:
    """A run's latest mark on each scenario. A run that is not stored keeps them only in this object."""

    def __init__(self, run: Run) -> None:
        self._path: Path | None = None
        self.by_scenario: dict[str, Mark] = {}
        if run.folder:
            self._path = run.folder / layout.MARKS
            self.by_scenario = {mark.scenario: mark for mark in read_shared(self._path, Mark)}

    @property
    def are_saved(self) -> bool:
        return self._path is not None

    def cause(self, scenario: str) -> Cause | None:
        mark = self.by_scenario.get(scenario)
        return mark.cause if mark else None

    def note(self, scenario: str) -> str:
        mark = self.by_scenario.get(scenario)
        return mark.note if mark else ""

    def set(self, scenario: str, cause: Cause | None, note: str) -> None:
        mark = Mark(at=now(), scenario=scenario, cause=cause, note=note)
        if self._path:
            append_shared(self._path, mark)
        self.by_scenario[scenario] = mark
