"""From users' values to rows that fit a schema. Arrow would truncate or reshape them in silence."""

import hashlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from inif.analysis.model.padding import padding_mask
from inif.analysis.store.latents import Array, Latents, SparseLatents
from inif.analysis.store.schema import SOURCE, TOKEN, ColCfg, OpSchema, Shape
from inif.base.errors import naming
from inif.base.ranges import Ints, Mask
from inif.base.values import valid_text
from inif.samples.sample import Sample
from inif.tokens.arrays import Positions, resolve_positions
from inif.tokens.table import TABLE

Row = dict[str, Any]
"""By column: an array, a dict by hook of arrays or of `Latents`, or None."""

MAX_VALUES = 2**31 - 1
"""Values in one cell, which Arrow counts in 32 bits."""

_KINDS = {"b": "booleans", "i": "integers", "u": "integers", "f": "floats", "U": "strings"}
_ACCEPTED = {"b": "b", "i": "iu", "u": "iu", "f": "fiu"}


class Sizes(NamedTuple):
    """The lengths of the two axes that follow a row's sample."""

    token: int
    source: int


def token_ids(sample: Sample) -> Ints:
    return TABLE.ids(sample.expanded_columns(extras=False).codes)


def token_hash(ids: Ints, padding: Mask | None = None) -> str:
    """Padding changes what a model reads, so it counts as much as the ids."""
    hashed = hashlib.sha256(ids.astype("<i8", copy=False).tobytes())
    if padding is not None and padding.any():
        hashed.update(b"padding" + np.flatnonzero(padding).astype("<i8").tobytes())
    return hashed.hexdigest()


def padding_of(sample: Sample) -> Mask | None:
    return padding_mask(sample) if any(tag.is_padding for tag in sample.annotations) else None


def new_row(sample_id: str, ids: Ints, positions: Positions = None, padding: Mask | None = None) -> Row:
    """A row that has only what ties it to its sample."""
    try:
        chosen = resolve_positions(positions, len(ids))
        if positions is not None and (chosen[1:] <= chosen[:-1]).any():
            raise ValueError("its positions must ascend, each given once")
    except (IndexError, ValueError) as error:
        raise ValueError(f"sample {sample_id!r}: {error}") from None
    return {
        "sample_id": np.array(sample_id, object),
        "token_hash": np.array(token_hash(ids, padding), object),
        "token_count": np.array(len(ids), np.int64),
        "positions": chosen.astype(np.int32),
    }


def checked_values(schema: OpSchema, values: Mapping[str, Any], row: Row) -> Row:
    """A value for every column of `schema`, or a ValueError that names the column and the sample."""
    sizes = Sizes(len(row["positions"]), int(row["token_count"]))
    checked = {}
    with naming(f"sample {row['sample_id'].item()!r}"):
        if not isinstance(values, Mapping):
            raise ValueError(f"expected a dict of values by column, not a {type(values).__name__}")
        if unknown := [name for name in values if name not in schema]:
            raise ValueError(f"the schema has no column {unknown[0]!r}, only {list(schema)}")
        for name, column in schema.items():
            try:
                checked[name] = _cell(values.get(name), column, sizes)
            except ValueError as error:
                raise ValueError(f"column {name!r}: {error}") from None
    return checked


def _cell(value: Any, column: ColCfg, sizes: Sizes) -> Any:
    value = column.default if value is None else value
    if value is None:
        if column.required:
            raise ValueError("it is required, and has no value")
        return None
    if not column.by_hook:
        return _array(value, column, sizes)
    if not isinstance(value, Mapping) or set(value) != set(column.hooks):
        given = list(value) if isinstance(value, Mapping) else f"a {type(value).__name__}"
        raise ValueError(f"expected a dict with the hooks {list(column.hooks)}, not {given}")
    check = _latents if column.per_latent else _array
    cells = {}
    for hook in column.hooks:
        with naming(f"hook {hook!r}"):
            cells[hook] = check(value[hook], column, sizes)
    return cells


