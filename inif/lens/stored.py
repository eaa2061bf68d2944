"""The lenses of a store. Each is the arrays of the compact form, in columns that share a prefix."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.lens import decimals
from inif.lens.compact import CompactLens
from inif.lens.lens import KEY, Objects
from inif.lens.packed import packed_from
from inif.lens.predictions import Predictions
from inif.tokens.extra_column import NO_VALUES, Column

_USUAL_PREFIX = "lens_"
_BY_TOKEN = ("top_ids", "top_logprobs", "entropy", "kl", "target_rank", "target_logprob")
_LABELS = ("label_ids", "labels")
_OTHERS = ("other_probs", "other_counts")
_TRACKING = ("tracking_ids", "tracking_targets", "tracking_logprobs", "tracking_ranks")
_FORMAT_1_OTHERS = "tracked_logprobs"
"""Store format 1 has, at each layer, the value of every layer's top ids."""


class _StoreRows(Protocol):
    @property
    def schema(self) -> Mapping[str, Any]: ...

    def positions(self, row: int) -> Ints: ...

    def array(self, column: str, row: int) -> Any: ...


def column_prefix(key: str) -> str:
    """How the columns of the lens of this name begin."""
    return _USUAL_PREFIX if key == KEY else f"{key}_"


def prefixes_in(schema: Mapping[str, Any]) -> dict[str, bool]:
    """The prefix of each lens, and whether it has the layout of store format 1."""
    found = {}
    for prefix in (name.removesuffix("top_ids") for name in schema if name.endswith("_top_ids")):
        for others in (_OTHERS, [_FORMAT_1_OTHERS]):
            if all(prefix + name in schema for name in (*_BY_TOKEN, *_LABELS, *others)):
                found[prefix] = others is not _OTHERS
    return found


def stored_lenses(store: _StoreRows) -> dict[str, "StoredLens"]:
    """By the name that each would have as an extra."""
    return {
        KEY if prefix == _USUAL_PREFIX else prefix[:-1]: StoredLens(store, prefix, is_format_1=is_format_1)
        for prefix, is_format_1 in prefixes_in(store.schema).items()
    }


class StoredLens:
    def __init__(self, store: _StoreRows, prefix: str, *, is_format_1: bool) -> None:
        self._store, self._prefix, self._is_format_1 = store, prefix, is_format_1
        config = store.schema[prefix + "top_ids"]
        self.layers: tuple[int, ...] = tuple(config.labels.get("layer", range(config.shape[1] or 0)))
        self.is_tracking = all(prefix + name in store.schema for name in _TRACKING)
        names = (*_BY_TOKEN, *_LABELS, *_OTHERS, *_TRACKING, _FORMAT_1_OTHERS)
        self.columns = [prefix + name for name in names if prefix + name in store.schema]
        self._strings: dict[int, str] = {}
        """Of the ids that were asked for. All rows have one vocabulary."""

    def lens(self, rows: Sequence[int], offsets: Sequence[int]) -> CompactLens:
        """Of one or more rows, each moved by its offset. Only the arrays that are read touch the disk."""
        by_row = list(map(self._store.positions, rows))
        positions = np.concatenate(by_row) + np.repeat(offsets, list(map(len, by_row)))
        return CompactLens(
            positions, self.layers, partial(self._joined, rows), _RowLabels(self, rows), is_rounded=False
        )

    def column(self, row: int, start: int = 0, end: int | None = None) -> Column:
        """What `add_logit_lens` would have written at the row's positions from `start` up to `end`."""
        positions = self._store.positions(row)
        own = slice(positions.searchsorted(start), None if end is None else positions.searchsorted(end))
        if not len(positions[own]):
            return NO_VALUES
        arrays = {name: self._array(name, row)[own] for name in (*_BY_TOKEN, *_TRACKING)} | self._others(
            row, own
        )
        ids, labels = (self._array(name, row) for name in _LABELS)
        packed = packed_from(arrays, self.layers, lambda token_id: labels[ids.searchsorted(token_id)])
        return Column(positions[own].copy(), np.fromiter(packed, object, len(packed)))

    def strings(self, ids: list[int], rows: Sequence[int]) -> list[str]:
        """The ids are among those that these rows have."""
        missing = np.array([it for it in ids if it not in self._strings], np.int64)
        for row in rows:
            if len(missing) and (is_here := np.isin(missing, own := self._array("label_ids", row))).any():
                labels, found = self._array("labels", row), missing[is_here]
                self._strings.update(
                    zip(found.tolist(), map(labels.__getitem__, own.searchsorted(found)), strict=True)
                )
                missing = missing[~is_here]
        if len(missing):
            raise ValueError(f"the store is damaged: {self._prefix}labels lacks the id {missing[0]}")
        return list(map(self._strings.__getitem__, ids))

    def _joined(self, rows: Sequence[int], name: str, layers: slice | None = None) -> NDArray[Any]:
        if name == "other_logprobs":
            return np.concatenate([self._others(row, slice(None))[name] for row in rows])
        arrays = [
            self._array(name, row) if layers is None else self._array(name, row)[:, layers] for row in rows
        ]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def _array(self, name: str, row: int) -> Any:
        if name in _TRACKING and not self.is_tracking:
            layers = [len(self.layers)] * (name in _TRACKING[2:])
            return np.zeros((len(self._store.positions(row)), *layers, 0), np.int8)
        return self._store.array(self._prefix + name, row)

    def _others(self, row: int, tokens: slice) -> dict[str, NDArray[Any]]:
        if self._is_format_1:
            names = (*_BY_TOKEN[:2], _FORMAT_1_OTHERS, *_BY_TOKEN[2:])
            arrays = Predictions(*(self._array(name, row)[tokens] for name in names)).compact()
            return {name: arrays[name] for name in ("other_logprobs", "other_counts")}
        probs, counts = (self._array(name, row) for name in _OTHERS)
        start, size = (int(it.sum()) * decimals.WIDTH for it in (counts[: tokens.start or 0], counts[tokens]))
        return {
            "other_logprobs": decimals.to_logprobs(probs[start : start + size]),
            "other_counts": counts[tokens],
        }


class _RowLabels:
    """In a store, a candidate is its id."""

    def __init__(self, lens: StoredLens, rows: Sequence[int]) -> None:
        self._lens, self._rows = lens, rows

    def tokens(self, numbers: Ints) -> Objects:
        return np.fromiter(self._lens.strings(numbers.tolist(), self._rows), object, len(numbers))

    def ids(self, numbers: Ints) -> Ints:
        return numbers
