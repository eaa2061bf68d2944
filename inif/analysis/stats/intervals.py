"""95% confidence intervals for a mean over samples."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from inif.search.bounds import Bounds

_Z = NormalDist().inv_cdf(0.975)
# Student's t at 97.5%, where the series below is too rough.
_FEW_DEGREES = {1: 12.706205, 2: 4.302653, 3: 3.182446, 4: 2.776445}
# Means that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-12


def interval(means: NDArray[np.float64], bounds: Bounds, *, is_yes_or_no: bool) -> Bounds | None:
    """None where the samples say nothing about their spread: there is only one, or all numbers are equal."""
    if len(means) < 2:
        return None
    mean = float(means.mean())
    if is_yes_or_no and np.isin(means, (0, 1)).all():
        low, high = _wilson(mean, len(means))
    elif np.ptp(means) <= _ROUNDING * abs(mean):
        return None
    else:
        margin = _student_t(len(means) - 1) * float(means.std(ddof=1)) / math.sqrt(len(means))
        low, high = mean - margin, mean + margin
    return min(max(low, bounds[0]), mean), max(min(high, bounds[1]), mean)


def _wilson(share: float, count: int) -> Bounds:
    centre = (count * share + _Z**2 / 2) / (count + _Z**2)
    margin = _Z * math.sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
    return centre - margin, centre + margin


def _student_t(degrees: int) -> float:
    """Its 97.5% point, by the Cornish-Fisher series, which is within 0.02% from five degrees on."""
    z = _Z
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return _FEW_DEGREES.get(degrees) or sum(term / degrees**power for power, term in enumerate(terms))
