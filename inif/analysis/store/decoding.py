"""From Arrow to numpy views, found by their offsets so that no other value is touched."""

from collections.abc import Callable
from typing import Any

import numpy as np

from inif.analysis.store.latents import Array, Latents, SparseLatents
from inif.analysis.store.schema import ColCfg
from inif.base.optional import require

pa = require("pyarrow", extra="store")

Reader = Callable[[int], Any]
"""From the number of a row in one Arrow array to its value."""


def reader_of(cells: Any, column: ColCfg) -> Reader:
    """Values as they were written. Strings come as Python's, and absent values as None."""
    if column.by_hook:
        of_hook = _latents if column.per_latent else _arrays
        hooks = {field.name: of_hook(cells.field(field.name), column) for field in cells.type}

        def read(row: int) -> Any:
            return {hook: read_hook(row) for hook, read_hook in hooks.items()}
    else:
        read = _arrays(cells, column)  # type: ignore[assignment]
    if not cells.null_count:
        return read
    present = cells.is_valid().to_numpy(zero_copy_only=False)
    return lambda row: read(row) if present[row] else None


def _storage(cells: Any) -> Any:
    return cells.storage if isinstance(cells, pa.ExtensionArray) else cells


def _unnested(cells: Any, levels: int) -> tuple[list[Array], Any]:
    """The offsets of each level of lists, and what lies below them."""
    offsets = []
    for _ in range(levels):
        cells = _storage(cells)
        offsets.append(cells.offsets.to_numpy() if len(cells) else np.zeros(1, np.int32))
        cells = cells.values
    return offsets, cells


def _slicer(values: Any) -> Callable[[int, int], Array]:
    if pa.types.is_string(values.type) or pa.types.is_boolean(values.type):

        def unpacked(start: int, end: int) -> Array:
            part = values.slice(start, end - start)
            part.validate(full=True)  # Arrow would follow damaged offsets out of the file.
            array: Array = part.to_numpy(zero_copy_only=False)
            return array

        return unpacked
    dtype, data = np.dtype(values.type.to_pandas_dtype()), values.buffers()[1]
    flat = np.frombuffer(data or b"", dtype, len(values), values.offset * dtype.itemsize if data else 0)
    flat.flags.writeable = False
    return lambda start, end: flat[start:end]


def _arrays(cells: Any, column: ColCfg) -> Reader:
    levels, values = _unnested(cells, len(column.shape))
    if values.type != pa.type_for_alias(column.dtype):
        raise TypeError(f"expected {column.dtype}, not {values.type}")
    if column.dtype == "string" and not levels:
        values.validate(full=True)
        return list[Any](values.to_pylist()).__getitem__
    sliced = _slicer(values)

    def read(row: int) -> Any:
        start, end, shape = row, row + 1, []
        for offsets, declared in zip(levels, column.stored_shape, strict=True):
            count, start, end = end - start, offsets.item(start), offsets.item(end)
            shape.append((end - start) // count if count else declared or 0)
        array = sliced(start, end).reshape(shape)
        array = array.swapaxes(0, column.dyn_dim) if column.dyn_dim else array
        return array.tolist() if array.dtype == object else array

    return read


def _latents(cells: Any, column: ColCfg) -> Reader:
    ids = _arrays(cells.field("latents"), _IDS)
    [firsts], arrays = _unnested(cells.field("per_latent"), 1)
    if not column.sparse:
        array = _arrays(arrays, column)
        return lambda row: Latents(ids(row), lambda place: array(firsts.item(row) + place))
    values = _ragged(cells.field("per_latent"))
    indexes = _ragged(cells.field("token_indexes"))

    def read(row: int) -> SparseLatents:
        offsets, nonzero = values(row)
        return SparseLatents(ids(row), offsets, indexes(row)[1], nonzero, cells.field("length")[row].as_py())

    return read


def _ragged(cells: Any) -> Callable[[int], tuple[Array, Array]]:
    (outer, inner), values = _unnested(cells, 2)
    sliced = _slicer(values)

    def read(row: int) -> tuple[Array, Array]:
        offsets = inner[outer[row] : outer[row + 1] + 1]
        return offsets - offsets[0], sliced(offsets.item(0), offsets.item(-1))

    return read


_IDS = ColCfg("int64", sequence_type=True)
