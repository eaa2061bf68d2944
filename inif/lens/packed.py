"""A lens that we computed, as the values of an extra: a few kilobytes of arrays for each token."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.lens.compact import Arrays, CompactLens
from inif.lens.lens import NO_CANDIDATE, Objects
from inif.lens.writing import json_by_token
from inif.tokens.extra_column import Compact
from inif.tokens.table import TABLE

_NAMING = ("top_ids", "tracking_ids")
_JSON_AT_ONCE = 64


class LensLayout(NamedTuple):
    layers: tuple[int, ...]
    top_k: int
    tracked: int


@lru_cache(maxsize=64)
def _record_type(layout: LensLayout) -> np.dtype[Any]:
    layers = len(layout.layers)
    top, tracked = (layers, layout.top_k), (layers, layout.tracked)
    fields: list[Any] = [
        ("top_ids", np.int32, top),
        ("top_logprobs", np.float32, top),
        ("entropy", np.float32, (layers,)),
        ("kl", np.float32, (layers,)),
        ("target_rank", np.int32, (layers,)),
        ("target_logprob", np.float32, (layers,)),
        ("tracking_ids", np.int32, (layout.tracked,)),
        ("tracking_logprobs", np.float32, tracked),
        ("tracking_ranks", np.int32, tracked),
        ("tracking_targets", np.uint32, (layout.tracked,)),
    ]
    return np.dtype(fields, align=True)


class _TableLabels:
    """In memory, a candidate is a code of the token table."""

    def tokens(self, numbers: Ints) -> Objects:
        return np.fromiter(TABLE.strings(numbers), object, len(numbers))

    def ids(self, numbers: Ints) -> Ints:
        return TABLE.ids(numbers)


@dataclass(slots=True, unsafe_hash=True, repr=False)
class PackedLens(Compact):
    """One token's lens. It shares nothing with its neighbours, so nothing of it outlives its token."""

    layout: LensLayout
    record: bytes
    """Every array of the compact form whose size the layout fixes."""
    others: bytes

    @classmethod
    def json_of_all(cls, values: Sequence[Self]) -> list[bytes]:
        texts = np.empty(len(values), object)
        for places in by_layout(values):
            for start in range(0, len(places), _JSON_AT_ONCE):
                some = places[start : start + _JSON_AT_ONCE]
                texts[some] = json_by_token(lens_of(some, [values[place] for place in some.tolist()]))
        listed: list[bytes] = texts.tolist()
        return listed

    def __reduce__(self) -> tuple[Any, ...]:
        # Codes mean nothing in another process, so the entries in use travel with them.
        record = np.frombuffer(self.record, _record_type(self.layout))
        codes = _named(record)
        return _unpickled, (self.layout, self.record, self.others, codes.tolist(), *_entries(codes))


def _entries(codes: Ints) -> tuple[list[str], list[int | None]]:
    return TABLE.strings(codes), TABLE.optional_ids(codes)


def _unpickled(
    layout: LensLayout, record: bytes, others: bytes, old: list[int], strings: list[str], ids: list[int]
) -> PackedLens:
    records = np.frombuffer(bytearray(record), _record_type(layout))
    _renumber(records, np.array(old), TABLE.encode(strings, ids))
    return PackedLens(layout, records.tobytes(), others)


def _named(records: NDArray[Any]) -> Ints:
    """The distinct numbers that stand for candidates, in ascending order."""
    is_used = np.zeros(max(int(records[name].max(initial=0)) for name in _NAMING) + 2, np.bool_)
    for name in _NAMING:
        is_used[records[name]] = True
    return is_used[:NO_CANDIDATE].nonzero()[0]


def _renumber(records: NDArray[Any], old: Ints, new: Ints) -> None:
    numbers = np.empty(old.max(initial=0) + 2, np.int32)
    numbers[old], numbers[NO_CANDIDATE] = new, NO_CANDIDATE
    for name in _NAMING:
        records[name] = numbers.take(records[name])


def packed_from(
    arrays: Mapping[str, NDArray[Any]], layers: Sequence[int], label: Callable[[int], str]
) -> list[PackedLens]:
    """Each token's lens from the arrays of the compact form. `label` gives the string of an id."""
    count, _, top_k = arrays["top_ids"].shape
    layout = LensLayout(tuple(layers), top_k, arrays["tracking_ids"].shape[1])
    records = np.zeros(count, _record_type(layout))
    for name in records.dtype.names or ():
        records[name] = arrays[name]
    ids = _named(records)
    _renumber(records, ids, TABLE.encode(list(map(label, ids.tolist())), ids.tolist()))
    others = np.ascontiguousarray(arrays["other_logprobs"], np.float32).data
    edges = np.append(0, arrays["other_counts"].cumsum())
    return list(
        map(
            PackedLens,
            repeat(layout),
            records.view(np.dtype((np.void, records.itemsize))).tolist(),
            [others[start:end].tobytes() for start, end in pairwise(edges.tolist())],
        )
    )


def by_layout(values: Sequence[PackedLens]) -> Iterator[Ints]:
    """The places of the values that have each layout."""
    layouts = [value.layout for value in values]
    if layouts and layouts.count(layouts[0]) == len(layouts):
        yield np.arange(len(layouts))
        return
    places = defaultdict(list)
    for place, layout in enumerate(layouts):
        places[layout].append(place)
    yield from map(np.array, places.values())


def lens_of(positions: Ints, values: Sequence[PackedLens]) -> CompactLens:
    """The values must have one layout."""
    return CompactLens(positions, values[0].layout.layers, _arrays(values), _TableLabels(), is_rounded=True)


def _arrays(values: Sequence[PackedLens]) -> Arrays:
    fields: Any = _record_type(values[0].layout).fields

    def array(name: str, layers: slice | None = None) -> NDArray[Any]:
        if name == "other_logprobs":
            return np.frombuffer(b"".join([value.others for value in values]), np.float32)
        kind, start = fields[name]
        first, last, _ = (layers or slice(None)).indices(kind.shape[0])
        size = math.prod(kind.shape[1:]) * kind.base.itemsize
        start, end = start + first * size, start + last * size
        joined = b"".join([value.record[start:end] for value in values])
        return np.frombuffer(joined, kind.base).reshape(len(values), last - first, *kind.shape[1:])

    return array


def arrays_of(values: Sequence[PackedLens]) -> dict[str, NDArray[Any]]:
    """The opposite of `packed_from`, with the labels under `label_ids` and `labels`."""
    records = np.frombuffer(bytearray().join([it.record for it in values]), _record_type(values[0].layout))
    codes = _named(records)
    ids = TABLE.ids(codes)
    _renumber(records, codes, ids)
    order = ids.argsort()
    return {name: records[name] for name in records.dtype.names or ()} | {
        "other_logprobs": _arrays(values)("other_logprobs"),
        "other_counts": np.array([len(value.others) for value in values]) // np.float32().itemsize,
        "label_ids": ids[order],
        "labels": _TableLabels().tokens(codes[order]),
    }
