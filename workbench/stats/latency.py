"""A provider's speed: a fixed overhead for each call, and a rate of generation."""

from dataclasses import dataclass

import numpy as np

from workbench.stats.arrays import Floats

_FIT_POINTS = 400
_LEAST_STREAMED_SHARE = 0.1


@dataclass(frozen=True)
class ProviderSpeed:
    overhead: float
    tokens_per_second: float

    def seconds(self, calls: float, tokens: float) -> float:
        return calls * self.overhead + tokens / self.tokens_per_second


def by_first_token(tokens: Floats, seconds: Floats, first_token: Floats) -> ProviderSpeed | None:
    """None when the times are missing, or when replies arrive in one piece and so say nothing of the rate."""
    generating = float((seconds - first_token).sum())
    if not generating > _LEAST_STREAMED_SHARE * seconds.sum():
        return None
    return ProviderSpeed(float(np.median(first_token)), float(tokens.sum()) / generating)


def by_fit(tokens: Floats, seconds: Floats) -> ProviderSpeed | None:
    """Theil-Sen: the median slope of duration on tokens. None unless tokens clearly explain duration."""
    step = -(-len(tokens) // _FIT_POINTS)
    x, y = tokens[::step], seconds[::step]
    run, rise = x[:, None] - x, y[:, None] - y
    slopes = rise[run > 0] / run[run > 0]
    if len(slopes) < 10 or np.percentile(slopes, 25) <= 0:
        return None
    slope = float(np.median(slopes))
    return ProviderSpeed(max(0.0, float(np.median(seconds - slope * tokens))), 1 / slope)


def by_totals(tokens: Floats, seconds: Floats) -> ProviderSpeed:
    return ProviderSpeed(0.0, float(tokens.sum() / seconds.sum()))
