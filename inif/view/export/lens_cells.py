"""A column of lenses as arrays, whichever shape each was written in. A cell is one layer of one token."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.lens import reading as lens
from inif.lens.reading import Reading
from inif.tokens.extra_column import Column

MEASURES = ("entropy", "kl", "target_rank", "target_prob")
# Parsed lenses take many times the memory of their arrays.
_TOKENS_AT_ONCE = 250
_LARGEST_RANK = 2**53
_decode_usual = msgspec.json.Decoder(dict[str, Reading]).decode
_TOP_K = attrgetter("top_k")


class LensCells:
    """The lists of candidates and of tracked probabilities are laid end to end, with a count per cell."""

    def __init__(self, column: Column) -> None:
        self.candidates: dict[tuple[str, int | None], int] = defaultdict(count().__next__)
        """The number of each token and id."""
        self.tracked_keys: dict[int | str, int] = defaultdict(count().__next__)
        self._layers_by_names: dict[tuple[str, ...], list[int]] = {}
        values = column.as_json().values.tolist()
        parts = [
            self._read(values[at : at + _TOKENS_AT_ONCE]) for at in range(0, len(values), _TOKENS_AT_ONCE)
        ]
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        self.per_token: Ints = arrays.pop("perToken")
        """How many cells each has, or -1 if its value has no shape that we know."""
        self.arrays = arrays

    def _read(self, values: list[Any]) -> dict[str, NDArray[Any]]:
        found = list(map(self._readings, values))
        readings = [reading for it in found if it for reading in it[1]]
        listed = list(chain.from_iterable(map(_TOP_K, readings)))
        sizes = _integers(map(len, map(_TOP_K, readings)))
        picks = _integers(map(self.candidates.__getitem__, map(attrgetter("token", "id"), listed)))
        probs = np.array([candidate.prob for candidate in listed], np.float64)
        order = _most_likely_first(probs, sizes)
        tracked: list[dict[Any, Any]] = [
            it.tracked | it.tracked_tokens if it.tracked_tokens else it.tracked for it in readings
        ]
        return {
            "perToken": _integers(len(it[0]) if it else -1 for it in found),
            "layers": _integers(chain.from_iterable(it[0] for it in found if it)),
            "sizes": sizes,
            "picks": picks[order],
            "probs": probs[order],
            "trackedSizes": _integers(map(len, tracked)),
            "trackedPicks": _integers(map(self.tracked_keys.__getitem__, chain.from_iterable(tracked))),
            "trackedProbs": _floats(list(chain.from_iterable(map(dict.values, tracked)))),
            **{name: _floats(list(map(attrgetter(name), readings))) for name in MEASURES},
        }

    def _readings(self, packed: Any) -> tuple[list[int], Iterable[Reading]] | None:
        """One call reads a lens whose layers are in order and all have candidates, as most do."""
        try:
            by_name = _decode_usual(packed) if type(packed) is bytes else {}
        except ValueError:
            by_name = {}
        names = tuple(by_name)
        if names in self._layers_by_names and all(map(_TOP_K, by_name.values())):
            return self._layers_by_names[names], by_name.values()
        if (by_layer := lens.readings(packed)) is None:
            return None
        if names and names == tuple(map(lens.layer_name, by_layer)):
            self._layers_by_names[names] = list(by_layer)
        return list(by_layer), by_layer.values()


def _integers(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int32)


def _floats(values: list[Any]) -> NDArray[np.float64]:
    """None becomes NaN."""
    try:
        return np.array(values, np.float64)
    except OverflowError:
        return _floats([it and max(0, min(it, _LARGEST_RANK)) for it in values])


def _most_likely_first(probs: NDArray[np.float64], sizes: Ints) -> Ints:
    """The order of each cell's candidates. A cell that lacks a probability keeps its own."""
    cells = np.arange(len(sizes)).repeat(sizes)
    has_gaps = np.bincount(cells[np.isnan(probs)], minlength=len(sizes)) > 0
    keys = np.where(has_gaps[cells], 0, -probs)
    if len(probs) and (sizes == sizes[0]).all():
        by_cell = keys.reshape(len(sizes), -1).argsort(kind="stable")
        return np.asarray(by_cell.ravel() + cells * sizes[0])
    return np.lexsort((keys, cells))
