"""Where texts, tags and spans go when tokens are put into a list, taken out of it or moved in it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from inif.base.ranges import Range, from_positions, fuse, subtract
from inif.base.records import Span, Text, TokenAnnotation

Splice = tuple[int, int, int]
"""The tokens from a start to an end, and how many take their place."""


class Splices:
    """Ascending edits of one list. New tokens join a range that is around them, or had all they replace."""

    def __init__(self, splices: Iterable[Splice], moves: dict[int, int] | None = None) -> None:
        """`moves` has the old and the new position of each token that left one splice for another."""
        self._moves = moves or {}
        self._movers = sorted(self._moves)
        self._arrived = set(self._moves.values())
        self._arrivals = from_positions(self._moves.values()) if moves else []
        # A token that is put in the place of another takes over what pointed there.
        self._splices = [(start, end, count) for start, end, count in splices if end - start != count]
        self._starts = [start for start, _, _ in self._splices]
        self._ends = [end for _, end, _ in self._splices]
        self._growth = list(
            accumulate((count - end + start for start, end, count in self._splices), initial=0)
        )

    def __bool__(self) -> bool:
        return bool(self._splices or self._moves)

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
        old = fuse(tag.ranges)
        ranges = fuse([(self._start(start), self._end(end)) for start, end in old])
        if movers := self._movers:
            own = (movers[bisect_left(movers, start) : bisect_left(movers, end)] for start, end in old)
            arrived = from_positions(self._moves[position] for part in own for position in part)
            ranges = fuse(subtract(ranges, self._arrivals) + arrived)
        if ranges == tag.ranges:
            return tag
        return tag.replaced(ranges=ranges) if ranges else None

    def _span(self, span: Span) -> Span | None:
        held = set(span.positions)
        positions: list[int] = []
        for position in span.positions:
            passed = bisect_right(self._ends, position)
            moved = position + self._growth[passed]
            if position in self._moves:
                positions.append(self._moves[position])
            elif passed == len(self._starts) or position < self._starts[passed]:
                positions += self._unless_arrived([moved])
            elif position == self._starts[passed] and held.issuperset(range(position, self._ends[passed])):
                positions += self._unless_arrived(range(moved, moved + self._splices[passed][2]))
        if positions == span.positions:
            return span
        return span.replaced(positions=positions) if positions else None

    def _unless_arrived(self, positions: Iterable[int]) -> list[int]:
        """A token that has moved here has its own records, and takes over none."""
        return [position for position in positions if position not in self._arrived]


class Lift(Splices):
    """The removal of one token that somebody holds, and so may put back, as in `t.insert(0, t.pop())`."""

    def __init__(self, position: int) -> None:
        super().__init__([(position, position + 1, 0)])


class Drop(Splices):
    """The insertion of the token that the last edit lifted. `move` is both edits as one."""

    def __init__(self, old: int, new: int) -> None:
        super().__init__([(new, new, 1)])
        place = new + (new > old)
        self.move = Splices([] if new == old else sorted([(place, place, 1), (old, old + 1, 0)]), {old: new})
