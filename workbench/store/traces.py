"""A stored run's traces.jsonl. It is opened only when a trace is asked for."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from workbench.errors import WorkbenchError
from workbench.files.records import parse_record
from workbench.records.trace import Trace
from workbench.records.trial import Trial
from workbench.store import layout


class StoredTraces:
    """The `TraceStore` of a stored run. A trial's `trace_offset` is the byte at which its line begins."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / layout.TRACES

    @property
    def is_missing(self) -> bool:
        return not self._path.exists()

    def read(self, trials: Iterable[Trial]) -> Iterator[Trace]:
        with ExitStack() as stack:
            file = None
            for trial in trials:
                if trial.trace_offset is None:
                    raise WorkbenchError(
                        f"No trace was recorded for this trial ({trial.scenario}, trial {trial.trial} of "
                        f"{self._path.parent.name}). To read or regrade traces, import a file that has them."
                    )
                if file is None:
                    file = stack.enter_context(self.open())
                file.seek(trial.trace_offset)
                yield self.parse(file.readline(), trial)

    def open(self) -> BinaryIO:
        if self.is_missing:
            raise WorkbenchError(
                f"{self._path} is missing: git ignores traces, or they were deleted. Scores and reasons "
                "still compare; to read or regrade the traces, restore the file or run the suite again."
            )
        return self._path.open("rb")

    def parse(self, line: bytes, trial: Trial) -> Trace:
        trace = parse_record(line, Trace, f"{self._path}, byte {trial.trace_offset}")
        if trace.scenario != trial.scenario or trace.trial != trial.trial:
            raise WorkbenchError(
                f"{self._path} no longer holds this trial's trace. Restore the file from a backup."
            )
        return trace
