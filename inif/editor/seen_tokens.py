"""Finds the tokens that a user pointed at, even if a cell has since inserted or removed others."""

import numpy as np

from inif.base.ranges import Range
from inif.tokens.table import Codes

_REMEMBERED = 16


class SeenTokens:
    """The token lists that a page was recently sent, by their stamps."""

    def __init__(self) -> None:
        self._codes: dict[int, Codes] = {}

    def remember(self, stamp: int, codes: Codes) -> None:
        self._codes.pop(stamp, None)
        self._codes[stamp] = codes
        if len(self._codes) > _REMEMBERED:
            del self._codes[next(iter(self._codes))]

    def get(self, stamp: int) -> Codes | None:
        return self._codes.get(stamp)


def followed(ranges: list[Range], old: Codes, new: Codes) -> list[Range | None]:
    """Where each range of `old` is in `new`, or None if its own tokens were changed."""
    if old is new:
        return list(ranges)
    shorter = min(len(old), len(new))
    head = int(np.append(old[:shorter] != new[:shorter], True).argmax())
    tail = int(np.append(old[::-1][: shorter - head] != new[::-1][: shorter - head], True).argmax())
    shift = len(new) - len(old)
    return [
        (start, end) if end <= head else (start + shift, end + shift) if start >= len(old) - tail else None
        for start, end in ranges
    ]
