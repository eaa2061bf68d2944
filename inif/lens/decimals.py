"""A probability in three bytes, with the five significant digits that its JSON has.

The bytes are a little-endian number n. It stands for 10000 + (n - 1) % 90000 times ten to the power of
(n - 1) // 90000 - 189. Zero is any probability below 1e-185, and the largest number is NaN.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.lens.lens import Floats

WIDTH = 3
_FIRST, _IN_A_DECADE = 10_000, 90_000
_LOWEST_POWER = -185
_NOT_A_NUMBER = (1 << 8 * WIDTH) - 1


def to_bytes(logprobs: Floats) -> NDArray[np.uint8]:
    decades = np.clip(logprobs.astype(np.float64) / np.log(10), _LOWEST_POWER - 1, 0)
    powers = np.floor(decades)
    numbers = (
        (powers - _LOWEST_POWER) * _IN_A_DECADE + np.round(10 ** (decades - powers) * _FIRST) - _FIRST + 1
    )
    words: NDArray[np.uint32] = np.nan_to_num(numbers, nan=_NOT_A_NUMBER).clip(0).astype("<u4")
    return words.view(np.uint8).reshape(-1, 4)[:, :WIDTH].ravel()


def to_logprobs(packed: NDArray[Any]) -> Floats:
    numbers = packed.reshape(-1, WIDTH) @ (1 << 8 * np.arange(WIDTH))
    powers, digits = np.divmod(numbers - 1, _IN_A_DECADE)
    logprobs = np.log1p(digits / _FIRST) + (powers + _LOWEST_POWER) * np.log(10)
    return np.select([numbers == 0, numbers == _NOT_A_NUMBER], [-np.inf, np.nan], logprobs)
