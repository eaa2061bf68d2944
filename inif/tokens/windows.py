"""Hashes of every few tokens in a row, for finding the runs that lists have in common."""

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def window_hashes(codes: Ints, width: int) -> NDArray[np.uint64]:
    """A hash of each window, built by doubling so that a wide one costs little more."""
    hashes, covered = codes.astype(np.uint64) * _MULTIPLIER, 1
    while covered < width:
        step = min(covered, width - covered)
        hashes = (hashes[:-step] ^ (hashes[:-step] >> np.uint64(29))) * _MULTIPLIER + hashes[step:]
        covered += step
    return hashes
