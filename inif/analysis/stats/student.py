"""Student's t distribution, for any positive degrees of freedom, without scipy."""

import math
from functools import lru_cache

_PRECISION = 1e-15
_MAX_TERMS = 10_000
_TINY = 1e-300


def two_sided_p(t: float, degrees: float) -> float:
    """The chance of a value at least this far from zero."""
    if not t:
        return 1.0
    return _incomplete_beta(degrees / 2, 0.5, degrees / (degrees + t * t), t * t / (degrees + t * t))


@lru_cache(1024)
def critical_value(degrees: float) -> float:
    """The distance from zero that 95% of values stay within, for one degree or more."""
    low, high = 1.9, 13.0
    while high - low > 1e-11:
        middle = (low + high) / 2
        low, high = (middle, high) if two_sided_p(middle, degrees) > 0.05 else (low, middle)
    return low


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """The regularised function, by its continued fraction. `rest` is 1 - x without the rounding."""
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(b, a, rest, x)
    if not x:
        return 0.0
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for number in range(1, _MAX_TERMS):
        m = number // 2
        term = x * (-(a + m) * (a + b + m) if number % 2 else m * (b - m)) / (a + number - 1) / (a + number)
        lower = 1 / (1 + term * lower or _TINY)
        upper = 1 + term / upper or _TINY
        fraction *= upper * lower
        if abs(upper * lower - 1) < _PRECISION:
            break
    return math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / a / fraction
