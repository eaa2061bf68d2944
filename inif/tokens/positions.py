"""The position map: between stored positions, where a ref takes one slot, and expanded ones."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, repeat
from operator import add, sub
from typing import Any, Self, TypeVar

import numpy as np

from inif.base.ranges import Ints, Mask, Range, from_arrays, fuse, to_arrays
from inif.base.records import Span, Text, TokenAnnotation

Record = TypeVar("Record", Text, TokenAnnotation, Span)

_MANY_RANGES = 50


class PositionMap:
    """The refs at `slots`, among `stored_length` positions, stand for `widths` tokens each."""

    __slots__ = ("_growth", "ends", "expanded_length", "slots", "starts", "stored_length", "widths")

    def __init__(self, stored_length: int, slots: Sequence[int] = (), widths: Sequence[int] = ()) -> None:
        self.stored_length = stored_length
        self.slots = slots
        self.widths = widths
        # Tokens gained before each ref, and after the last.
        self._growth = list(accumulate(map(sub, widths, repeat(1)), initial=0))
        self.starts: list[int] = list(map(add, slots, self._growth))
        self.ends: list[int] = list(map(add, self.starts, widths))
        self.expanded_length = stored_length + self._growth[-1]

    @classmethod
    def of_folds(cls, length: int, starts: Sequence[int], widths: Sequence[int]) -> Self:
        """The map that results from folding these runs, out of `length` tokens, into one ref each."""
        saved = list(accumulate(map(sub, widths, repeat(1)), initial=0))
        return cls(length - saved[-1], list(map(sub, starts, saved)), widths)

    @property
    def ref_ranges(self) -> list[Range]:
        """What each ref covers, in expanded positions."""
        return list(zip(self.starts, self.ends, strict=True))

    def expand(self, stored: int) -> int:
        """The expanded position at which a stored one begins. It maps the ends of ranges too."""
        return stored + self._growth[bisect_left(self.slots, stored)]

    def fold(self, expanded: int) -> int:
        """The stored position that holds an expanded one. It maps range ends that cut no ref too."""
        number = self.ref_at(expanded)
        return (
            expanded - self._growth[bisect_right(self.ends, expanded)]
            if number is None
            else self.slots[number]
        )

    def ref_at(self, expanded: int) -> int | None:
        """The number of the ref that holds an expanded position, if one does."""
        passed = bisect_right(self.ends, expanded)
        return passed if passed < len(self.slots) and self.starts[passed] <= expanded else None

    def inside_refs(self, expanded: Ints) -> Mask:
        inside: Mask = np.searchsorted(self.starts, expanded, "right") > np.searchsorted(
            self.ends, expanded, "right"
        )
        return inside

    def expand_all(self, stored: Ints) -> Ints:
        """`expand` for many positions."""
        expanded: Ints = stored + np.take(self._growth, np.searchsorted(self.slots, stored))
        return expanded

    def fold_all(self, expanded: Ints) -> Ints:
        """`fold` for many positions, none of them inside a ref."""
        if not self.slots:
            return expanded
        stored: Ints = expanded - np.take(self._growth, np.searchsorted(self.ends, expanded, "right"))
        return stored

    def expand_ranges(self, ranges: Iterable[Range]) -> list[Range]:
        return _moved_ranges(ranges, self.expand) if self.slots else list(ranges)

    def fold_ranges(self, ranges: Iterable[Range]) -> list[Range]:
        return _moved_ranges(ranges, self.fold) if self.slots else list(ranges)

    def expand_positions(self, positions: Iterable[int]) -> list[int]:
        """The tokens of each stored position in turn."""
        return [new for old in positions for new in range(self.expand(old), self.expand(old + 1))]

    def refs_touched(self, ranges: list[Range], *, partly: bool = False) -> list[int]:
        """The numbers of the refs that share a token with fused expanded `ranges`.

        With `partly`, those that one range covers whole are left out.
        """
        if not self.slots or not ranges:
            return []
        starts, ends = to_arrays(ranges)
        first = ends.searchsorted(self.starts, "right")
        start, end = starts.take(first, mode="clip"), ends.take(first, mode="clip")
        touched = (first < len(ranges)) & (start < self.ends)
        if partly:
            touched &= (start > self.starts) | (end < self.ends)
        numbers: list[int] = touched.nonzero()[0].tolist()
        return numbers

    def moved(
        self,
        texts: list[Text],
        annotations: list[TokenAnnotation],
        spans: list[Span],
        *,
        folding: bool = False,
    ) -> dict[str, list[Any]]:
        """A sample's positional fields, with new records where positions change.

        The old records stay as they are, because another sample may hold them too.
        """
        move = self.fold if folding else self.expand
        return {
            "texts": [_moved_text(text, move) for text in texts],
            "annotations": [
                _with(tag, "ranges", self._moved_tag(tag.ranges, folding)) for tag in annotations
            ],
            "spans": [
                _with(
                    span,
                    "positions",
                    list(map(move, span.positions)) if folding else self.expand_positions(span.positions),
                )
                for span in spans
            ],
        }

    def _moved_tag(self, ranges: list[Range], folding: bool) -> list[Range]:
        if folding or len(ranges) < _MANY_RANGES:
            return _moved_ranges(ranges, self.fold if folding else self.expand)
        starts, ends = map(self.expand_all, to_arrays(ranges))
        is_fused = (starts < ends).all() and (ends[:-1] < starts[1:]).all()
        return from_arrays(starts, ends) if is_fused else fuse(from_arrays(starts, ends))


def _moved_ranges(ranges: Iterable[Range], move: Callable[[int], int]) -> list[Range]:
    return fuse([(move(start), move(end)) for start, end in ranges])


def _moved_text(text: Text, move: Callable[[int], int]) -> Text:
    children = [_moved_text(child, move) for child in text.children]
    if text.start is None or text.end is None:
        return _with(text, "children", children)
    return text.replaced(start=move(text.start), end=move(text.end), children=children)


def _with(record: Record, field: str, value: list[Any]) -> Record:
    return record if getattr(record, field) == value else record.replaced(**{field: value})
