"""Slices of an analysis store's columns as values on tokens.

A slice is written as a call with one pick for each axis besides the tokens, such as `attention(5, "mean")`.
"""

import json
import keyword
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.lens.stored import StoredLens
from inif.search.errors import QueryError
from inif.tokens.extra_column import NO_VALUES, Column

Pick = int | str

PREFIX = "store."
_TOKEN, _SOURCE = "token", "source"
_SUMMARIES: dict[str, Callable[..., Any]] = {"mean": np.mean, "max": np.max, "norm": np.linalg.norm}
_USUAL_SUMMARY = {"head": "mean", "width": "norm", "latent": "max"}


@runtime_checkable
class Store(Protocol):
    """What is read of an `AnalysisStore`."""

    @property
    def schema(self) -> Mapping[str, Any]: ...

    @property
    def lenses(self) -> Mapping[str, StoredLens]: ...

    def __len__(self) -> int: ...

    def check(self, source: Any) -> None: ...

    def row_of(self, sample: Any) -> int | None: ...

    def positions(self, row: int) -> Ints: ...

    def array(self, column: str, row: int) -> Any: ...

    def graph_in(self, row: int) -> Any: ...


def checked_store(store: object) -> Store:
    if not isinstance(store, Store):
        raise ValueError(f"store must be an AnalysisStore, not a {type(store).__name__}")
    return store


@dataclass(frozen=True)
class Axis:
    name: str
    labels: Sequence[Pick] | None
    """None if its size differs from row to row."""
    summaries: tuple[str, ...] = ()
    has_end: bool = True
    """Whether a negative pick counts back from its last entry."""

    @property
    def initial(self) -> Pick:
        if (usual := _USUAL_SUMMARY.get(self.name)) in self.summaries:
            return usual
        place = -1 if self.name == "layer" else 0
        return self.labels[place] if self.labels else place

    def resolved(self, pick: Pick) -> Pick:
        """A label or a summary. A negative number counts back from the last label."""
        labels = self.labels
        is_place = type(pick) is int and (pick >= 0 or self.has_end)
        if pick in self.summaries or (pick in labels if labels else is_place):
            return pick
        if labels and type(pick) is int and -len(labels) <= pick < 0:
            return labels[pick]
        listed = ["a number from 0"] if labels is None else list(map(json.dumps, labels[:9]))
        if labels and len(labels) > 9:
            listed[-1:] = "...", json.dumps(labels[-1])
        choices = ", ".join([*listed, *map(json.dumps, self.summaries)])
        raise QueryError(f"there is no {self.name} {json.dumps(pick)}; try {choices}")

    def index(self, pick: Pick) -> int | None:
        """None for a summary."""
        if self.labels and pick in self.labels:
            return self.labels.index(pick)
        return pick if isinstance(pick, int) else None


