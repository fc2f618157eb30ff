"""How a live run is coming along: the time left, and how its interval has narrowed."""

import time
from dataclasses import dataclass, field

from workbench.tasks.run_report import RunReport

_WINDOW_SECONDS = 60


@dataclass
class Pace:
    half_widths: list[float] = field(default_factory=list)
    _samples: list[tuple[float, int]] = field(default_factory=list)
    _left: int = 0

    def record(self, report: RunReport) -> None:
        now, landed = time.monotonic(), report.counts.landed
        recent = [sample for sample in self._samples if now - sample[0] < _WINDOW_SECONDS]
        self._samples = [*(recent or self._samples[-1:]), (now, landed)]
        self._left = report.run.planned - landed
        estimate = report.comparison.estimate if report.comparison else None
        if estimate and estimate.mde and (report.is_live or self.half_widths):
            self.half_widths.append((estimate.high - estimate.low) / 2)

    @property
    def seconds_left(self) -> float | None:
        if not self._samples:
            return None
        (first_time, first_landed), (last_time, last_landed) = self._samples[0], self._samples[-1]
        return (
            self._left * (last_time - first_time) / (last_landed - first_landed)
            if last_landed > first_landed
            else None
        )
