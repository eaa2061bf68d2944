"""The diff of two lists of tokens, or of any integers, which keeps as many of them as can keep their order.

rapidfuzz's longest common subsequence takes a bit of memory for each pair of items, so long lists get its
fewest edits instead, which needs little memory. That in turn takes time for each item and edit, so long
lists that differ nearly everywhere are first cut where they agree. Only then can the diff be above minimal.
"""

from array import array
from collections.abc import Iterator
from typing import cast

import numpy as np

from inif.base.ranges import Ints
from inif.tokens.windows import window_hashes

Run = tuple[int, int, int]
"""Where equal items start in the old list and in the new one, and how many there are."""

Gap = tuple[int, int, int, int]
"""A start and an end in the old list, and those of what takes its place in the new one."""

_MAX_PAIRS = 500_000_000
_MAX_ITEMS_TIMES_EDITS = 20_000_000_000
_ANCHOR_WIDTH = 8


def equal_runs(old: Ints, new: Ints) -> list[Run]:
    """What the lists have in common, in ascending order."""
    return runs_of(partners(old, new))


def partners(old: Ints, new: Ints) -> Ints:
    """For each item of `new`, the position of the same item in `old`, or -1. Positions ascend."""
    found = np.full(len(new), -1)
    _match(old, new, found, 0, is_whole=True)
    # Repeats can allow several minimal diffs. Items that were replaced in place should not seem to shift.
    if len(old) == len(new) and np.count_nonzero(in_place := old == new) >= np.count_nonzero(found >= 0):
        return np.where(in_place, np.arange(len(new)), -1)
    return found


def runs_of(found: Ints) -> list[Run]:
    """Ascending `partners` as runs."""
    new = (found >= 0).nonzero()[0]
    old = found[new]
    firsts = ((np.diff(new, prepend=-2) != 1) | (np.diff(old, prepend=-2) != 1)).nonzero()[0]
    sizes = np.diff(firsts, append=len(new))
    return list(zip(old[firsts].tolist(), new[firsts].tolist(), sizes.tolist(), strict=True))


def gaps(runs: list[Run], old_length: int, new_length: int) -> Iterator[Gap]:
    """What lies around the runs."""
    old_at = new_at = 0
    for old_start, new_start, size in [*runs, (old_length, new_length, 0)]:
        if old_start > old_at or new_start > new_at:
            yield old_at, old_start, new_at, new_start
        old_at, new_at = old_start + size, new_start + size


def _match(old: Ints, new: Ints, found: Ints, offset: int, *, is_whole: bool = False) -> None:
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    found[:head] = np.arange(offset, offset + head)
    found[new_end:] = np.arange(offset + old_end, offset + len(old))
    if head in (old_end, new_end):
        return
    old, new, found, offset = old[head:old_end], new[head:new_end], found[head:new_end], offset + head
    if len(old) * len(new) <= _MAX_PAIRS:
        _ask_rapidfuzz(old, new, found, offset, edits=None)
    elif not is_whole or not _match_long(old, new, found, offset):
        old_cut, new_cut = _anchor(old, new)
        _match(old[:old_cut], new[:new_cut], found[:new_cut], offset)
        _match(old[old_cut:], new[new_cut:], found[new_cut:], offset + old_cut)


def _shared(old: Ints, new: Ints) -> int:
    size = min(len(old), len(new))
    differs = old[:size] != new[:size]
    return int(differs.argmax()) if differs.any() else size


def _match_long(old: Ints, new: Ints, found: Ints, offset: int) -> bool:
    """Find the minimal diff of long lists, unless that would take too long."""
    from rapidfuzz.distance import Levenshtein

    old_places, new_places = np.isin(old, new).nonzero()[0], np.isin(new, old).nonzero()[0]
    if len(old_places) < len(old) or len(new_places) < len(new):
        # An item that the other list lacks can have no partner.
        among = np.full(len(new_places), -1)
        _match(old[old_places], new[new_places], among, 0, is_whole=True)
        found[new_places[among >= 0]] = old_places[among[among >= 0]] + offset
    elif (places := _places_in(old, new)) is not None:
        found[:] = places + offset
    elif (places := _places_in(new, old)) is not None:
        found[places] = np.arange(offset, offset + len(old))
    else:
        limit = _MAX_ITEMS_TIMES_EDITS // max(len(old), len(new))
        edits = Levenshtein.distance(_array(old), _array(new), score_cutoff=limit, score_hint=64)
        if edits > limit:
            return False
        _ask_rapidfuzz(old, new, found, offset, edits=edits)
    return True


def _places_in(whole: Ints, part: Ints) -> Ints | None:
    """Where the items of `part` are, if it is `whole` with some left out."""
    if len(part) > len(whole):
        return None
    items, at = _array(whole), -1
    try:
        return np.fromiter((at := items.index(item, at + 1) for item in _array(part)), np.int64)
    except ValueError:
        return None


def _ask_rapidfuzz(old: Ints, new: Ints, found: Ints, offset: int, *, edits: int | None) -> None:
    from rapidfuzz.distance import LCSseq, Levenshtein

    sides = _array(old), _array(new)
    steps = LCSseq.editops(*sides) if edits is None else Levenshtein.editops(*sides, score_hint=edits)
    old_kept, new_kept = np.ones(len(old), np.bool_), np.ones(len(new), np.bool_)
    for kind, old_at, new_at in cast("list[tuple[str, int, int]]", steps.as_list()):
        if kind != "insert":
            old_kept[old_at] = False
        if kind != "delete":
            new_kept[new_at] = False
    found[new_kept] = old_kept.nonzero()[0] + offset


def _array(items: Ints) -> "array[int]":
    return array("I", items.astype(np.uintc).tobytes())


def _anchor(old: Ints, new: Ints) -> tuple[int, int]:
    """Where to cut both lists: at a few items that each has once, near the middle of all such."""
    sides = []
    for side in (old, new):
        hashes, places, counts = np.unique(
            window_hashes(side, _ANCHOR_WIDTH), return_index=True, return_counts=True
        )
        sides.append((hashes[counts == 1], places[counts == 1]))
    _, *chosen = np.intersect1d(sides[0][0], sides[1][0], assume_unique=True, return_indices=True)
    old_at, new_at = (places[indices] for (_, places), indices in zip(sides, chosen, strict=True))
    if len(old_at):
        # One that has a different rank in each list was moved, or is there by chance.
        old_rank, new_rank = old_at.argsort().argsort(), new_at.argsort().argsort()
        best = (2 * abs(old_rank - new_rank) + abs(old_rank - len(old_at) // 2)).argmin()
        if old_at[best] or new_at[best]:
            return int(old_at[best]), int(new_at[best])
    return len(old) // 2, len(new) // 2