class StoredColumn:
    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self.config = config = store.schema[name]
        self._names = config.axes or tuple(f"axis {number}" for number in range(len(config.shape)))
        textual = [number for number, axis in enumerate(self._names) if axis in (_TOKEN, _SOURCE)]
        textual.sort(key=lambda number: self._names[number] != _TOKEN)
        self._textual = textual[:2]
        self._free = [number for number in range(len(self._names)) if number not in self._textual]
        self._nesting: int = config.by_hook + config.per_latent
        self.on_tokens = bool(textual)
        self.is_pairs = len(textual) > 1
        self._summaries = () if config.dtype == "string" else tuple(_SUMMARIES)

    @cached_property
    def axes(self) -> list[Axis]:
        """Those that need a pick, in the order of a call."""
        config = self.config
        axes = [Axis("hook", config.hooks)] if config.by_hook else []
        axes += [Axis("latent", config.latents or None, ("max",), has_end=False)] if config.per_latent else []
        for number in self._free:
            name, size = self._names[number], config.shape[number]
            axes.append(Axis(name, config.labels.get(name, size and range(size)), self._summaries))
        return axes

    def completed(self, picks: Sequence[Pick]) -> list[Pick]:
        """With the usual pick for each of `axes` that has none. A last one may name the source of a pair."""
        axes = [*self.axes, *[Axis(_SOURCE, None, self._summaries, has_end=False)] * self.is_pairs]
        if len(picks) > len(axes):
            raise QueryError(f"write {self.usage}")
        return list(map(Axis.resolved, axes, [*picks, *(axis.initial for axis in self.axes[len(picks) :])]))

    @property
    def reference(self) -> str:
        """How an expression names it, whatever extras there are."""
        is_plain = self.name.isidentifier() and not keyword.iskeyword(self.name)
        return PREFIX + self.name if is_plain else f"store[{json.dumps(self.name, ensure_ascii=False)}]"

    @property
    def usage(self) -> str:
        names = [axis.name for axis in self.axes] + [_SOURCE] * self.is_pairs
        return f"{self.name}({', '.join(names)})" if names else f"{self.name} without brackets"

    def size(self, place: int, row: int, picks: Sequence[Pick]) -> int:
        """How many entries a row has along one of the `axes` of its array."""
        array = self._array(row, picks)
        return 0 if array is None else int(array.shape[self._free[place - self._nesting]])

    def check_picks(self, picks: Sequence[Pick]) -> None:
        """Raise QueryError for a pick that no row has, along an axis whose size differs from row to row."""
        rows = range(len(self.store))
        for place, (axis, pick) in enumerate(zip(self.axes, picks, strict=False)):
            if place >= self._nesting and axis.labels is None and isinstance(pick, int):
                most = 0
                for row in rows:
                    if -(most := max(most, self.size(place, row, picks))) <= pick < most:
                        break
                else:
                    if most:
                        raise QueryError(f"there is no {axis.name} {pick}; try 0 to {most - 1}")
        source = picks[-1] if len(picks) > len(self.axes) else None
        if isinstance(source, int) and rows and not any(self._has_source(row, picks, source) for row in rows):
            raise QueryError(f"no row of {self.name} has a source at position {source}")
        count, latent = self._latent_count(picks), self._latent(picks)
        if latent is not None and count is not None and latent >= count:
            raise QueryError(f"there is no latent {latent}; try 0 to {count - 1}")

    def has_latent(self, picks: Sequence[Pick]) -> bool:
        """False if the store does not say how many latents there are, and has only lower ones."""
        if (latent := self._latent(picks)) is None or self.config.latents or self._latent_count(picks):
            return True
        by_row = (self._unnested(row, picks[:1]) for row in range(len(self.store)))
        return any(found is not None and found.ids.max(initial=-1) >= latent for found in by_row)

    def _latent(self, picks: Sequence[Pick]) -> int | None:
        return picks[1] if self.config.per_latent and isinstance(picks[1], int) else None

    def _latent_count(self, picks: Sequence[Pick]) -> int | None:
        counts: Sequence[int] = self.config.latent_counts
        return counts[self.config.hooks.index(picks[0])] if counts else None

    def _has_source(self, row: int, picks: Sequence[Pick], source: int) -> bool:
        array = self._array(row, picks)
        return array is not None and source in self._positions(row, 1, array.shape[self._textual[1]])

    def scalar(self, row: int, picks: Sequence[Pick]) -> Any:
        """The value of a column that is about a whole sample, or None."""
        found = self._sliced(row, picks)
        return None if found is None or found.item() != found.item() else found.item()

    def values(self, row: int, picks: Sequence[Pick], position: int | None = None) -> Column:
        """At each of the row's tokens, or only at this one. NaN counts as no value."""
        found = self._sliced(row, picks[: len(self.axes)], position)
        if found is None:
            return NO_VALUES
        if self.is_pairs:
            source, sources = picks[-1], self._positions(row, 1, found.shape[1])
            if isinstance(source, str):
                found = _SUMMARIES[source](found.astype(np.float32), axis=1)
            elif source in sources:
                found = found[:, sources.searchsorted(source)]
            else:
                return NO_VALUES
        return column_of(self._positions(row, 0, len(found)) if position is None else [position], found)

    def sources(self, row: int, picks: Sequence[Pick], position: int) -> Column:
        """What a column of pairs has between this token and every other."""
        found = self._sliced(row, picks, position)
        return NO_VALUES if found is None else column_of(self._positions(row, 1, found.shape[1]), found[0])

    def _positions(self, row: int, which: int, size: int) -> Ints:
        is_whole_sample = self._names[self._textual[which]] == _SOURCE
        return np.arange(size) if is_whole_sample else self.store.positions(row)

    def _sliced(self, row: int, picks: Sequence[Pick], position: int | None = None) -> NDArray[Any] | None:
        """With only the axes of tokens left. Summaries come last, so that only the slice is read."""
        if (array := self._array(row, picks)) is None:
            return None
        array = array.transpose([*self._textual, *self._free])
        if position is not None:
            [places] = np.nonzero(self._positions(row, 0, len(array)) == position)
            if not len(places):
                return None
            array = array[places[0] : places[0] + 1]
        summaries, kept = [], len(self._textual)
        for axis, pick in zip(self.axes[self._nesting :], picks[self._nesting :], strict=True):
            index = axis.index(pick)
            if not -array.shape[kept] <= (index or 0) < array.shape[kept]:
                return None
            if index is None:
                summaries.append(_SUMMARIES[str(pick)])
                kept += 1
            else:
                array = array[(slice(None),) * kept + (index, ...)]
        for summary in reversed(summaries):
            array = np.asarray(summary(array.astype(np.result_type(array, np.float32), copy=False), axis=-1))
        return array

    def _array(self, row: int, picks: Sequence[Pick]) -> NDArray[Any] | None:
        if (value := self._unnested(row, picks[: self._nesting])) is None:
            return None
        array = np.asarray(value, object if self.config.dtype == "string" else None)
        # An empty list of lists has lost its inner axes.
        return array if array.ndim == len(self._names) else None

    def _unnested(self, row: int, picks: Sequence[Pick]) -> Any:
        value = self.store.array(self.name, row)
        if value is not None and picks:
            value = value.get(picks[0])
        if value is None or len(picks) < 2:
            return value
        if picks[1] in value:
            return value[picks[1]]
        if picks[1] == "max" and len(value):
            return reduce(np.maximum, value.values())
        # A sparse column leaves out the latents that never fire.
        return np.zeros(len(self.store.positions(row))) if self.config.sparse else None


def column_of(positions: Any, values: NDArray[Any]) -> Column:
    if values.dtype.kind != "f":
        return Column(np.asarray(positions), values if values.dtype.kind in "iu" else values.astype(object))
    known = ~np.isnan(values)
    return Column(np.asarray(positions)[known], values[known].astype(np.float64))


@dataclass(frozen=True)
class Slice:
    column: StoredColumn
    picks: list[Pick]
    shifted: bool = False
    """Whether each value is moved to the next token."""

    @property
    def key(self) -> str:
        listed = ", ".join(json.dumps(pick, ensure_ascii=False) for pick in self.picks)
        key = f"{self.column.reference}{listed and f'({listed})'}"
        return f"prev({key})" if self.shifted else key

    @property
    def needs_a_token(self) -> bool:
        """Whether it is of pairs, and names no source."""
        return self.column.is_pairs and len(self.picks) == len(self.column.axes)
