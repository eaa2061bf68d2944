"""The range that a value can take, so that no confidence interval reaches outside it."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

Bounds = tuple[float, float]

ANY: Bounds = (-math.inf, math.inf)
UNIT: Bounds = (0.0, 1.0)
FROM_ZERO: Bounds = (0.0, math.inf)

_BY_WORD: dict[str, Bounds] = {
    **dict.fromkeys(("logprob", "logprobs"), (-math.inf, 0.0)),
    **dict.fromkeys(("prob", "probs", "probability", "share", "attention"), UNIT),
    **dict.fromkeys(("entropy", "kl", "count", "norm", "surprisal", "rank", "depth"), FROM_ZERO),
}


@lru_cache(maxsize=256)
def named_bounds(name: str) -> Bounds:
    """What a word in the name of an extra or a column promises. The values may still break that promise."""
    words = re.split(r"[\W_]+", name.lower().replace("log_prob", "logprob"))
    return next((_BY_WORD[word] for word in reversed(words) if word in _BY_WORD), ANY)


def absolute(bounds: Bounds) -> Bounds:
    low, high = bounds
    return max(low, -high, 0.0), max(-low, high)


def after(operation: Callable[..., Any], operands: list[Bounds]) -> Bounds:
    """The range of an arithmetic result, or a wider one."""
    (low, high), (right_low, right_high) = operands[0], operands[-1]
    if operation is np.mod:
        return min(right_low, 0.0), max(right_high, 0.0)
    if operation is np.power and low < 0:
        if right_low != right_high or right_low <= 0 or right_low % 2:
            return ANY
        operands = [absolute((low, high)), operands[1]]
    if operation is np.floor_divide:
        # A quotient that tends to zero from below is rounded down to -1.
        least, most = after(np.divide, operands)
        return float(np.floor(least)) - (least == 0 and min(low, right_low) < 0), float(np.floor(most))
    if operation is np.divide:
        if right_low < 0 < right_high:
            return ANY
        # The sign of a zero says from which side the divisor comes near it.
        operands = [operands[0], (right_low or 0.0, right_high or -0.0)]
    with np.errstate(all="ignore"):
        corners = np.array([operation(*corner) for corner in product(*operands)], np.float64)
    # An undefined corner, such as zero times infinity, lies between its neighbours.
    corners = corners[~np.isnan(corners)]
    return (float(corners.min()), float(corners.max())) if len(corners) else ANY
