"""From checked rows to Arrow, buffer by buffer. A lone array is wrapped, not copied."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from inif.analysis.store.latents import Array, SparseLatents
from inif.analysis.store.rows import Row
from inif.analysis.store.schema import ColCfg
from inif.base.optional import require
from inif.base.ranges import Ints

pa = require("pyarrow", extra="store")


class Ragged(NamedTuple):
    """Lists of different lengths, end to end."""

    offsets: Ints
    flat: Array

    def split(self) -> list[Array]:
        return [self.flat[start:end] for start, end in pairwise(self.offsets.tolist())]


def stored_form(row: Row, columns: Mapping[str, ColCfg]) -> dict[str, Any]:
    """A row as the files nest it: with its axes swapped, and its latents in parallel lists."""
    return {name: _stored_cell(row[name], column) for name, column in columns.items()}


def _stored_cell(value: Any, column: ColCfg) -> Any:
    if value is None or type(value) is np.ndarray:
        return value.swapaxes(0, column.dyn_dim) if column.dyn_dim and value is not None else value
    if isinstance(value, dict):
        return {hook: _stored_cell(own, column) for hook, own in value.items()}
    if isinstance(value, SparseLatents):
        return {
            "latents": value.ids,
            "per_latent": Ragged(value.offsets, value.nonzero),
            "token_indexes": Ragged(value.offsets, value.indexes.astype(np.int32)),
            "length": np.array(value.length, np.int32),
        }
    return {"latents": value.ids, "per_latent": [_stored_cell(own, column) for own in value.values()]}


def encoded(cells: list[Any], kind: Any) -> Any:
    """Cells in their stored form as one Arrow array of this type."""
    if isinstance(kind, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(kind, encoded(cells, kind.storage_type))
    present = [cell for cell in cells if cell is not None]
    if len(present) < len(cells):
        absent = np.array([cell is None for cell in cells])
        return encoded(present, kind).take(pa.array((~absent).cumsum() - 1, mask=absent))
    if not cells:
        return pa.nulls(0, kind)
    if pa.types.is_struct(kind):
        children = [encoded([cell[field.name] for cell in cells], field.type) for field in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind))
    if isinstance(cells[0], Ragged):
        values = pa.array(_joined([cell.flat for cell in cells]))
        lists = _lists(values, _joined([np.diff(cell.offsets) for cell in cells]))
        return _lists(lists, [len(cell.offsets) - 1 for cell in cells])
    if isinstance(cells[0], list):
        return _lists(
            encoded([own for cell in cells for own in cell], kind.value_type), list(map(len, cells))
        )
    return nested(_joined(cells), [cell.shape for cell in cells], kind)


def nested(flat: Array, shapes: list[tuple[int, ...]], kind: Any) -> Any:
    """Arrays of these shapes, whose values lie end to end, as one Arrow array of this type."""
    array = pa.array(flat, pa.string() if flat.dtype == object else None)
    for axis in reversed(range(len(shapes[0]))):
        array = _axis(array, shapes, axis)
    return pa.ExtensionArray.from_storage(kind, array) if isinstance(kind, pa.BaseExtensionType) else array


def _joined(arrays: list[Array]) -> Array:
    return arrays[0].ravel() if len(arrays) == 1 else np.concatenate(arrays, axis=None)


def _axis(values: Any, shapes: list[tuple[int, ...]], axis: int) -> Any:
    sizes = [shape[axis] for shape in shapes]
    if min(sizes) == max(sizes) > 0:
        return pa.ListArray.from_arrays(np.arange(0, len(values) + 1, sizes[0], dtype=np.int32), values)
    return _lists(values, np.repeat(sizes, [math.prod(shape[:axis]) for shape in shapes]))


def _lists(values: Any, lengths: Any) -> Any:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    offsets[1:] = np.cumsum(lengths)
    return pa.ListArray.from_arrays(offsets, values)
