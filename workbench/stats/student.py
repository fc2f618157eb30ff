"""The t and chi-square distributions, written out because SciPy is slow to import and large to install."""

from functools import lru_cache
from math import exp, lgamma, log, sqrt
from statistics import NormalDist

_TINY = 1e-300


def t_cdf(value: float, freedom: float) -> float:
    total = freedom + value * value
    tail = 0.5 * _incomplete_beta(freedom / 2, 0.5, freedom / total, value * value / total)
    if value > 0:
        return 1 - tail
    return tail


@lru_cache(maxsize=4096)
def t_quantile(probability: float, freedom: float) -> float:
    """For probabilities from one half upward."""
    low = 0.0
    high = 4.0
    while t_cdf(high, freedom) < probability:
        low = high
        high *= 4
    while high - low > 1e-11 * max(high, 1):
        middle = (low + high) / 2
        if t_cdf(middle, freedom) < probability:
            low = middle
        else:
            high = middle
    return (low + high) / 2


def chi_square_quantile(probability: float, freedom: float) -> float:
    """By Wilson and Hilferty's approximation, which is good to 1% in the upper tail."""
    spread = 2 / (9 * freedom)
    return float(freedom * (1 - spread + NormalDist().inv_cdf(probability) * sqrt(spread)) ** 3)


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """The chance that a beta variable of the shapes a and b is below x, by Lentz's continued fraction.

    `rest` is 1 - x without its rounding. _TINY stands in for a divisor of zero.
    """
    if x <= 0:
        return 0.0
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(b, a, rest, x)
    upper = 1.0
    lower = 1 / (1 - (a + b) * x / (a + 1) or _TINY)
    fraction = lower
    for step in range(1, 10_000):
        even = step * (b - step) * x / ((a + 2 * step - 1) * (a + 2 * step))
        odd = -(a + step) * (a + b + step) * x / ((a + 2 * step) * (a + 2 * step + 1))
        for term in (even, odd):
            lower = 1 / (1 + term * lower or _TINY)
            upper = 1 + term / upper or _TINY
            fraction *= lower * upper
        if abs(lower * upper - 1) < 1e-15:
            break
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log(rest)) * fraction / a
