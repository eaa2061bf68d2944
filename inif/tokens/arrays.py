"""From users' lists, arrays and tensors to columns and positions, and back."""

from itertools import repeat
from operator import is_
from typing import Any

import numpy as np

from inif.base.ranges import Ints
from inif.tokens.extra_column import Column

Positions = Any
"""An integer, a slice, or a list, array or tensor of integers or of one boolean per token."""

MaskedArray = np.ma.MaskedArray[Any, Any]


def integers(values: Any) -> Ints:
    """A flat array of whole numbers, or of booleans if that is what was given."""
    if not isinstance(values, np.ndarray):
        values = values.tolist() if hasattr(values, "tolist") else values
        items = [values] if isinstance(values, int | float) else list(values)
        if not {int}.issuperset(map(type, items)):
            items = [item.tolist() if hasattr(item, "tolist") else item for item in items]
        values = np.array(items)
    if not values.size:
        return np.zeros(0, np.int64)
    if values.dtype.kind not in "iub" or values.ndim > 1:
        raise ValueError("positions must be whole numbers in a flat list, array or tensor")
    flat: Ints = (values if values.dtype.kind == "b" else values.astype(np.int64)).reshape(-1)
    return flat


def resolve_positions(positions: Positions, length: int) -> Ints:
    """Index as a list or an array would, keeping the order given."""
    if positions is None:
        return np.arange(length)
    if isinstance(positions, slice):
        return np.arange(*positions.indices(length))
    chosen = integers(positions)
    if chosen.dtype.kind == "b":
        if len(chosen) != length:
            raise IndexError(f"a mask of {len(chosen)} booleans does not fit the {length} tokens")
        return chosen.nonzero()[0]
    # Without their sign, negative positions are larger than any length.
    if chosen.view(np.uint64).max(initial=0) < length:
        return chosen
    outside = chosen[(chosen < -length) | (chosen >= length)]
    if len(outside):
        raise IndexError(f"position {outside[0]} is outside the {length} tokens")
    return np.where(chosen < 0, chosen + length, chosen)


def column_of(values: Any, positions: Ints) -> Column:
    """One value for each position, where the last for a position wins and a masked one is absent."""
    if not isinstance(values, np.ndarray) and hasattr(values, "tolist"):
        values = values.tolist()
    elif not isinstance(values, np.ndarray) and hasattr(values, "__array__"):
        values = np.asarray(values)  # Iterating a data frame would give the names of its columns.
    if isinstance(values, str | bytes | dict) or not np.iterable(values):
        raise ValueError("values must be a list, array or tensor with one entry for each position")
    if not isinstance(values, np.ndarray):
        values = np.fromiter(values, object)
        values = np.ma.MaskedArray(values, np.fromiter(map(is_, values, repeat(np.ma.masked)), np.bool_))
    if len(values) != len(positions):
        raise ValueError(f"got {len(values)} values for {len(positions)} positions")
    order = positions.argsort(kind="stable")
    kept = order[np.diff(positions[order], append=-1) != 0]
    if np.ma.is_masked(values):
        kept = kept[~np.ma.getmaskarray(values)[kept].reshape(len(kept), -1).all(axis=1)]
    if values.dtype.kind == "f" and values.ndim == 1:
        return Column(positions[kept], np.asarray(values[kept], np.float64))
    return Column.pack(positions[kept], values[kept].tolist())


def masked_array(column: Column, length: int) -> MaskedArray:
    absent = np.ones(length, np.bool_)
    absent[column.positions] = False
    if column.values.dtype == object:
        data = np.full(length, None)
        data[column.positions] = np.fromiter(column.to_list(), object, len(column))
        return np.ma.MaskedArray(data, absent)
    data = np.full(length, np.nan)
    data[column.positions] = column.values
    return np.ma.MaskedArray(data, absent, fill_value=np.nan)
