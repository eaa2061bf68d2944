"""Gathering small rows into record batches, each of which costs time and space of its own."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from inif.analysis.store.encoding import Ragged, encoded, nested, pa, stored_form
from inif.analysis.store.rows import Row
from inif.analysis.store.schema import ROW_COLUMNS, ColCfg, OpSchema

_BATCH_BYTES = 1 << 22


def record_batches(rows: Iterable[Row], columns: OpSchema, schema: Any) -> Iterator[Any]:
    """A batch shares memory with its row, or with the next batch, so write each before asking for more."""
    every_column = ROW_COLUMNS | columns
    gatherers = {name: _gatherer(column) for name, column in every_column.items()}
    count = held = 0

    def gathered() -> Any:
        arrays = [gatherers[field.name].take(field.type) for field in fields]
        return pa.RecordBatch.from_arrays(arrays, schema=schema)

    fields = list(schema)
    for row in rows:
        stored = stored_form(row, every_column)
        size = _size_of(stored)
        is_large = 2 * size > _BATCH_BYTES
        if count and (is_large or held + size > _BATCH_BYTES):
            yield gathered()
            count = held = 0
        if is_large:
            yield record_batch([stored], schema)
            continue
        for name, gatherer in gatherers.items():
            gatherer.add(stored[name])
        count, held = count + 1, held + size
    if count:
        yield gathered()


def record_batch(rows: list[dict[str, Any]], schema: Any) -> Any:
    arrays = [encoded([row[field.name] for row in rows], field.type) for field in schema]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


class _Cells:
    """Copies of a column's cells, since whoever made a row may fill the same arrays again for the next."""

    def __init__(self) -> None:
        self._cells: list[Any] = []

    def add(self, cell: Any) -> None:
        self._cells.append(_copied(cell))

    def take(self, kind: Any) -> Any:
        cells, self._cells = self._cells, []
        return encoded(cells, kind)


class _Numbers:
    """The same for plain arrays, copied just once, into memory that every batch uses again."""

    def __init__(self, dtype: str) -> None:
        self._flat = np.empty(_BATCH_BYTES // np.dtype(dtype).itemsize, dtype)
        self._shapes: list[tuple[int, ...]] = []
        self._end = 0

    def add(self, cell: Any) -> None:
        start, self._end = self._end, self._end + cell.size
        self._flat[start : self._end].reshape(cell.shape)[...] = cell
        self._shapes.append(cell.shape)

    def take(self, kind: Any) -> Any:
        array = nested(self._flat[: self._end], self._shapes, kind)
        self._shapes, self._end = [], 0
        return array


def _gatherer(column: ColCfg) -> _Cells | _Numbers:
    is_plain = column.required and not column.by_hook and column.dtype != "string"
    return _Numbers(column.dtype) if is_plain else _Cells()


def _size_of(stored: Any) -> int:
    if isinstance(stored, np.ndarray):
        return sum(map(len, stored.flat)) if stored.dtype.hasobject else stored.nbytes
    return sum(map(_size_of, stored.values() if isinstance(stored, dict) else stored or ()))


def _copied(stored: Any) -> Any:
    if isinstance(stored, np.ndarray):
        return stored.copy()
    if isinstance(stored, dict):
        return {key: _copied(part) for key, part in stored.items()}
    if isinstance(stored, Ragged):
        return Ragged(*map(_copied, stored))
    return stored and list(map(_copied, stored))
