"""Algebra on half-open ranges. A list of them is fused when it is sorted and none touch."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import chain
from operator import index, itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

Range = tuple[int, int]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]


def checked(ranges: Iterable[Iterable[int]], length: int) -> list[Range]:
    """Fuse a user's ranges over `length` tokens, refusing those that are reversed or do not fit."""
    try:
        pairs = [(index(start), index(end)) for start, end in ranges]
    except (TypeError, ValueError):
        raise ValueError("ranges must be pairs of integers, such as [(3, 7)]") from None
    for start, end in pairs:
        if start > end:
            raise ValueError(f"range ({start}, {end}) is reversed")
        if start < 0 or end > length:
            raise ValueError(f"range ({start}, {end}) is outside the {length} tokens")
    return fuse(pairs)


def position_within(position: int, length: int) -> int:
    """Index as a list does, counting a negative position from the end."""
    position = index(position)
    if not -length <= position < length:
        raise IndexError(f"position {position} is outside the {length} tokens")
    return position % length


def fuse(ranges: Iterable[Range]) -> list[Range]:
    """Sort, join what overlaps or touches, and drop what is empty."""
    fused: list[Range] = []
    reach = -1
    for pair in sorted(ranges, key=itemgetter(0)):
        start, end = pair
        if start >= end:
            continue
        if start > reach:
            fused.append(pair)
            reach = end
        elif end > reach:
            fused[-1] = (fused[-1][0], end)
            reach = end
    return fused


def merge_into(ranges: list[Range], added: list[Range]) -> None:
    """Add fused ranges to a fused list, touching only the part of it that they reach."""
    if added:
        first = bisect_left(ranges, added[0][0], key=itemgetter(1))
        last = bisect_right(ranges, added[-1][1], first, key=itemgetter(0))
        ranges[first:last] = fuse(ranges[first:last] + added)


def subtract(ranges: list[Range], removed: list[Range]) -> list[Range]:
    """What remains of fused `ranges` without fused `removed`."""
    kept: list[Range] = []
    cursor = 0
    for start, end in ranges:
        while cursor < len(removed) and removed[cursor][0] < end:
            cut_start, cut_end = removed[cursor]
            if cut_start > start:
                kept.append((start, cut_start))
            start = max(start, cut_end)
            if cut_end > end:
                break
            cursor += 1
        if start < end:
            kept.append((start, end))
    return kept


def intersect(left: list[Range], right: list[Range]) -> list[Range]:
    """Of fused ranges. Against a single range, the cost does not depend on what lies outside it."""
    if len(right) != 1:
        return subtract(left, subtract(left, right))
    [(start, end)] = right
    kept = left[bisect_right(left, start, key=itemgetter(1)) : bisect_left(left, end, key=itemgetter(0))]
    if not kept or start >= end:
        return []
    kept[0] = max(kept[0][0], start), kept[0][1]
    kept[-1] = kept[-1][0], min(kept[-1][1], end)
    return kept


def from_positions(positions: Iterable[int] | Ints) -> list[Range]:
    ordered = np.sort(
        np.asarray(positions if isinstance(positions, np.ndarray) else list(positions), np.int64)
    )
    return from_arrays(*fuse_arrays(ordered, ordered + 1))


def to_positions(ranges: Iterable[Range]) -> list[int]:
    return [position for start, end in ranges for position in range(start, end)]


def from_arrays(starts: Ints, ends: Ints) -> list[Range]:
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def to_arrays(ranges: list[Range]) -> tuple[Ints, Ints]:
    flat = np.fromiter(chain.from_iterable(ranges), np.int64, 2 * len(ranges))
    return flat[0::2], flat[1::2]


def fuse_arrays(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """`fuse` for ranges that are not empty and come sorted by start."""
    if not len(starts):
        return starts, ends
    reach = np.maximum.accumulate(ends)
    gaps = np.empty(len(starts) + 1, np.bool_)
    gaps[0] = gaps[-1] = True
    np.greater(starts[1:], reach[:-1], out=gaps[1:-1])
    return starts[gaps[:-1]], reach[gaps[1:]]


def spread(starts: Ints, ends: Ints) -> Ints:
    """Every position of every range, in order."""
    lengths = ends - starts
    return np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)


def to_mask(starts: Ints, ends: Ints, length: int) -> Mask:
    mask = np.zeros(length, np.bool_)
    mask[spread(starts, ends)] = True
    return mask


def offsets_of(lengths: Iterable[int]) -> Ints:
    """Where pieces of these lengths start when laid end to end, followed by their total."""
    return np.fromiter(chain((0,), lengths), np.int64).cumsum()
