"""The structure of JSON text, found without building its values."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints, Mask

# Bytes in one round, so that all its passes hit the cache.
_AT_ONCE = 1 << 18
_BACKSLASH, _QUOTE = b'\\"'
_OPENING, _CLOSING = b"{}"
_TO_BRACES = ord("{") - ord("[")


def brackets(text: bytes | memoryview) -> Iterator[tuple[Ints, Ints]]:
    """In parts: where each bracket outside a string is, and the level from 1 that it opens or closes."""
    everything = np.frombuffer(text, np.uint8)
    start = depth = quotes_before = 0
    while start < len(everything):
        end = start + _AT_ONCE
        while end < len(everything) and everything[end - 1] == _BACKSLASH:
            end += _AT_ONCE // 8
        part = everything[start:end]
        # Folded in this way, square brackets become braces, and a backslash lies between the two.
        folded = part | _TO_BRACES
        folded -= _OPENING
        places = (folded <= _CLOSING - _OPENING).nonzero()[0]
        is_quote = _is_quote(part, places[part[places] == _BACKSLASH])
        places = places[folded[places] != 1]
        counts = _counts_before(is_quote, np.append(places, len(part))) + quotes_before
        # A bracket is inside a string if an odd number of quotes come before it.
        places = places[counts[:-1] & 1 == 0]
        opens = folded[places] == 0
        depths = np.append(depth, np.where(opens, 1, -1)).cumsum()
        yield places + start, depths[1:] + ~opens
        start, depth, quotes_before = end, depths[-1], counts[-1]


def _is_quote(part: NDArray[np.uint8], slashes: Ints) -> Mask:
    """Padded to whole words of 64, with room for a place at the end."""
    is_quote = np.zeros(len(part) // 64 * 64 + 64, np.bool_)
    np.equal(part, _QUOTE, out=is_quote[: len(part)])
    if len(slashes):
        # In a run of backslashes, every other one escapes what follows it.
        firsts = np.maximum.accumulate(np.where(np.diff(slashes, prepend=-2) > 1, slashes, 0))
        is_quote[slashes[(slashes - firsts) & 1 == 0] + 1] = False
    return is_quote


def _counts_before(holds: Mask, places: Ints) -> Ints:
    words = np.packbits(holds, bitorder="little").view("<u8")
    in_word = np.bitwise_count(words).astype(np.intp)
    own = places >> 6
    from_place = np.bitwise_count(words[own] >> (places & 63).astype(np.uint64))
    counts: Ints = in_word.cumsum()[own] - from_place
    return counts
