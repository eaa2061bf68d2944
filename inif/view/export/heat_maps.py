"""A heat map over all samples laid end to end. It has a scale for each, and a last one for all together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.tokens.extra_column import Column
from inif.view import scale
from inif.view.wire import Payload


def singles(values: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def runs_of(positions: Ints) -> Ints:
    """Sorted positions as flat ranges. Extras mostly come in long runs."""
    firsts = np.diff(positions, prepend=-2) != 1
    return np.column_stack([positions[firsts], positions[np.roll(firsts, -1)] + 1]).astype(np.int32).ravel()


def heat_map_payload(key: str, column: Column, offsets: Ints) -> Payload:
    """`offsets` says where each sample starts, and where the last ends."""
    edges = column.positions.searchsorted(offsets)
    common = {"key": key, "name": key, "layer": None, "extras": [key], "runs": runs_of(column.positions)}
    if (numbers := scale.as_numbers(column.values)) is not None:
        ends = np.hstack([scale.fitted_ends(key, numbers, it) for it in (edges, edges[[0, -1]])])
        lows, highs = singles(ends)
        logarithmic = scale.is_logarithmic(key)
        return common | {"values": singles(numbers), "lows": lows, "highs": highs, "logarithmic": logarithmic}
    numeric = column.where(_in_numeric_samples(column.values, edges))
    own_numbers = heat_map_payload(key, numeric, offsets) if len(numeric) else None
    return common | _categories(column.values, edges) | {"numeric": own_numbers}


def _categories(values: NDArray[Any], edges: Ints) -> Payload:
    """Only the labels that some legend names are kept. Every other value is the one past the last."""
    picks, labels = scale.as_labels(values)
    own, own_edges = scale.named_labels(picks, len(labels), edges)
    shared, _ = scale.named_labels(picks, len(labels), edges[[0, -1]])
    kept, legends = np.unique(np.append(own, shared), return_inverse=True)
    places = np.full(len(labels) + 1, len(kept))
    places[kept] = np.arange(len(kept))
    labels.append(scale.OTHER)
    return {
        "values": singles(places[picks]),
        "labels": [labels[pick] for pick in kept.tolist()],
        "legends": legends.astype(np.int32),
        "legendEdges": np.append(own_edges, len(legends)).astype(np.int32),
    }


def _in_numeric_samples(values: NDArray[Any], edges: Ints) -> NDArray[np.bool_]:
    """A sample whose own values are all numbers has a scale of numbers, whatever the others hold."""
    is_number = np.fromiter(map(scale.NUMBER_TYPES.__contains__, map(type, values)), np.bool_, len(values))
    others = np.diff((~is_number).nonzero()[0].searchsorted(edges))
    return np.repeat(others == 0, np.diff(edges))
