"""The suite that a person chose for a run that has none.

It is kept apart from the manifest, whose suite decides the run's pin and what it can be compared with.
"""

from dataclasses import dataclass
from pathlib import Path

from workbench.files.records import read_record, write_record
from workbench.records.run import Run
from workbench.store import layout


@dataclass(frozen=True)
class _Home:
    suite: str


_OF_FILES: dict[Path | tuple[Path, int] | None, str] = {}
"""Opening a file writes nothing, so the choice for one lasts as long as the process."""


def chosen_suite(run: Run) -> str | None:
    if run.folder is None:
        return _OF_FILES.get(run.origin)
    return suite_chosen_for(run.folder)


def suite_chosen_for(folder: Path) -> str | None:
    path = folder / layout.HOME
    if not path.exists():
        return None
    return read_record(path, _Home).suite


def choose_suite(run: Run, suite: str) -> None:
    if run.folder:
        write_record(run.folder / layout.HOME, _Home(suite))
    elif run.origin:
        _OF_FILES[run.origin] = suite
