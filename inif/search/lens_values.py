"""The values of a lens in an expression, from the samples' extras and from a store alike."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.lens.columns import lenses_in
from inif.lens.lens import LAST, Lens, Objects, counted_back
from inif.lens.measures import (
    CORRECT,
    FIRST_LAYER,
    OF_ALL_LAYERS,
    TOP,
    OwnTarget,
    measure,
    top_tokens,
    tracked_places,
)
from inif.search.bounds import FROM_ZERO, UNIT, named_bounds
from inif.search.errors import QueryError
from inif.search.lens_calls import LensCall
from inif.search.lens_checks import check_lens, check_targets, described
from inif.search.operands import Operand, objects
from inif.search.setting import Setting
from inif.tokens.extra_column import NO_VALUES

_BOUNDS = {"rank": (1.0, math.inf), CORRECT: UNIT, FIRST_LAYER: FROM_ZERO}


class _Measured(NamedTuple):
    positions: Ints
    layers: tuple[int, ...]
    values: NDArray[Any]
    """As [token, layer]. A value that is about all layers has just one."""
    strings: Objects | None = None
    """For the top token, what the values are places in."""


def lens_value(setting: Setting, call: LensCall) -> Operand:
    reads = setting.reads
    reads.asked.setdefault("extra", set()).add(call.key)
    reads.follows_target |= OwnTarget.TARGET in call.tokens
    layer = LAST if call.layer is None else call.layer
    reads.once(
        ("lens", call.key, layer, call.tokens), lambda: check_lens(reads, call.key, layer, call.tokens)
    )
    is_open = call.layer is None and call.name not in OF_ALL_LAYERS and setting.open_layers is not None
    only = None if is_open or call.name in OF_ALL_LAYERS else layer
    parts = setting.memo.once((call, only, setting.shift), lambda: list(_measured(setting, call, only)))
    if not is_open or setting.open_layers is None:
        return _operand([(part, 0) for part in parts], call.name, len(setting.corpus))
    stored = reads.stored_lenses.get(call.key)
    layers = {it for part in parts for it in part.layers}.union(stored.layers if stored else ())
    setting.open_layers.update(dict.fromkeys(sorted(layers)))
    shown = [(part, part.layers.index(setting.layer)) for part in parts if setting.layer in part.layers]
    return _operand(shown, call.name, len(setting.corpus))


def _measured(setting: Setting, call: LensCall, layer: int | None) -> Iterator[_Measured]:
    """At one layer, where a negative one counts back from each token's last, or at all."""
    for lens in _lenses(setting, call.key):
        if not lens.layers or (layer is not None and counted_back(layer, lens.layers[-1]) not in lens.layers):
            continue
        read = lens if layer is None else lens.only(counted_back(layer, lens.layers[-1]))
        if call.name == TOP:
            strings, places = top_tokens(read)
            yield _Measured(read.positions, read.layers, places, strings)
            continue
        try:
            untracked = [token for token in call.tokens if (tracked_places(read, token) < 0).any()]
        except ValueError as error:
            raise QueryError(str(error)) from None
        for token in untracked:
            setting.reads.names.note(f"Where the lens did not track {described(token)}, there is no value.")
        if OwnTarget.TARGET in call.tokens:
            check_targets(read, setting.corpus)
        values = measure(read, call.name, call.tokens)
        if call.name == FIRST_LAYER and not untracked and np.isnan(values).any():
            setting.reads.names.note(
                f"Where {described(*call.tokens)} never ranks first, there is no first layer."
            )
        yield _Measured(read.positions, read.layers, values if values.ndim > 1 else values[:, None])


def _lenses(setting: Setting, key: str) -> Iterator[Lens]:
    """The store's lens, and elsewhere the samples' own at the wanted tokens."""
    own = setting.corpus.columns.extras.get(key, NO_VALUES)
    if setting.wanted is not None and len(own):
        own = own.where(setting.wanted.take(own.positions - setting.shift, mode="clip"))
    if stored := setting.reads.stored_lenses.get(key):
        pairs = [
            (row, at)
            for row, at in zip(setting.rows, setting.corpus.offsets.tolist(), strict=False)
            if row is not None
        ]
        if pairs:
            yield (lens := stored.lens(*zip(*pairs, strict=True)))
            own = own.without(lens.positions) if len(own) else own
        if len(own):
            setting.reads.names.note(
                "The lens is the store's where that has one, and the document's own elsewhere. "
                "The two may come from different models."
            )
    yield from lenses_in(own)


def _operand(parts: Iterable[tuple[_Measured, int]], name: str, length: int) -> Operand:
    """From each part, the values at one place of its layers."""
    if name == TOP:
        strings: list[str] = []
        index = np.full(length, -1)
        for part, place in parts:
            places = part.values[:, place]
            index[part.positions] = np.where(places < 0, -1, places + len(strings)) if strings else places
            strings += [] if part.strings is None else part.strings.tolist()
        return Operand.partial(objects(strings), index)
    values = np.full(length, np.nan)
    for part, place in parts:
        values[part.positions if len(part.positions) < length else slice(None)] = part.values[:, place]
    labels = values == 1 if name == CORRECT else values
    return Operand(labels, ~np.isnan(values), bounds=_BOUNDS.get(name) or named_bounds(name))