def _latents(value: Any, column: ColCfg, sizes: Sizes) -> Latents:
    if not isinstance(value, Mapping):
        raise ValueError(f"expected a dict of values by latent, not a {type(value).__name__}")
    with naming("its latents"):
        ids = _numbers(value.ids if isinstance(value, Latents) else list(value), np.dtype(np.int64))
    if column.sparse and isinstance(value, SparseLatents) and value.length == sizes.token:
        nonzero = _numbers(value.nonzero, np.dtype(column.dtype))
        return SparseLatents(ids, value.offsets, value.indexes, nonzero, value.length)
    arrays = []
    for latent, own in value.items():
        with naming(f"latent {latent}"):
            arrays.append(_array(own, column, sizes))
    if column.sparse:
        return SparseLatents.from_arrays(ids, arrays, sizes.token, column.dtype)
    return Latents(ids, arrays.__getitem__)


def _array(value: Any, column: ColCfg, sizes: Sizes) -> Array:
    array = _strings(value) if column.dtype == "string" else _numbers(value, np.dtype(column.dtype))
    shape = _expected(column.shape, column.axes, sizes)
    if array.shape == (0,) and len(shape) > 1:
        # An empty list cannot show its other sizes.
        array = array.reshape(0, *(size or 0 for size in shape[1:]))
    if array.shape != shape and (
        array.ndim != len(shape)
        or any(size not in (None, actual) for size, actual in zip(shape, array.shape, strict=True))
    ):
        raise ValueError(f"expected {_described(shape, column.axes)}, not the shape {array.shape}")
    if array.size > MAX_VALUES:
        raise ValueError(f"it has {array.size:,} values, and the limit for one row is {MAX_VALUES:,}")
    return array


@lru_cache(maxsize=1024)
def _expected(shape: Shape, axes: tuple[str, ...], sizes: Sizes) -> Shape:
    known = {TOKEN: sizes.token, SOURCE: sizes.source}
    for axis, size in zip(axes, shape, strict=False):
        if size is not None and known.get(axis, size) != size:
            raise ValueError(
                f"its axis {axis!r} is declared with the size {size}, and here has {known[axis]}"
            )
    return tuple(map(known.get, axes, shape)) or shape


def _described(shape: Shape, axes: tuple[str, ...]) -> str:
    sizes = ["any" if size is None else str(size) for size in shape]
    named = map("{}={}".format, axes, sizes) if axes else sizes
    return f"the shape ({', '.join(named)})" if shape else "one value"


def _strings(value: Any) -> Array:
    array = np.array(value, object)
    for text in array.flat:
        if not isinstance(text, str):
            raise ValueError(f"expected strings, not a {type(text).__name__}")
        valid_text(text)
    return array


def as_numpy(value: Any) -> Array:
    """A list, array or tensor as an array, which shares its memory where it can."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return np.asarray(value.float() if "bfloat16" in str(value.dtype) else value)
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        value = list(map(as_numpy, value))
    try:
        return np.asarray(value)
    except ValueError:
        raise ValueError("its lists differ in length, so it is not an array") from None


def _numbers(value: Any, dtype: np.dtype[Any]) -> Array:
    """Floats are rounded to the column's precision. Any other change to a value is refused."""
    if type(value) is np.ndarray and value.dtype == dtype:
        return value
    if np.ma.is_masked(value):
        if value.dtype.kind != "f":
            raise ValueError("it has masked values, which only floats can hold, as NaN")
        value = value.filled(np.nan)
    array = as_numpy(value)
    if array.dtype == dtype or not array.size:
        return array.astype(dtype, copy=False)
    if array.dtype.kind not in _ACCEPTED[dtype.kind]:
        raise ValueError(f"expected {dtype}, not {_KINDS.get(array.dtype.kind, 'objects')} ({array.dtype})")
    with np.errstate(all="ignore"):
        cast = array.astype(dtype)
        if array.dtype.kind == "f":
            changed = np.isinf(cast) & np.isfinite(array)
        else:
            changed = (cast.astype(array.dtype) != array) | ((cast < 0) != (array < 0)) | np.isinf(cast)
    if changed.any():
        raise ValueError(f"{array[changed].flat[0]} does not fit {dtype}")
    return cast
