"""How a live run is coming along: the time left, and how its interval has narrowed."""

import time
from dataclasses import dataclass, field

from workbench.tasks.run_report import RunReport

_WINDOW_SECONDS = 60


@dataclass(frozen=True)
class _Sample:
    time: float
    landed: int


@dataclass
class Pace:
    """Is shown each new report on a run, and remembers the last minute of them."""

    half_widths: list[float] = field(default_factory=list)
    _samples: list[_Sample] = field(default_factory=list)
    _trials_left: int = 0

    def record(self, report: RunReport) -> None:
        latest = _Sample(time.monotonic(), report.counts.landed)
        recent = [sample for sample in self._samples if latest.time - sample.time < _WINDOW_SECONDS]
        if not recent:
            recent = self._samples[-1:]  # A rate needs two samples, however slow the run.
        self._samples = [*recent, latest]
        self._trials_left = report.run.planned - latest.landed
        estimate = report.estimate
        if estimate and estimate.mde and (report.is_live or self.half_widths):
            self.half_widths.append((estimate.high - estimate.low) / 2)

    @property
    def seconds_left(self) -> float | None:
        if not self._samples:
            return None
        first = self._samples[0]
        last = self._samples[-1]
        if last.landed <= first.landed:
            return None
        return self._trials_left * (last.time - first.time) / (last.landed - first.landed)
