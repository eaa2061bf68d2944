"""Lens values from a store's arrays, which is far quicker than building each token's lens to read them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.lens import reading as lens
from inif.search.stored import Store, column_of
from inif.tokens.extra_column import NO_VALUES, Column


def lens_layers(store: Store) -> Sequence[int]:
    """Empty if the store has no lens."""
    if (config := store.schema.get("lens_top_ids")) is None:
        return ()
    layers: Sequence[int] = config.labels.get("layer", range(config.shape[1] or 0))
    return layers


def measure(store: Store, row: int, name: str, layer: int = lens.LAST) -> Column:
    """`lens.measure` of a row's lens."""
    layers = lens_layers(store)
    if (wanted := lens.counted_back(layer, max(layers))) not in layers:
        return NO_VALUES
    return column_of(store.positions(row), _values(store, row, name, layers, layers.index(wanted)))


def _values(store: Store, row: int, name: str, layers: Sequence[int], index: int) -> NDArray[Any]:
    def array(column: str) -> NDArray[Any]:
        found: NDArray[Any] = store.array(f"lens_{column}", row)
        return found

    found: NDArray[Any]
    match name:
        case "top":
            places = array("label_ids").searchsorted(array("top_ids")[:, index, 0])
            found = np.array(array("labels"), object)[places]
        case "prob":
            found = np.exp(array("top_logprobs")[:, index, 0], dtype=np.float64)
        case "target_prob":
            found = np.exp(array("target_logprob")[:, index], dtype=np.float64)
        case "rank":
            ranks = array("target_rank")[:, index]
            found = np.where(ranks > 0, ranks, np.nan)
        case lens.DEPTH:
            order = np.argsort(layers)[::-1]
            tops = array("top_ids")[:, order, 0]
            agreeing = np.logical_and.accumulate(tops == tops[:, :1], axis=1).sum(axis=1)
            found = np.array(layers, np.float64)[order][agreeing - 1]
        case _:
            found = array(name)[:, index]
    return found
