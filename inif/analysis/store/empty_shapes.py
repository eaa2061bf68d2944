"""The shapes of empty arrays, which nested lists cannot hold: (0, 5) and (0, 7) are both `[]`.

They are kept beside the rows, so that other programs still read plain empty lists.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from inif.analysis.store.latents import Latents
from inif.analysis.store.rows import Row
from inif.analysis.store.schema import OpSchema

EmptyShapes = dict[str, dict[str, Any]]
"""By sample id and column: a shape, or shapes by hook and by latent."""


def noting_shapes(rows: Iterable[Row], columns: OpSchema, noted: EmptyShapes) -> Iterator[Row]:
    """Pass the rows on, and add the shapes of their empty arrays to `noted`."""
    # With one varying size, an empty array can have only one shape. Strings are read as lists.
    names = [name for name, it in columns.items() if it.shape.count(None) > 1 and it.dtype != "string"]
    for row in rows:
        if names and (shapes := _shapes({name: row[name] for name in names})):
            noted[row["sample_id"].item()] = shapes
        yield row


def _shapes(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): shapes for key, own in value.items() if (shapes := _shapes(own))}
    return list(value.shape) if isinstance(value, np.ndarray) and not value.size else None


def with_shapes(value: Any, shapes: Any) -> Any:
    """A value as it was read, with the shapes that were noted for it."""
    if not shapes:
        return value
    if isinstance(value, Latents):
        return Latents(value.ids, lambda at: with_shapes(value.value_at(at), shapes.get(str(value.ids[at]))))
    if isinstance(value, dict):
        return {key: with_shapes(own, shapes.get(key)) for key, own in value.items()}
    return value.reshape(shapes) if isinstance(value, np.ndarray) and not value.size else value
