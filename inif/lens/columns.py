"""The lens in the values of an extra."""

from collections.abc import Iterator

import numpy as np

from inif.lens.lens import Lens
from inif.lens.packed import PackedLens, by_layout, lens_of
from inif.lens.splitting import parsed_lenses
from inif.tokens.extra_column import Column

# Parsed JSON takes ten times the memory of its text.
_PARSED_AT_ONCE = 64
# Many callers stop at the first part.
_PARSED_FIRST = 16
_PACKED_AT_ONCE = 8192


def lenses_in(column: Column) -> Iterator[Lens]:
    """The column's lens in parts of moderate size, whose positions may interleave.

    A token whose value is no dict of layers is in no part. Nothing is parsed or copied until it is read.
    """
    if column.values.dtype != object:
        return
    is_packed = np.array([type(value) is PackedLens for value in column.values.tolist()], np.bool_)
    for part in _parts(column.where(is_packed), _PACKED_AT_ONCE, _PACKED_AT_ONCE):
        for places in by_layout(part.values.tolist()):
            yield lens_of(part.positions[places], part.values[places].tolist())
    for part in _parts(column.where(~is_packed).nested(), _PARSED_FIRST, _PARSED_AT_ONCE):
        yield from parsed_lenses(part)


def _parts(column: Column, first: int, largest: int) -> Iterator[Column]:
    start, size = 0, first
    while start < len(column):
        yield Column(column.positions[start : start + size], column.values[start : start + size])
        start, size = start + size, largest
