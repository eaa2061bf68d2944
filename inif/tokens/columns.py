"""A run of tokens in packed form: one code each, and a sparse column for each extra."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, pairwise, repeat
from operator import contains
from typing import Any, Self, cast

import numpy as np

from inif.base.ranges import Ints, offsets_of, spread
from inif.base.values import valid_text
from inif.tokens.extra_column import NO_VALUES, Column
from inif.tokens.positions import PositionMap
from inif.tokens.split_extras import SplitExtras
from inif.tokens.table import TABLE, Codes

RESERVED = ("token", "id")
_NO_SLOTS: list[int] = []
# Up to this many, a pass over the tokens for each key is quicker than one pass in Python.
_FEW_KEYS = 6


def check_key(key: object) -> str:
    if not isinstance(key, str):
        raise ValueError(f"the name of an extra must be a string, not {key!r}")
    if key in RESERVED:
        raise ValueError(f"{key!r} is a field of every token, so an extra needs another name")
    return valid_text(str(key))


class Columns:
    """Never changed once made, so any number of samples can share one."""

    __slots__ = ("__weakref__", "_extras", "_number", "_ref_slots", "_source", "codes")

    def __init__(self, codes: Codes, extras: Mapping[str, Column] | None = None) -> None:
        self.codes = codes
        self._extras: dict[str, Column] | None = (
            {key: column for key, column in extras.items() if len(column.positions)} if extras else {}
        )
        self._ref_slots: list[int] | None = None
        self._source: SplitExtras | None = None
        self._number = 0
        """For a part that `split` made, its place in `_source`."""

    @property
    def extras(self) -> dict[str, Column]:
        if (extras := self._extras) is None:
            extras = self._extras = cast("SplitExtras", self._source).between(self._number, self._number + 1)
        return extras

    def outline(self) -> list[tuple[str, int, Any]]:
        """The name of each extra, how many values it has, and the first of them."""
        if self._source is not None:
            return self._source.outline(self._number)
        return [(key, len(column.values), column.values[0]) for key, column in self.extras.items()]

    @classmethod
    def from_pairs(cls, strings: list[str], ids: Sequence[int | None]) -> Self:
        return cls(TABLE.encode(strings, ids))

    @classmethod
    def from_dicts(cls, entries: list[dict[str, Any]], *, parsed: bool = False) -> Self:
        """Pack tokens in their JSON form. Raises KeyError, TypeError or ValueError for anything else."""
        ids = list(map(dict.get, entries, repeat("id")))
        codes = TABLE.encode([entry["token"] for entry in entries], ids)
        sizes = np.fromiter(map(len, entries), np.int32, len(entries)) + TABLE.is_ref(codes)
        rich = (sizes > len(RESERVED)).nonzero()[0]
        if not len(rich):
            return cls(codes)
        return cls(codes, pack_extras(rich, [entries[position] for position in rich.tolist()], parsed=parsed))

    @classmethod
    def join(cls, parts: Sequence["Columns"]) -> Self:
        if not parts:
            return cls(np.zeros(0, np.int32))
        codes = [part.codes for part in parts]
        return cls(np.concatenate(codes), _join_extras(parts, offsets_of(map(len, codes))))

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def ref_slots(self) -> list[int]:
        """The positions that hold refs."""
        if self._ref_slots is None:
            self._ref_slots = TABLE.is_ref(self.codes).nonzero()[0].tolist() or _NO_SLOTS
        return self._ref_slots

    def ref_names(self) -> list[str]:
        """The sequence that each of `ref_slots` names."""
        slots = self.ref_slots
        return TABLE.strings(self.codes.take(slots)) if slots else []

    def take(self, positions: Ints) -> "Columns":
        extras = {key: column.take(positions) for key, column in self.extras.items()}
        return Columns(self.codes.take(positions), extras)

    def split(self, offsets: Ints) -> list["Columns"]:
        """The opposite of `join`. The parts keep the whole in memory, so it should be a batch at most."""
        source, slots = SplitExtras(self.extras, offsets), None if self.ref_slots else _NO_SLOTS
        parts = [Columns(self.codes[start:end]) for start, end in pairwise(offsets.tolist())]
        for number, part in enumerate(parts):
            part._extras, part._source, part._number, part._ref_slots = None, source, number, slots
        return parts

    def with_extra(self, key: str, column: Column) -> "Columns":
        return Columns(self.codes, self.extras | {key: column})

    def overlaid(self, newer: Mapping[str, Column]) -> "Columns":
        updates = {key: self.extras.get(key, NO_VALUES).updated(column) for key, column in newer.items()}
        return Columns(self.codes, self.extras | updates)

    def expanded(self, slots: Sequence[int], runs: Sequence["Columns"], *, extras: bool = True) -> "Columns":
        """Put each run in place of the ref at its slot. A ref's extras go to every token of its run."""
        pieces: list[Codes] = []
        cursor = 0
        for slot, run in zip(slots, runs, strict=True):
            pieces += (self.codes[cursor:slot], run.codes)
            cursor = slot + 1
        codes = np.concatenate([*pieces, self.codes[cursor:]])
        if not extras or not (self.extras or any(run.extras for run in runs)):
            return Columns(codes)
        growth = np.zeros(len(self) + 1, np.int64)
        for slot, run in zip(slots, runs, strict=True):
            growth[slot + 1] = len(run.codes) - 1
        starts = growth.cumsum()
        starts += np.arange(len(starts))
        own = {key: _widened(column, starts) for key, column in self.extras.items()}
        if not any(run.extras for run in runs):
            return Columns(codes, own)
        return Columns(codes, _join_extras(runs, starts[list(slots)])).overlaid(own)

    def folded(self, step: PositionMap, ref_codes: Sequence[int]) -> "Columns":
        """Put a ref in place of each run that `step` folds. Those runs have no extras."""
        kept = np.ones(len(self), np.bool_)
        for start, end in step.ref_ranges:
            kept[start + 1 : end] = False
        codes = self.codes[kept]
        codes[step.slots] = ref_codes
        return Columns(
            codes,
            {
                key: Column(step.fold_all(column.positions), column.values)
                for key, column in self.extras.items()
            },
        )

    def pairs_by_token(self) -> list[dict[str, Any]]:
        pairs = zip(TABLE.strings(self.codes), TABLE.optional_ids(self.codes), strict=True)
        return [{"token": text, "id": token_id} for text, token_id in pairs]

    def extras_by_token(self) -> list[dict[str, Any]]:
        return self._with_extras([{} for _ in range(len(self))], lazily=True)

    def to_dicts(self, *, compact: bool) -> list[dict[str, Any]]:
        """The opposite of `from_dicts`. With `compact`, a ref has no `id`."""
        rows = self.pairs_by_token()
        for slot in self.ref_slots if compact else ():
            del rows[slot]["id"]
        return self._with_extras(rows)

    def _with_extras(self, rows: list[dict[str, Any]], *, lazily: bool = False) -> list[dict[str, Any]]:
        for key, column in self.extras.items():
            for position, value in zip(column.positions.tolist(), column.to_list(lazily=lazily), strict=True):
                rows[position][key] = value
        return rows

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Columns):
            return NotImplemented
        return self is other or (np.array_equal(self.codes, other.codes) and self.extras == other.extras)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Codes mean nothing in another process, so the entries in use travel with them.
        used, local_codes = np.unique(self.codes, return_inverse=True)
        narrow = local_codes.astype(np.min_scalar_type(len(used)))
        return _unpickled, (TABLE.strings(used), TABLE.optional_ids(used), narrow, self.extras)


