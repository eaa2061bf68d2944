"""One extra as a heat map: a number for each token, and the scale to read it by."""

import re
from collections.abc import Mapping

import numpy as np

from inif.lens import reading as lens
from inif.search import stored_lens
from inif.search.stored import Store
from inif.tokens.extra_column import Column
from inif.view.scale import heat_numbers as heat_numbers
from inif.view.wire import Payload, bounded_array

_LENS_VALUE = re.compile(
    rf"lens\.(?:{lens.DEPTH}|(?P<name>{'|'.join(lens.MEASURES)})\(\s*(?P<layer>-?[0-9]{{1,6}})?\s*\))"
)


def heat_source(key: str, extras: Mapping[str, Column]) -> str:
    """The extra behind a heat map: its namesake, or the lens for `lens.entropy(7)` and the like."""
    return lens.KEY if key not in extras and _LENS_VALUE.fullmatch(key) else key


def lens_heat_payload(
    key: str, column: Column, length: int, store: Store | None = None, row: int | None = None
) -> Payload | None:
    match = _LENS_VALUE.fullmatch(key)
    if not match:
        return None
    name, layer = match["name"] or lens.DEPTH, int(match["layer"] or lens.LAST)
    measured = lens.measure(column, name, layer)
    if store is not None and row is not None and stored_lens.lens_layers(store):
        measured = measured.without(store.positions(row)).updated(
            stored_lens.measure(store, row, name, layer)
        )
    if not measured:
        return None
    payload = heat_payload(key, measured, length)
    return as_ranks(payload) if match["name"] == "rank" else payload


def as_ranks(scale: Payload) -> Payload:
    """Ranks run into the thousands, and the first few matter most."""
    return scale | {"low": 1, "high": max(10, scale["high"]), "logarithmic": True}


def heat_payload(key: str, column: Column, length: int, scale: Payload | None = None) -> Payload:
    """The scale is fitted to these values unless one is given."""
    numbers, scale = heat_numbers(key, column.values, scale)
    values = np.full(length, np.nan, np.float32)
    with np.errstate(over="ignore"):
        values[column.positions] = numbers
    return {"key": key, "values": bounded_array(values), **scale}
