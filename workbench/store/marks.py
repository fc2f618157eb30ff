"""Triage marks and notes, kept with their run."""

from workbench.files.records import append_shared, read_shared
from workbench.records.label import Cause, Mark
from workbench.records.manifest import now
from workbench.records.run import Run
from workbench.store import layout


class Marks:
    """Those on a file that was opened without being imported last only as long as this object."""

    def __init__(self, run: Run) -> None:
        self._path = run.folder / layout.MARKS if run.folder else None
        stored = read_shared(self._path, Mark) if self._path else []
        self.by_scenario = {mark.scenario: mark for mark in stored}

    @property
    def are_saved(self) -> bool:
        return self._path is not None

    def cause(self, scenario: str) -> Cause | None:
        return self.by_scenario[scenario].cause if scenario in self.by_scenario else None

    def note(self, scenario: str) -> str:
        return self.by_scenario[scenario].note if scenario in self.by_scenario else ""

    def set(self, scenario: str, cause: Cause | None, note: str) -> None:
        mark = Mark(now(), scenario, cause, note)
        if self._path:
            append_shared(self._path, mark)
        self.by_scenario[scenario] = mark
