"""Two samples side by side: rows that keep like text level, and the tokens that differ."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest

import numpy as np

from inif.base.ranges import Ints, Range, from_positions
from inif.tokens.diff import partners
from inif.tokens.table import TABLE, Codes
from inif.view.wire import Payload


def pairing_payload(left: Codes, right: Codes, width: int, most: int) -> Payload:
    """`rows` has each row's left and right range, of at most `width` characters and `most` tokens.

    `partners` has, for each token of a side, its equal on the other side or -1.
    """
    strings = TABLE.strings(left), TABLE.strings(right)
    edges = _line_edges(strings[0]), _line_edges(strings[1])
    of_right = partners(left, right)
    of_left = np.full(len(left), -1)
    of_left[of_right[of_right >= 0]] = (of_right >= 0).nonzero()[0]
    _keep_lines_whole(left, right, edges, of_left, of_right)
    rows: list[int] = []
    for ranges in _blocks(edges, of_right):
        wrapped = (_wrapped(side, *own, width, most) for side, own in zip(strings, ranges, strict=True))
        for one, other in zip_longest(*wrapped, fillvalue=(0, 0)):
            rows += *one, *other
    return {
        "rows": np.array(rows, np.int32),
        "partners": [of_left.astype(np.int32), of_right.astype(np.int32)],
    }


def _keep_lines_whole(
    left: Codes, right: Codes, edges: tuple[Ints, Ints], of_left: Ints, of_right: Ints
) -> None:
    """Slide a run that only one side has to the start of a line, where its tokens repeat enough to allow it.

    With "Q: new" added above "Q: old", the diff may pair the first "Q:", which would split both lines.
    """
    for codes, starts, own, other in (
        (left, edges[0], of_left, of_right),
        (right, edges[1], of_right, of_left),
    ):
        for start, end in from_positions((own < 0).nonzero()[0]):
            back = start - int(starts[starts.searchsorted(start, "right") - 1])
            before, last = slice(start - back, start), slice(end - back, end)
            if 0 < back <= end - start and (own[before] >= 0).all() and (codes[before] == codes[last]).all():
                own[last], own[before] = own[before], -1
                other[own[last]] = np.arange(end - back, end)


def _blocks(edges: tuple[Ints, Ints], of_right: Ints) -> Iterator[tuple[Range, Range]]:
    """The ranges of tokens to set side by side: lines that share the most tokens, and what lies between."""
    ours, theirs = (side.tolist() for side in edges)
    paired = _paired_lines(edges, of_right)
    line = other_line = 0
    for here, there in [*paired, (len(ours) - 1, len(theirs) - 1)]:
        # Lines with nothing in common are set against each other one to one.
        between = pairwise(ours[line : here + 1]), pairwise(theirs[other_line : there + 1])
        yield from zip_longest(*between, fillvalue=(0, 0))
        if here + 1 < len(ours):
            yield (ours[here], ours[here + 1]), (theirs[there], theirs[there + 1])
        line, other_line = here + 1, there + 1


def _paired_lines(edges: tuple[Ints, Ints], of_right: Ints) -> list[tuple[int, int]]:
    matched = (of_right >= 0).nonzero()[0]
    ours = edges[0].searchsorted(of_right[matched], "right") - 1
    theirs = edges[1].searchsorted(matched, "right") - 1
    # Both ascend, so their sum changes just where either does.
    _, firsts, shared = np.unique(ours + theirs, return_index=True, return_counts=True)
    best_first = firsts[(-shared).argsort(kind="stable")]
    paired: dict[int, int] = {}
    taken = set()
    for here, there in zip(ours[best_first].tolist(), theirs[best_first].tolist(), strict=True):
        if here not in paired and there not in taken:
            paired[here] = there
            taken.add(there)
    return sorted(paired.items())


def _line_edges(strings: list[str]) -> Ints:
    return np.unique([0, len(strings), *(end for end, text in enumerate(strings, 1) if "\n" in text)])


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
