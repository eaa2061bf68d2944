"""The numbers by layer that a page's grid can draw, by sample and then by name."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from inif.samples.sample import Sample
from inif.search.stored import StoredColumn
from inif.tokens.columns import Columns
from inif.tokens.extra_column import Column
from inif.view.export.heat_maps import singles
from inif.view.layer_arrays import LayerArray, extra_array, extras_by_layer, stored_array
from inif.view.wire import Payload


def arrays_payload(
    samples: Sequence[Columns], extras: Mapping[str, Column], lens_keys: Collection[str]
) -> dict[str, Payload]:
    """Of the samples' extras."""
    found: dict[str, Payload] = {}
    if any(column.values.dtype == object and key not in lens_keys for key, column in extras.items()):
        for number, columns in enumerate(samples):
            for key in (key for key in extras_by_layer(columns) if key not in lens_keys):
                array = extra_array(columns.extras[key])
                found.setdefault(str(number), {})[key] = _payload(array, len(columns))
    return found


def add_stored_array(page: Payload, samples: Sequence[Sample], column: StoredColumn) -> None:
    for number, (sample, length) in enumerate(zip(samples, np.diff(page["offsets"]).tolist(), strict=True)):
        if (row := column.store.row_of(sample)) is not None and len(column.store.positions(row)):
            own = page["arrays"].setdefault(str(number), {})
            own[column.reference] = _payload(stored_array(column, row), length)


def _payload(array: LayerArray, length: int) -> Payload:
    positions = None if array.positions is None else array.positions.astype(np.int32)
    return {"outline": array.outline(length), "positions": positions, "values": singles(array.values.ravel())}