def _unpickled(strings: list[str], ids: list[int | None], codes: Ints, extras: dict[str, Column]) -> Columns:
    return Columns(TABLE.encode(strings, ids).take(codes), extras)


def pack_extras(positions: Ints, rows: list[dict[str, Any]], *, parsed: bool = False) -> dict[str, Column]:
    """Turn the dicts of the tokens at `positions` into columns, passing over `token` and `id`."""
    every_key = dict.fromkeys(chain.from_iterable(rows))
    keys = [key for key in every_key if key not in RESERVED]
    by_key: dict[str, tuple[Ints, list[Any]]]
    if sum(map(len, rows)) == len(rows) * len(every_key):
        by_key = {key: (positions, [row[key] for row in rows]) for key in keys}
    elif len(keys) <= _FEW_KEYS:
        masks = {key: bytes(map(contains, rows, repeat(key))) for key in keys}
        by_key = {
            key: (positions[np.frombuffer(mask, np.bool_)], [row[key] for row in compress(rows, mask)])
            for key, mask in masks.items()
        }
    else:
        holders = defaultdict(list)
        for number, row in enumerate(rows):
            for key in row:
                if key not in RESERVED:
                    holders[key].append(number)
        by_key = {key: (positions[at], [rows[number][key] for number in at]) for key, at in holders.items()}
    return {check_key(key): Column.pack(at, values, parsed=parsed) for key, (at, values) in by_key.items()}


def _join_extras(parts: Iterable[Columns], offsets: Ints) -> dict[str, Column]:
    by_key: dict[str, tuple[list[Column], list[int]]] = defaultdict(lambda: ([], []))
    for extras, offset in _extras_by_run(parts, offsets):
        for key, column in extras.items():
            columns, shifts = by_key[key]
            columns.append(column)
            shifts.append(offset)
    return {key: Column.join(columns, shifts) for key, (columns, shifts) in by_key.items()}


def _extras_by_run(parts: Iterable[Columns], offsets: Ints) -> Iterator[tuple[dict[str, Column], int]]:
    """The extras of the parts with their offsets, taking neighbours from one `split` together."""
    source: SplitExtras | None = None
    first = last = start = 0
    for part, offset in zip(parts, offsets.tolist(), strict=False):
        if source is not None:
            if part._source is source and part._number == last:
                last += 1
                continue
            yield source.between(first, last), start
        source, first, last, start = part._source, part._number, part._number + 1, offset
        if source is None or part._extras is not None:
            source = None
            yield part.extras, offset
    if source is not None:
        yield source.between(first, last), start


def _widened(column: Column, starts: Ints) -> Column:
    first, last = starts.take(column.positions), starts[1:].take(column.positions)
    repeats = last - first
    if not np.count_nonzero(repeats - 1):
        return Column(first, column.values)
    return Column(spread(first, last), column.values.repeat(repeats))
