"""The lenses of a document: their cells, and a finished heat map for each measure and layer."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.lens import reading as lens
from inif.tokens.extra_column import Column
from inif.view.export.heat_maps import heat_map_payload, singles
from inif.view.export.lens_cells import LensCells
from inif.view.wire import Payload


class Lenses:
    def __init__(self, key: str, column: Column, offsets: Ints) -> None:
        self._key = key
        self._offsets = offsets
        self._column = column
        self._cells = cells = LensCells(column)
        self.undrawn = column.where(cells.per_token <= 0)
        """The values with no layers to draw, which the inspector shows as any other extra."""
        self._owners = np.arange(len(column)).repeat(cells.per_token.clip(0))
        sizes = cells.arrays["sizes"]
        self._with_top = sizes.nonzero()[0]
        self._top_places = (sizes.cumsum() - sizes)[self._with_top]
        self._tops = cells.arrays["picks"][self._top_places]

    def payload(self) -> Payload:
        cells = self._cells
        return {
            "positions": self._column.positions,
            "perToken": cells.per_token,
            "candidates": [
                {"key": _key(token if id is None else id), "token": token} for token, id in cells.candidates
            ],
            "trackedKeys": list(map(_key, cells.tracked_keys)),
            **{name: _narrow(array) for name, array in cells.arrays.items()},
        }

    def heat_maps(self) -> Iterator[Payload]:
        """As `lens.measure` gives them, which would parse every lens again for each."""
        arrays, layers = self._cells.arrays, self._cells.arrays["layers"]
        strings = np.array([token for token, _ in self._cells.candidates], object)
        measures = {
            "top": (self._with_top, strings[self._tops]),
            "prob": _known(self._with_top, arrays["probs"][self._top_places]),
            **{
                name: _known(np.arange(len(layers)), arrays["target_rank" if name == "rank" else name])
                for name in ("entropy", "kl", "rank", "target_prob")
            },
        }
        is_last = np.diff(self._owners, append=-1) != 0
        for name, (cells, values) in measures.items():
            own_layers = layers[cells]
            for layer in (*np.unique(own_layers).tolist(), lens.LAST):
                chosen = is_last[cells] if layer == lens.LAST else own_layers == layer
                if chosen.any():
                    yield self._heat_map(name, layer, cells[chosen], values[chosen])
        if len(settled := self._settled_cells()):
            yield self._heat_map(lens.DEPTH, None, settled, layers[settled].astype(np.float64))

    def _heat_map(self, measure: str, layer: int | None, cells: Ints, values: NDArray[Any]) -> Payload:
        name = f"{'lens' if self._key == lens.KEY else self._key}.{measure}"
        key = name if layer is None else f"{name}({layer})"
        column = Column(self._column.positions[self._owners[cells]], values)
        return heat_map_payload(key, column, self._offsets) | {
            "name": name,
            "layer": layer,
            "extras": [self._key],
        }

    def _settled_cells(self) -> Ints:
        """For each token, the cell from which its top candidate stays the final one."""
        owners = self._owners[self._with_top]
        is_last = np.diff(owners, append=-1) != 0
        lasts = is_last.nonzero()[0]
        finals = self._tops[lasts].repeat(np.diff(lasts, prepend=-1))
        tokens, ids = (_numbered([pair[side] for pair in self._cells.candidates]) for side in (0, 1))
        lacks_id = (ids[self._tops] < 0) | (ids[finals] < 0)
        differs = np.where(lacks_id, tokens[self._tops] != tokens[finals], ids[self._tops] != ids[finals])
        # Each run of agreeing cells starts after one that differs, or after the token before.
        starts = np.concatenate([[0], (differs | is_last).nonzero()[0] + 1])
        settled: Ints = self._with_top[starts[starts.searchsorted(lasts, "right") - 1]]
        return settled


def _key(key: int | str) -> str:
    return f"={key}" if isinstance(key, str) else f"#{key}"


def _known(cells: Ints, values: NDArray[np.float64]) -> tuple[Ints, NDArray[Any]]:
    known = ~np.isnan(values)
    return cells[known], values[known]


def _numbered(values: list[Any]) -> Ints:
    """Equal values get equal numbers, and None gets -1."""
    numbers: dict[Any, int] = {None: -1}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)


def _narrow(array: NDArray[Any]) -> NDArray[Any]:
    """A lens is shown to three digits, so single precision is plenty."""
    if array.dtype.kind == "f":
        return singles(array)
    return array.astype(np.uint16) if array.max(initial=0) < 1 << 16 else array
