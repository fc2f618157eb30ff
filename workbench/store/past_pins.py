"""When each run became a pin. It is kept in the run's own folder, so that branches never conflict on it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.records import read_record, write_record
from workbench.store import layout


@dataclass(frozen=True)
class _Pinned:
    suite: str
    times: list[str]


def pin_times(runs: Path, suite: str) -> dict[str, list[str]]:
    """By run id, for each run that has been a pin of the suite."""
    found = {}
    for path in runs.glob(f"[!.]*/{layout.PINNED}"):
        pinned = _read(path)
        if pinned and pinned.suite == suite:
            found[path.parent.name] = pinned.times
    return found


def record_pinned(folder: Path, suite: str, time: str) -> None:
    earlier = _read(folder / layout.PINNED)
    times = earlier.times if earlier else []
    write_record(folder / layout.PINNED, _Pinned(suite, [*times, time]))


def record_unless_known(folder: Path, suite: str) -> None:
    """For a pin that the first release made, which dates from about when its run did."""
    if not (folder / layout.PINNED).exists():
        with suppress(WorkbenchError, OSError):  # Its folder may be gone, which is why it is being replaced.
            record_pinned(folder, suite, layout.read_manifest(folder).created)


def forget_pinned(folder: Path, suite: str) -> None:
    """The empty record stays, to say that this run is no past pin."""
    write_record(folder / layout.PINNED, _Pinned(suite, []))


def _read(path: Path) -> _Pinned | None:
    """A damaged record must stop no verdict."""
    with suppress(WorkbenchError, OSError):
        return read_record(path, _Pinned)
    return None
