"""From checked rows to Arrow, buffer by buffer. A lone array is wrapped, not copied."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from inif.analysis.store.latents import Array, Latents, SparseLatents
from inif.analysis.store.rows import Row
from inif.analysis.store.schema import ColCfg
from inif.optional import require
from inif.ranges import Ints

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
    if isinstance(value, dict):
        return {hook: _stored_cell(own, column) for hook, own in value.items()}
    if isinstance(value, SparseLatents):
        return {
            "latents": value.ids,
            "per_latent": Ragged(value.offsets, value.nonzero),
            "token_indexes": Ragged(value.offsets, value.indexes.astype(np.int32)),
            "length": np.array(value.length, np.int32),
        }
    if isinstance(value, Latents):
        return {"latents": value.ids, "per_latent": [_stored_cell(own, column) for own in value.values()]}
    return value.swapaxes(0, column.dyn_dim) if column.dyn_dim and value is not None else value


def arrays_in(stored: Any) -> Iterator[Array]:
    if isinstance(stored, np.ndarray):
        yield stored
    elif stored is not None:
        for part in stored.values() if isinstance(stored, dict) else stored:
            yield from arrays_in(part)


def copied(stored: Any) -> Any:
    if isinstance(stored, np.ndarray):
        return stored.copy()
    if isinstance(stored, dict):
        return {key: copied(part) for key, part in stored.items()}
    if isinstance(stored, Ragged):
        return Ragged(*map(copied, stored))
    return stored and list(map(copied, stored))


def record_batch(rows: list[dict[str, Any]], schema: Any) -> Any:
    """Rows in their stored form as one batch of this Arrow schema."""
    columns = [_encoded([row[field.name] for row in rows], field.type) for field in schema]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _encoded(cells: list[Any], kind: Any) -> Any:
    if isinstance(kind, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(kind, _encoded(cells, kind.storage_type))
    present = [cell for cell in cells if cell is not None]
    if len(present) < len(cells):
        absent = np.array([cell is None for cell in cells])
        return _encoded(present, kind).take(pa.array((~absent).cumsum() - 1, mask=absent))
    if not cells:
        return pa.nulls(0, kind)
    if pa.types.is_struct(kind):
        children = [_encoded([cell[field.name] for cell in cells], field.type) for field in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind))
    if isinstance(cells[0], Ragged):
        values = pa.array(_joined([cell.flat for cell in cells]))
        lists = _lists(values, _joined([np.diff(cell.offsets) for cell in cells]))
        return _lists(lists, [len(cell.offsets) - 1 for cell in cells])
    if isinstance(cells[0], list):
        return _lists(
            _encoded([own for cell in cells for own in cell], kind.value_type), list(map(len, cells))
        )
    flat = _joined(cells)
    encoded = pa.array(flat, pa.string() if flat.dtype == object else None)
    for axis in reversed(range(cells[0].ndim)):
        encoded = _axis(encoded, [cell.shape for cell in cells], axis)
    return encoded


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
