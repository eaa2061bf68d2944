"""The lens of a store, in the form that the `logit_lens` extra has."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from inif.analysis.model.lens_writing import packed_lenses
from inif.analysis.store.table import Table
from inif.tokens.extra_column import Column

_PREFIX = "lens_"
_ARRAYS = ("top_ids", "top_logprobs", "tracked_logprobs", "entropy", "kl", "target_rank", "target_logprob")
LENS_COLUMNS = tuple(_PREFIX + name for name in (*_ARRAYS, "label_ids", "labels"))


def has_lens(store: Table) -> bool:
    return all(name in store.schema for name in LENS_COLUMNS)


def lens_column(store: Table, row: int, start: int = 0, end: int | None = None) -> Column:
    """What `add_logit_lens` would have written at the row's expanded positions from `start` up to `end`."""
    positions = store.positions(row)
    own = slice(positions.searchsorted(start), None if end is None else positions.searchsorted(end))
    arrays: Any = SimpleNamespace(**{name: store.array(_PREFIX + name, row)[own] for name in _ARRAYS})
    labels = dict(
        zip(store.array("lens_label_ids", row).tolist(), store.array("lens_labels", row), strict=True)
    )
    layers: Any = store.schema["lens_entropy"].labels.get("layer", range(arrays.entropy.shape[1]))
    packed = packed_lenses(arrays, layers, (arrays.target_rank[:, 0] > 0).tolist(), labels.__getitem__)
    return Column(positions[own].copy(), np.fromiter(packed, object, len(packed)))
