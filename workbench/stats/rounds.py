"""The rule for stopping after a round. docs/statistics.md has the formulas."""

from dataclasses import dataclass
from math import sqrt
from typing import Literal

from workbench.stats.calibrated import cluster_interval, verdict_factor
from workbench.stats.estimate import Clusters, Estimate, deltas_of
from workbench.stats.margin import bounds
from workbench.stats.trial_noise import trial_noises

Outlook = Literal["shown", "not-shown", "open"]
"""What the full run would very likely say. What is shown is a change or, with a margin, a pass."""

_THRESHOLD = 1.96
# Normal scores. A verdict is given if the full run is 99% sure to give it, and given up at 90%.
_SURE = 2.33
_FUTILE = 1.28


@dataclass(frozen=True, kw_only=True)
class RoundsRule:
    planned: int
    margin: float | None = None
    baseline_grows: bool = False
    """The baseline is a paired arm, whose noise the later rounds would reduce too."""
    candidates: int = 1
    """With several, a verdict must be strong enough to survive the correction for their number."""

    def outlook(self, clusters: Clusters, estimate: Estimate, done: int) -> Outlook:
        """After `done` whole rounds, whose calibrated interval is `estimate`."""
        interval = bounds(clusters, estimate) if self.margin else estimate
        if not interval.standard_error or interval.freedom is None:
            return "open"
        quantile = verdict_factor(interval.freedom, self.candidates)
        if self.margin:
            distance = interval.delta + self.margin
        else:
            distance = abs(interval.delta)
        score = _THRESHOLD * distance / (quantile * interval.standard_error)
        to_come = self._reducible(clusters, interval, done) * (1 - done / self.planned)
        unknown = min(1.0, to_come / interval.standard_error**2)
        line = _THRESHOLD * sqrt(1 - unknown)
        if score > line + _SURE * sqrt(unknown):
            return "shown"
        if score < line - _FUTILE * sqrt(unknown):
            return "not-shown"
        return "open"

    def _reducible(self, clusters: Clusters, interval: Estimate, done: int) -> float:
        """The part of the interval's variance that endless rounds would remove."""
        baseline_noise, candidate_noise = (noise or 0.0 for noise in trial_noises(clusters))
        if interval.scope == "suite":
            measured = baseline_noise + candidate_noise
        else:
            measured = cluster_interval(deltas_of(clusters)).standard_error ** 2
        if done == 1:  # One trial shows no noise of its own, so all that may be the candidate's is.
            noise = max(measured - baseline_noise, measured / 2)
        elif self.baseline_grows:
            noise = min(measured, baseline_noise + candidate_noise)
        else:
            noise = min(measured, candidate_noise)
        if self.margin and interval.scope == "similar":
            return noise  # No number of trials meets a rare break.
        return noise + max(0.0, interval.standard_error**2 - measured)
