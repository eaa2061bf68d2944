"""The extras of all samples laid end to end, as the inspector shows them."""

from typing import Any

import numpy as np

from inif.base.ranges import Ints
from inif.base.values import loads
from inif.tokens.extra_column import Column
from inif.view.export.heat_maps import heat_map_payload, runs_of
from inif.view.inspector import extra_payload
from inif.view.wire import Payload


def floats_payload(key: str, column: Column, offsets: Ints) -> Payload:
    """A heat map whose values are exact, so that it serves the inspector too."""
    heat = heat_map_payload(key, column, offsets)
    is_exact = np.array_equal(heat["values"], column.values, equal_nan=True)
    return heat if is_exact else heat | {"values": column.values}


def objects_payload(key: str, column: Column) -> Payload:
    """Each different value once."""
    places: dict[tuple[type, Any], int] = {}
    # By type too, because 1, 1.0 and True are equal.
    picks = [
        places.setdefault((type(value), value), len(places)) for value in column.as_json().values.tolist()
    ]
    shown = [extra_payload(key, loads(value) if kind is bytes else value) for kind, value in places]
    return {"key": key, "runs": runs_of(column.positions), "picks": np.array(picks, np.int32), "shown": shown}
