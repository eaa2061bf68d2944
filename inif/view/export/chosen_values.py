"""Heat maps that were asked for by name. The page cannot work values out, so each is worked out here."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from inif.samples.sample import Sample
from inif.search.errors import QueryError
from inif.search.stored import Axis, Pick, Slice, Store, StoredColumn
from inif.view.coloring import Coloring
from inif.view.export.heat_maps import heat_map_payload
from inif.view.stored import sources_payload, view_payload
from inif.view.wire import Payload

_MAX_SLICES = 2_000
_MAX_VALUES = 25_000_000
_LISTED_AXES = ("layer", "head", "hook")


class ChosenValues:
    """It adds to `page`, the payload of these samples."""

    def __init__(self, samples: Sequence[Sample], store: Store | None, page: Payload) -> None:
        self._samples, self._store, self._page = samples, store, page
        self._keys = {heat["key"] for heat in page["heatMaps"]}
        self._slices: dict[str, list[Slice]] = defaultdict(list)

    def add(self, value: str, *, whole: bool = False) -> str:
        """Returns the value's key. With `whole`, the bare name of a stored column stands for all of it."""
        coloring = Coloring(value, self._samples, self._store)
        chosen = coloring.slice
        if chosen and _has_controls(chosen):
            self._slices[chosen.column.name] += [chosen, *_along_axes(chosen) * (whole and "(" not in value)]
        elif coloring.key not in self._keys:
            if not self._add_heat_map(coloring):
                note = coloring.parsed()["note"] or ""
                raise ValueError(f"no token has a value for {value!r} to colour by. {note}".strip())
            self._page["catalog"]["extras"].append({"key": coloring.key, "scalar": True})
        return coloring.key

    def stored(self) -> Payload:
        """The store's part of a lesson. Each control offers what was named along its axis."""
        offered = [(named[0], _offered_picks(named)) for named in self._slices.values()]
        self._check_size(offered)
        sources = {}
        for first, picks in offered:
            for chosen in _combinations(first.column, picks):
                if chosen.needs_a_token:
                    sources[chosen.key] = {"slice": _parsed(chosen), "samples": list(self._sources(chosen))}
                else:
                    self._add_slice(chosen)
        return {"views": [_view(first, picks) for first, picks in offered], "sources": sources}

    def _add_slice(self, chosen: Slice) -> None:
        try:
            coloring = Coloring(chosen.key, self._samples, self._store)
        except QueryError:
            # One hook need not have the latent that was named for another. The page says that it lacks it.
            return
        if self._add_heat_map(coloring):
            self._page["heatMaps"][-1]["slice"] = _parsed(chosen)

    def _add_heat_map(self, coloring: Coloring) -> bool:
        if len(column := coloring.column()):
            heat = heat_map_payload(coloring.key, column, self._page["offsets"])
            self._page["heatMaps"].append(heat | {"extras": sorted(coloring.extras)})
            self._keys.add(coloring.key)
        return bool(len(column))

    def _sources(self, chosen: Slice) -> Iterator[list[Payload | None]]:
        for sample, length in zip(self._samples, np.diff(self._page["offsets"]).tolist(), strict=True):
            row = chosen.column.store.row_of(sample)
            yield [] if row is None else [sources_payload(chosen, row, at, length) for at in range(length)]

    def _check_size(self, offered: list[tuple[Slice, list[list[Pick]]]]) -> None:
        lengths = np.diff(self._page["offsets"]).astype(np.int64)
        for first, picks in offered:
            column, count = first.column, math.prod(map(len, picks))
            is_stored = [column.store.row_of(sample) is not None for sample in self._samples]
            values = count * int((lengths[is_stored] ** (1 + column.is_pairs)).sum())
            if count > _MAX_SLICES or values > _MAX_VALUES:
                raise ValueError(
                    f"{count:,} slices of {column.name} with {values:,} values are too much for a page; "
                    f"name fewer, as in {first.key}, or export fewer samples"
                )


def _has_controls(chosen: Slice) -> bool:
    """Whether the page's controls for its column can lead to it. Any other has a menu entry of its own."""
    column = chosen.column
    return len(chosen.picks) == len(column.axes) and (not chosen.shifted or _shifts(column))


def _shifts(column: StoredColumn) -> bool:
    return bool(column.config.predicts_next) and not column.is_pairs


def _along_axes(chosen: Slice) -> list[Slice]:
    """A slice for each layer, head and hook."""
    return [
        Slice(chosen.column, [*chosen.picks[:place], label, *chosen.picks[place + 1 :]])
        for place, axis in enumerate(chosen.column.axes)
        if axis.name in _LISTED_AXES or (not isinstance(axis.labels, range) and axis.name != "latent")
        for label in axis.labels or ()
    ]


def _offered_picks(named: list[Slice]) -> list[list[Pick]]:
    return [list(dict.fromkeys(picks)) for picks in zip(*(it.picks for it in named), strict=True)]


def _combinations(column: StoredColumn, picks: list[list[Pick]]) -> Iterable[Slice]:
    for shifted, *own in product({False, _shifts(column)}, *picks):
        yield Slice(column, own, bool(shifted))


def _parsed(chosen: Slice) -> Payload:
    return {"column": chosen.column.name, "picks": chosen.picks, "shifted": chosen.shifted}


def _view(first: Slice, picks: list[list[Pick]]) -> Payload:
    axes = list(map(_narrowed, first.column.axes, picks))
    return view_payload(first.column) | {"axes": axes, "latents": False}


def _narrowed(axis: Axis, picks: list[Pick]) -> Payload:
    labels = [pick for pick in picks if pick not in axis.summaries]
    return {
        "name": axis.name,
        "labels": sorted(labels, key=lambda label: axis.index(label) or 0),
        "size": None,
        "summaries": [pick for pick in picks if pick in axis.summaries],
        "initial": picks[0],
    }
