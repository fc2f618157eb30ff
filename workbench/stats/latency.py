"""A provider's speed: a fixed overhead for each call, and a rate of generation."""

from dataclasses import dataclass
from math import ceil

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
    # Written with `not`, since a missing time is NaN and fails every comparison.
    if not generating > _LEAST_STREAMED_SHARE * seconds.sum():
        return None
    return ProviderSpeed(
        overhead=float(np.median(first_token)), tokens_per_second=float(tokens.sum()) / generating
    )


def by_fit(tokens: Floats, seconds: Floats) -> ProviderSpeed | None:
    """Theil-Sen: the median slope of duration on tokens. None unless tokens clearly explain duration."""
    step = ceil(len(tokens) / _FIT_POINTS)
    sampled_tokens = tokens[::step]
    sampled_seconds = seconds[::step]
    # The differences between every two calls.
    more_tokens = sampled_tokens[:, None] - sampled_tokens
    more_seconds = sampled_seconds[:, None] - sampled_seconds
    slopes = more_seconds[more_tokens > 0] / more_tokens[more_tokens > 0]
    if len(slopes) < 10 or np.percentile(slopes, 25) <= 0:
        return None
    slope = float(np.median(slopes))
    overhead = float(np.median(seconds - slope * tokens))
    return ProviderSpeed(overhead=max(0.0, overhead), tokens_per_second=1 / slope)


def by_totals(tokens: Floats, seconds: Floats) -> ProviderSpeed:
    return ProviderSpeed(overhead=0.0, tokens_per_second=float(tokens.sum() / seconds.sum()))
