"""The extras of samples that were packed together, kept together until one sample's are asked for.

Arrays of its own would be a quarter of a short sample's memory, and of the time to load it.
"""

from collections.abc import Mapping
from typing import Any

from inif.base.ranges import Ints
from inif.tokens.extra_column import Column


class SplitExtras:
    def __init__(self, extras: Mapping[str, Column], offsets: Ints) -> None:
        self._offsets = offsets
        self._columns = [
            (key, column, column.positions.searchsorted(offsets).data) for key, column in extras.items()
        ]
        """Each with the place in its values at which each part begins."""

    def between(self, first: int, last: int) -> dict[str, Column]:
        """The extras of the parts from `first` up to `last`, numbered from 0."""
        shift = self._offsets.item(first)
        return {
            key: Column(column.positions[start:end] - shift, column.values[start:end])
            for key, column, edges in self._columns
            if (start := edges[first]) < (end := edges[last])
        }

    def outline(self, number: int) -> list[tuple[str, int, Any]]:
        return [
            (key, count, column.values[edges[number]])
            for key, column, edges in self._columns
            if (count := edges[number + 1] - edges[number])
        ]
