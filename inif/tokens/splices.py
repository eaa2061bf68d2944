"""Where texts, tags and spans go when tokens are put into a list, or taken out of it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from inif.base.ranges import Ints, Range, fuse
from inif.base.records import Span, Text, TokenAnnotation

Splice = tuple[int, int, int]
"""The tokens from a start to an end, and how many take their place."""


class Splices:
    """Ascending edits of one list. New tokens join a range that is around them, or had all they replace."""

    def __init__(self, splices: Iterable[Splice]) -> None:
        # A token that is put in the place of another takes over what pointed there.
        self._splices = [(start, end, count) for start, end, count in splices if end - start != count]
        self._starts = [start for start, _, _ in self._splices]
        self._ends = [end for _, end, _ in self._splices]
        self._growth = list(
            accumulate((count - end + start for start, end, count in self._splices), initial=0)
        )

    def __bool__(self) -> bool:
        return bool(self._splices)

    def moved(
        self, texts: list[Text], annotations: list[TokenAnnotation], spans: list[Span]
    ) -> dict[str, list[Any]]:
        """As `PositionMap.moved`. A tag or a span that loses all its tokens is left out."""
        return {
            "texts": [self._text(text, None) for text in texts],
            "annotations": list(filter(None, map(self._tag, annotations))),
            "spans": list(filter(None, map(self._span, spans))),
        }

    def _start(self, position: int) -> int:
        passed = bisect_right(self._ends, position)
        if passed < len(self._starts) and self._starts[passed] < position:
            return self._ends[passed] + self._growth[passed + 1]
        return position + self._growth[passed]

    def _end(self, position: int) -> int:
        begun = bisect_left(self._starts, position)
        if begun and position < self._ends[begun - 1]:
            return self._starts[begun - 1] + self._growth[begun - 1]
        return position + self._growth[begun]

    def _text(self, text: Text, parent: Range | None) -> Text:
        if text.start is None or text.end is None:
            return text.replaced(children=[self._text(child, None) for child in text.children])
        start, end = self._start(text.start), self._end(text.end)
        start = min(start, end)
        if parent:
            start, end = (min(max(edge, parent[0]), parent[1]) for edge in (start, end))
        children = [self._text(child, (start, end)) for child in text.children]
        if (start, end) == (text.start, text.end) and children == text.children:
            return text
        return text.replaced(start=start, end=end, children=children)

    def _tag(self, tag: TokenAnnotation) -> TokenAnnotation | None:
        moved = [(self._start(start), self._end(end)) for start, end in fuse(tag.ranges)]
        ranges = fuse([(start, end) for start, end in moved if start < end])
        if ranges == tag.ranges:
            return tag
        return tag.replaced(ranges=ranges) if ranges else None

    def _span(self, span: Span) -> Span | None:
        held = set(span.positions)
        positions: list[int] = []
        for position in span.positions:
            passed = bisect_right(self._ends, position)
            moved = position + self._growth[passed]
            if passed == len(self._starts) or position < self._starts[passed]:
                positions.append(moved)
            elif position == self._starts[passed] and held.issuperset(range(position, self._ends[passed])):
                positions += range(moved, moved + self._splices[passed][2])
        if positions == span.positions:
            return span
        return span.replaced(positions=positions) if positions else None


def splices_between(old: Sequence[object], new: Sequence[object], offset: int = 0) -> list[Splice] | None:
    """The edits around the objects that both lists hold. None if there are none, or for a mere reordering."""
    places = defaultdict(list)
    for position, token in enumerate(old):
        if token is not None:
            places[id(token)].append(position)
    splices: list[Splice] = []
    used = set()
    after_old = after_new = 0
    for position, token in enumerate(new):
        if not (own := places.get(id(token))):
            continue
        if own[-1] >= after_old:
            found = own[bisect_left(own, after_old)]
            if found > after_old or position > after_new:
                splices.append((offset + after_old, offset + found, position - after_new))
            after_old, after_new = found + 1, position + 1
            used.add(id(token))
        elif id(token) not in used:
            return None if len(old) == len(new) else splices_between(old, _in_order(new, places), offset)
    return [*splices, (offset + after_old, offset + len(old), len(new) - after_new)] if used else None


def _in_order(new: Sequence[object], places: dict[int, list[int]]) -> list[object]:
    """The most tokens that have kept their order, with None for the others."""
    ends: list[int] = []
    # For each length, the run that ends earliest: its last position, and the run before that.
    runs: list[Any] = [None]
    for position, token in enumerate(new):
        if own := places.get(id(token)):
            length = bisect_left(ends, own[0])
            if ends[length : length + 1] != own[:1]:
                ends[length : length + 1] = own[:1]
                runs[length + 1 : length + 2] = [(position, runs[length])]
    kept: list[object] = [None] * len(new)
    run = runs[-1]
    while run:
        position, run = run
        kept[position] = new[position]
    return kept


def splice_by_value(old: Ints, new: Ints) -> list[Splice]:
    """For copies of the tokens: the one run of codes that was put in or taken out, if that is all."""
    size = min(len(old), len(new))
    differing = (old[:size] != new[:size]).nonzero()[0]
    start = int(differing[0]) if len(differing) else size
    old_end, new_end = len(old) - size + start, len(new) - size + start
    return [(start, old_end, new_end - start)] if (old[old_end:] == new[new_end:]).all() else []
