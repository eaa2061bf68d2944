"""Slices of an analysis store's columns as values on tokens.

A slice is written as a call with one pick for each axis besides the tokens, such as `attention(5, "mean")`.
"""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.tokens.extra_column import NO_VALUES, Column

Pick = int | str

PREFIX = "store."
_TOKEN, _SOURCE = "token", "source"
_SUMMARIES: dict[str, Callable[..., Any]] = {"mean": np.mean, "max": np.max, "norm": np.linalg.norm}
_USUAL_SUMMARY = {"head": "mean", "width": "norm", "latent": "max"}
_CALL = re.compile(r"(.*?)\((.*)\)", re.DOTALL)
_QUOTED = re.compile(r""""[^"]*"|'([^']*)'""")


@runtime_checkable
class Store(Protocol):
    """What is read of an `AnalysisStore`."""

    @property
    def schema(self) -> Mapping[str, Any]: ...

    def check(self, source: Any) -> None: ...

    def row_of(self, sample: Any) -> int | None: ...

    def positions(self, row: int) -> Ints: ...

    def array(self, column: str, row: int) -> Any: ...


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

    @property
    def initial(self) -> Pick:
        if (usual := _USUAL_SUMMARY.get(self.name)) in self.summaries:
            return usual
        return self.labels[-1 if self.name == "layer" else 0] if self.labels else 0

    def resolved(self, pick: Pick) -> Pick:
        """A label or a summary. A negative number counts back from the last label."""
        labels = self.labels
        if pick in self.summaries or (pick in labels if labels else type(pick) is int and pick >= 0):
            return pick
        if labels and type(pick) is int and -len(labels) <= pick < 0:
            return labels[pick]
        listed = ["a number from 0"] if labels is None else list(map(json.dumps, labels[:9]))
        if labels and len(labels) > 9:
            listed[-1:] = "...", json.dumps(labels[-1])
        choices = ", ".join([*listed, *map(json.dumps, self.summaries)])
        raise ValueError(f"there is no {self.name} {json.dumps(pick)}; try {choices}")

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
        self.on_tokens = bool(textual)
        self.is_pairs = len(textual) > 1
        self._summaries = () if config.dtype == "string" else tuple(_SUMMARIES)

    @cached_property
    def axes(self) -> list[Axis]:
        """Those that need a pick, in the order of a call."""
        config = self.config
        axes = [Axis("hook", config.hooks)] if config.by_hook else []
        axes += [Axis("latent", config.latents or None, ("max",))] if config.per_latent else []
        for number in self._free:
            name, size = self._names[number], config.shape[number]
            axes.append(Axis(name, config.labels.get(name, size and range(size)), self._summaries))
        return axes

    def checked(self, picks: Sequence[Pick]) -> list[Pick]:
        """The picks of a value for each token. A column of pairs needs a last one for the source."""
        axes = [*self.axes, *[Axis(_SOURCE, None, self._summaries)] * self.is_pairs]
        if len(picks) != len(axes):
            usage = f"({', '.join(axis.name for axis in axes)})" if axes else " without brackets"
            raise ValueError(f"write {self.name}{usage}")
        return list(map(Axis.resolved, axes, picks))

    def completed(self, picks: Sequence[Pick]) -> list[Pick]:
        """With the usual pick for each of `axes` that has none."""
        picks = [*picks, *(axis.initial for axis in self.axes[len(picks) :])]
        is_whole = len(picks) == len(self.axes)
        return list(map(Axis.resolved, self.axes, picks)) if is_whole else self.checked(picks)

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
        nesting = len(self.axes) - len(self._free)
        if (value := self._unnested(row, picks[:nesting])) is None:
            return None
        array = np.asarray(value, object if self.config.dtype == "string" else None)
        if array.ndim != len(self._names):
            return None  # An empty list of lists has lost its inner axes.
        array = array.transpose([*self._textual, *self._free])
        if position is not None:
            [places] = np.nonzero(self._positions(row, 0, len(array)) == position)
            if not len(places):
                return None
            array = array[places[0] : places[0] + 1]
        summaries, kept = [], len(self._textual)
        for axis, pick in zip(self.axes[nesting:], picks[nesting:], strict=True):
            index = axis.index(pick)
            if (index or 0) >= array.shape[kept]:
                return None
            if index is None:
                summaries.append(_SUMMARIES[str(pick)])
                kept += 1
            else:
                array = array[(slice(None),) * kept + (index, ...)]
        for summary in reversed(summaries):
            array = np.asarray(summary(array.astype(np.result_type(array, np.float32), copy=False), axis=-1))
        return array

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
        key = f"{PREFIX}{self.column.name}{listed and f'({listed})'}"
        return f"prev({key})" if self.shifted else key

    @property
    def needs_a_token(self) -> bool:
        """Whether it is of pairs, and names no source."""
        return self.column.is_pairs and len(self.picks) == len(self.column.axes)

    def values(self, row: int, length: int) -> Column:
        found = self.column.values(row, self.picks)
        moved = Column(found.positions + self.shifted, found.values)
        return moved.where(moved.positions < length)


def parse_key(key: str, store: Store, extras: Collection[str]) -> Slice | None:
    """The slice that a heat map's key names, if any. Without "store.", an extra of that name comes first."""
    shifted = key.startswith("prev(") and key.endswith(")")
    written = key[len("prev(") : -1] if shifted else key
    match = None if written.removeprefix(PREFIX) in store.schema else _CALL.fullmatch(written)
    name, listed = match.groups() if match else (written, "")
    if key in extras or (name := name.removeprefix(PREFIX)) not in store.schema:
        return None
    try:
        picks = json.loads(
            f"[{_QUOTED.sub(lambda it: it[0] if it[1] is None else json.dumps(it[1]), listed)}]"
        )
    except (ValueError, RecursionError):
        picks = [None]
    if not {int, str}.issuperset(map(type, picks)):
        raise ValueError(f"the picks in {key!r} must be whole numbers or quoted strings")
    column = StoredColumn(store, name)
    if not column.on_tokens:
        raise ValueError(f"the store's column {name!r} has no axis of tokens")
    return Slice(column, column.completed(picks), shifted)
