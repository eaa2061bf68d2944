"""The lenses of a document: their arrays, and a finished heat map for each measure and layer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints, offsets_of
from inif.lens.columns import lenses_in
from inif.lens.lens import KEY, LAST, NO_CANDIDATE, Floats, Lens
from inif.lens.measures import CORRECT, MEASURES, OF_ALL_LAYERS, TOP, top_tokens
from inif.lens.targets import current_targets
from inif.tokens.extra_column import Column
from inif.view.export.heat_maps import heat_map_payload, singles
from inif.view.lens import CandidateList
from inif.view.wire import Payload

_UNREADABLE, _EMPTY = -1, -2


class Lenses:
    """Each part of the column is read once, since parsed JSON is too large to keep."""

    def __init__(self, key: str, column: Column, offsets: Ints, targets: Sequence[str | None]) -> None:
        self._key, self._column, self._offsets, self._targets = key, column, offsets, targets
        self._candidates = CandidateList()
        self._parts: list[Payload] = []
        self._measured: dict[tuple[str, int | None], list[Column]] = defaultdict(list)
        self._part_of = np.full(len(column), _UNREADABLE, np.int32)
        self._row_of = np.zeros(len(column), np.int32)
        for lens in lenses_in(column):
            [rows] = lens.is_readable.nonzero()
            places = column.positions.searchsorted(lens.positions[rows])
            self._part_of[places], self._row_of[places] = len(self._parts) if lens.layers else _EMPTY, rows
            if lens.layers:
                measures = {name: measure(lens) for name, measure in MEASURES.items() if name != CORRECT}
                self._parts.append(self._part(lens, measures))
                self._measure(lens, measures)
        self.undrawn = column.where(self._part_of < 0)
        """The values with no layers to draw, which the inspector shows as any other extra."""

    def payload(self) -> Payload:
        return {
            "positions": self._column.positions,
            "partOf": self._part_of,
            "rowOf": self._row_of,
            "parts": self._parts,
            "candidates": self._candidates.payload(),
        }

    def _part(self, lens: Lens, measures: dict[str, Floats]) -> Payload:
        """A lens is shown to three digits, so single precision is plenty."""
        paths, tracked = lens.trajectories, lens.tracked
        owners = self._offsets.searchsorted(lens.positions, "right") - 1
        is_known = ~np.isnan(paths.probs)
        numbers = {
            **{name: measures[name] for name in ("prob", "entropy", "kl", "rank", "target_prob")},
            "pathProbs": paths.probs[is_known],
            "trackedProbs": np.exp(tracked.logprobs),
            "trackedRanks": tracked.ranks,
        }
        own = [it.ravel() for it in (lens.top, paths.candidates, tracked.candidates)]
        numbered = self._candidates.numbers(lens, np.concatenate(own))
        candidates = np.split(numbered, offsets_of(map(len, own))[1:-1])
        return {
            "layers": list(lens.layers),
            "topCount": lens.top.shape[2],
            "trackedCount": tracked.candidates.shape[1],
            "pathStarts": paths.starts.astype(np.int32),
            "isKnown": np.packbits(is_known, bitorder="little"),
            "knownStarts": np.append(0, is_known.sum(axis=1).cumsum())[paths.starts].astype(np.int32),
            "isTarget": current_targets(lens, self._targets, owners).astype(np.uint8).ravel(),
            **{name: singles(array.ravel()) for name, array in numbers.items()},
            **dict(zip(("top", "paths", "tracked"), map(_narrow, candidates), strict=True)),
        }

    def _measure(self, lens: Lens, measures: dict[str, Floats]) -> None:
        strings, places = top_tokens(lens)
        found = {TOP: (np.append(strings, [None])[places], places >= 0)}
        for name, measured in measures.items():
            values = measured.astype(np.float64).reshape(len(lens.positions), -1)
            found[name] = values, ~np.isnan(values)
        for name, (values, known) in found.items():
            layers = [(0, None)] if name in OF_ALL_LAYERS else [*enumerate(lens.layers), (-1, LAST)]
            for at, layer in layers:
                if (own := known[:, at]).any():
                    self._measured[name, layer].append(Column(lens.positions[own], values[own, at]))

    def heat_maps(self) -> Iterator[Payload]:
        for (measure, layer), parts in self._measured.items():
            name = f"{'lens' if self._key == KEY else self._key}.{measure}"
            positions = np.concatenate([part.positions for part in parts])
            order = positions.argsort(kind="stable")
            column = Column(positions[order], np.concatenate([part.values for part in parts])[order])
            heat = heat_map_payload(name if layer is None else f"{name}({layer})", column, self._offsets)
            yield heat | {"name": name, "layer": layer, "extras": [self._key]}


def _narrow(numbers: Ints) -> NDArray[Any]:
    """They count from 1, so that `NO_CANDIDATE` is 0 and most fit two bytes."""
    numbers = numbers - NO_CANDIDATE
    return numbers.astype(np.uint16) if numbers.max(initial=0) < 1 << 16 else numbers
