"""A column as a heat map: a number for each token, and the scale to read it by."""

import numpy as np

from inif.tokens.extra_column import Column
from inif.view.scale import heat_numbers
from inif.view.wire import Payload, bounded_array


def heat_payload(key: str, column: Column, length: int, scale: Payload | None = None) -> Payload:
    """The scale is fitted to these values unless one is given."""
    numbers, scale = heat_numbers(key, column.values, scale)
    values = np.full(length, np.nan, np.float32)
    with np.errstate(over="ignore"):
        values[column.positions] = numbers
    return {"key": key, "values": bounded_array(values), **scale}
