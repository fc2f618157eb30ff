"""What RUN may be: a run's id, its name, its folder, or a file that can be imported."""

from pathlib import Path
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.exchange.imported import ImportOptions
from workbench.records.run import Run
from workbench.store import layout
from workbench.store.catalog import find_run, no_such_run
from workbench.store.reader import RunReader

if TYPE_CHECKING:
    from workbench.workspace.root import Workspace


class OpenRun:
    """A run that can be brought up to date."""

    def __init__(self, origin: Run | RunReader) -> None:
        self._reader = origin if isinstance(origin, RunReader) else None
        self.run = origin.run if isinstance(origin, RunReader) else origin
        self._gradings = layout.grading_ids(self.run.folder) if self.run.folder else []

    def poll(self) -> bool:
        if self._reader is None or self.run.folder is None:
            return False
        if (gradings := layout.grading_ids(self.run.folder)) != self._gradings:
            self._reader, self._gradings = RunReader(self.run.folder), gradings
            self.run = self._reader.run
            return True
        return self._reader.poll()


def open_runs(workspace: "Workspace | None", reference: str, options: ImportOptions) -> list[OpenRun]:
    """Several only for a file that holds several runs; FILE#2 picks one of those."""
    path = Path(reference)
    if workspace and (folder := find_run(workspace.runs, reference)):
        return [OpenRun(RunReader(folder))]
    if (path / layout.MANIFEST).is_file():
        return [OpenRun(RunReader(path.resolve()))]
    file, _, number = reference.rpartition("#")
    picks = not path.is_file() and number.isdecimal() and Path(file).is_file()
    if not (path.is_file() or picks):
        if workspace:
            raise no_such_run(workspace.runs, reference)
        raise WorkbenchError(
            f"'{reference}' is no file, and there is no workspace here to hold a run of that name."
        )
    from workbench.exchange.detect import read_runs

    if picks:
        path = Path(file)
    runs = read_runs(path, options)
    for position, run in enumerate(runs):
        run.file = (path.resolve(), position)
    if picks and not 1 <= int(number) <= len(runs):
        raise WorkbenchError(f"{file} has no run number {number}. Choose from 1 to {len(runs)}.")
    return [OpenRun(run) for run in ([runs[int(number) - 1]] if picks else runs)]


def open_run(workspace: "Workspace | None", reference: str, options: ImportOptions | None = None) -> OpenRun:
    sources = open_runs(workspace, reference, options or ImportOptions())
    if len(sources) > 1:
        raise WorkbenchError(f"{reference} holds several runs. Name one: {choices(reference, sources)}.")
    return sources[0]


def choices(reference: str, sources: list[OpenRun]) -> str:
    labels = (source.run.name.rpartition("#")[2] for source in sources)
    return ", ".join(f"{Path(reference).name}#{number} ({label})" for number, label in enumerate(labels, 1))
