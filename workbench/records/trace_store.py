"""Where a run's traces are kept: in its folder, or in memory for a file that was not imported."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from workbench.errors import WorkbenchError
from workbench.records.trace import Trace
from workbench.records.trial import Trial


class TraceStore(Protocol):
    """A trial's `trace_offset` says where in the store its trace is."""

    @property
    def is_missing(self) -> bool:
        """Git ignores traces, so a run that came through git has none."""

    def read(self, trials: Iterable[Trial]) -> Iterator[Trace]:
        """One trace for each trial, in their order. Raises WorkbenchError at one that cannot be read."""


class TracesInMemory:
    """The `TraceStore` of a run that is not stored. An offset is a place in a list."""

    is_missing = False

    def __init__(self) -> None:
        self._traces: list[Trace] = []

    def add(self, trace: Trace) -> int:
        """Returns its offset."""
        self._traces.append(trace)
        return len(self._traces) - 1

    def read(self, trials: Iterable[Trial]) -> Iterator[Trace]:
        for trial in trials:
            if trial.trace_offset is None:
                raise WorkbenchError("This file holds scores only, and no trace.")
            yield self._traces[trial.trace_offset]
