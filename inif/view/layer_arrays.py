"""Numbers by layer for the grid: an extra whose values are lists, or a column of a store."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.base.values import loads
from inif.search.stored import Store, StoredColumn
from inif.tokens.columns import Columns
from inif.tokens.extra_column import Column
from inif.view.lens import TILE_POSITIONS
from inif.view.wire import Payload

_AXES = ("token", "head", "layer")
# A longer list is a vector, as no model has so many layers or heads.
_MAX_SIZE = 256
_MAX_BYTES = 1 << 20
_Numbers = list[float | None]
_decode = msgspec.json.Decoder(list[float | _Numbers | None]).decode


@dataclass(frozen=True)
class LayerArray:
    positions: Ints | None
    """None if its one set of values is about the whole sample."""
    values: NDArray[Any]
    """As [token, head, layer]. Without heads there is one."""
    layers: Sequence[int | str]
    heads: Sequence[int | str] | None

    def outline(self, length: int) -> Payload:
        is_finite = np.isfinite(self.values)
        is_numbered = all(type(layer) is int and layer >= 0 for layer in self.layers)
        first, last = (0, length - 1) if self.positions is None else self.positions[[0, -1]].tolist()
        return {
            "layers": list(self.layers if is_numbered else range(len(self.layers))),
            "first": first,
            "last": last,
            "numbers": {
                "low": float(self.values.min(initial=0, where=is_finite)),
                "high": float(self.values.max(initial=0, where=is_finite)),
                "layers": None if is_numbered else list(map(str, self.layers)),
                "heads": None if self.heads is None else list(map(str, self.heads)),
                "onTokens": self.positions is not None,
            },
        }

    def tile(self, start: int) -> NDArray[np.float32]:
        tile = np.full((TILE_POSITIONS, *self.values.shape[1:]), np.nan, np.float32)
        with np.errstate(over="ignore"):
            if self.positions is None:
                tile[:] = self.values
            else:
                own = slice(*self.positions.searchsorted([start, start + TILE_POSITIONS]))
                tile[self.positions[own] - start] = self.values[own]
        return tile.ravel()


def extras_by_layer(columns: Columns) -> list[str]:
    """Judged from each one's first value, so that opening a sample does not wait for them."""
    return [key for key, column in columns.extras.items() if _numbers(column.values[0]) is not None]


def extra_array(column: Column) -> LayerArray:
    """A list is by layer, and a list of lists by layer and head. Values unlike the first are gaps."""
    found = list(map(_numbers, column.values.tolist()))
    if not found or (first := found[0]) is None:
        raise ValueError("that extra holds no numbers by layer")
    alike = {at: it for at, it in enumerate(found) if it is not None and it.ndim == first.ndim}
    shape = np.max([it.shape for it in alike.values()], axis=0)
    values = np.full((len(found), *shape), np.nan)
    for at, numbers in alike.items():
        values[at][tuple(map(slice, numbers.shape))] = numbers
    by_head = values.reshape(len(found), shape[0], -1).transpose(0, 2, 1)
    return LayerArray(column.positions, by_head, range(shape[0]), range(shape[1]) if first.ndim > 1 else None)


def _numbers(value: Any) -> NDArray[np.float64] | None:
    if type(value) is not bytes or not value.startswith(b"[") or len(value) > _MAX_BYTES:
        return None
    try:
        try:
            listed = _decode(value)
        except msgspec.DecodeError:  # It may hold NaN.
            listed = msgspec.convert(loads(value), list[float | _Numbers | None])
        numbers = np.array(listed, np.float64)
    except ValueError:
        return None
    return numbers if len(numbers) > 1 and 0 < min(numbers.shape) <= max(numbers.shape) <= _MAX_SIZE else None


def stored_by_layer(store: Store, hidden: Collection[str]) -> Iterator[StoredColumn]:
    """The columns of numbers by layer and token, by layer and head, or by all three."""
    for name, config in store.schema.items():
        axes = sorted(config.axes)
        is_plain = config.dtype != "string" and not (config.by_hook or config.per_latent or name in hidden)
        if is_plain and axes in (["layer", "token"], ["head", "layer"], sorted(_AXES)):
            yield StoredColumn(store, name)


def stored_array(column: StoredColumn, row: int) -> LayerArray:
    config = column.config
    array = np.asarray(column.store.array(column.name, row))
    if array.ndim != len(config.axes) or not array.size:
        raise ValueError(f"the store has no {column.name} for this sample")
    lacking = [axis for axis in _AXES if axis not in config.axes]
    names = [*config.axes, *lacking]
    values = array.reshape(*array.shape, *[1] * len(lacking)).transpose(list(map(names.index, _AXES)))
    heads, layers = (config.labels.get(_AXES[at], range(values.shape[at])) for at in (1, 2))
    positions = column.store.positions(row) if column.on_tokens else None
    return LayerArray(positions, values, layers, None if "head" in lacking else heads)
