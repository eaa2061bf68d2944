"""Two samples side by side: rows that keep like text level, and the tokens that differ."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest

import numpy as np

from inif.base.ranges import Range
from inif.tokens.table import TABLE, Codes
from inif.view.wire import Payload

# Matching takes quadratic time at worst, so past this product of sizes only the ends are matched.
_MAX_WORK = 4_000_000

Run = tuple[int, int, int]
"""Where equal items start on the left and on the right, and how many there are."""


def pairing_payload(left: Codes, right: Codes, width: int, most: int) -> Payload:
    """`rows` has each row's left and right range, of at most `width` characters and `most` tokens.

    `partners` has, for each token of a side, its equal on the other side or -1.
    """
    sides = left.tolist(), right.tolist()
    strings = TABLE.strings(left), TABLE.strings(right)
    partners = np.full(len(left), -1, np.int32), np.full(len(right), -1, np.int32)
    rows: list[int] = []
    for (start, end), (other_start, other_end) in _blocks(sides, strings):
        for here, there, size in _equal_runs(sides[0][start:end], sides[1][other_start:other_end]):
            ours, theirs = start + here + np.arange(size), other_start + there + np.arange(size)
            partners[0][ours], partners[1][theirs] = theirs, ours
        ranges = (start, end), (other_start, other_end)
        wrapped = (_wrapped(side, *own, width, most) for side, own in zip(strings, ranges, strict=True))
        for one, other in zip_longest(*wrapped, fillvalue=(0, 0)):
            rows += *one, *other
    return {"rows": np.array(rows, np.int32), "partners": list(partners)}


def _blocks(sides: Sequence[list[int]], strings: Sequence[list[str]]) -> Iterator[tuple[Range, Range]]:
    """Runs of equal lines and what lies between them, as ranges of tokens."""
    ours, theirs = edges = [_line_edges(side) for side in strings]
    lines = [
        [hash(tuple(side[start:end])) for start, end in pairwise(own)]
        for side, own in zip(sides, edges, strict=True)
    ]
    line = other_line = 0
    for here, there, size in [*_equal_runs(*lines), (len(ours) - 1, len(theirs) - 1, 0)]:
        # Changed lines are set against each other one to one where there are equally many.
        if here - line != there - other_line:
            yield (ours[line], ours[here]), (theirs[other_line], theirs[there])
            line, other_line = here, there
        yield from zip(
            pairwise(ours[line : here + size + 1]),
            pairwise(theirs[other_line : there + size + 1]),
            strict=True,
        )
        line, other_line = here + size, there + size


def _line_edges(strings: list[str]) -> list[int]:
    return sorted({0, len(strings), *(end for end, text in enumerate(strings, 1) if "\n" in text)})


def _equal_runs(left: list[int], right: list[int]) -> list[Run]:
    head = _shared(left, right)
    tail = _shared(left[head:][::-1], right[head:][::-1])
    ours, theirs = left[head : len(left) - tail], right[head : len(right) - tail]
    middle = []
    if 0 < len(ours) * len(theirs) <= _MAX_WORK:
        blocks = SequenceMatcher(None, ours, theirs).get_matching_blocks()
        middle = [(head + here, head + there, size) for here, there, size in blocks]
    return [run for run in [(0, 0, head), *middle, (len(left) - tail, len(right) - tail, tail)] if run[2]]


def _shared(left: list[int], right: list[int]) -> int:
    differing = (index for index, (one, other) in enumerate(zip(left, right, strict=False)) if one != other)
    return next(differing, min(len(left), len(right)))


def _wrapped(strings: list[str], start: int, end: int, width: int, most: int) -> Iterator[Range]:
    used = 0
    for position in range(start, end):
        text = strings[position]
        # Other scripts are often twice as wide.
        size = max(1, len(text) * (1 if text.isascii() else 2))
        is_full = used + size > width or position - start >= most
        if position > start and (is_full or "\n" in strings[position - 1]):
            yield start, position
            start, used = position, 0
        used += size
    if start < end:
        yield start, end
