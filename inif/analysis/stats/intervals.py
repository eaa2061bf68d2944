"""95% confidence intervals for a mean over samples."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from inif.analysis.stats.student import critical_value
from inif.search.bounds import Bounds

_Z = NormalDist().inv_cdf(0.975)
# Means that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-12


def interval(means: NDArray[np.float64], bounds: Bounds, *, is_yes_or_no: bool) -> Bounds | None:
    """None where the samples say nothing about their spread: there is only one, or all numbers are equal."""
    if len(means) < 2:
        return None
    mean = float(means.mean())
    if is_yes_or_no and np.isin(means, (0, 1)).all():
        low, high = wilson(mean, len(means))
    elif is_constant(means):
        return None
    else:
        margin = critical_value(len(means) - 1) * float(means.std(ddof=1)) / math.sqrt(len(means))
        low, high = mean - margin, mean + margin
    return min(max(low, bounds[0]), mean), max(min(high, bounds[1]), mean)


def is_constant(values: NDArray[np.float64], size: float = 0) -> bool:
    """Whether they differ only by rounding. `size` is that of the numbers that they were computed from."""
    return bool(np.ptp(values) <= _ROUNDING * max(size, abs(values.mean())))


def wilson(share: float, count: int) -> Bounds:
    centre = (count * share + _Z**2 / 2) / (count + _Z**2)
    margin = _Z * math.sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
    return centre - margin, centre + margin
