"""Finds the tokens that a user pointed at, even if a cell has since inserted or removed others."""

from bisect import bisect_right
from operator import itemgetter

from inif.base.ranges import Range
from inif.tokens.diff import equal_runs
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
    runs = equal_runs(old, new)
    # Any two texts have some words in common, which does not make them the same tokens.
    if 2 * sum(size for _, _, size in runs) < min(len(old), len(new)):
        runs = []

    def moved(start: int, end: int) -> Range | None:
        if not (number := bisect_right(runs, start, key=itemgetter(0))):
            return None
        old_start, new_start, size = runs[number - 1]
        shift = new_start - old_start
        return (start + shift, end + shift) if end <= old_start + size else None

    return [moved(*pair) for pair in ranges]
