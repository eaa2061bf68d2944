"""A lens that is still JSON, in our shape or in those that others write. Reading never changes it."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import chain, count, pairwise, repeat
from operator import attrgetter, itemgetter
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from msgspec import Raw

from inif.base.ranges import Ints, Mask
from inif.base.values import loads
from inif.lens.lens import NO_CANDIDATE, NO_TARGET, Floats, Lens, Objects, Tracked, Trajectories

Layers = Callable[[str], Any]
"""Gives one token's value for the name of a layer, as `Raw` where that is possible."""

_LARGEST_RANK = 2**53


class _Listed(msgspec.Struct, gc=False):
    token: str
    id: int | None = None
    prob: float | None = None


class _Followed(msgspec.Struct, gc=False):
    token: str
    id: int | None = None
    logprob: float | None = None
    rank: int | None = None
    target: Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)] = NO_TARGET


class _Cell(msgspec.Struct, gc=False):
    """One layer's prediction. Whatever the writer left out is None or empty."""

    top_k: list[_Listed] = []
    tracked: dict[int, float | None] = {}
    """Probabilities by id: of the tracked tokens, and of those that reach the top k at other layers."""
    tracked_tokens: dict[str, float | None] = {}
    """The same by string, from writers that give no ids."""
    tracking: list[_Followed] = []
    entropy: float | None = None
    kl: float | None = None
    target_rank: int | None = None
    target_prob: float | None = None
    top_token: str | None = None


_EMPTY = _Cell()
_Written = list[_Cell | str | None]
_decode = msgspec.json.Decoder(_Written).decode
_PROB = attrgetter("prob")
_BY_STRING = attrgetter("tracked_tokens")
_PAIR = attrgetter("token", "id")


def _cells_of(values: list[Any]) -> list[_Cell]:
    """Of some layers of one token. One call decodes them all, which is twice as quick as one for each."""
    if values and type(values[0]) is Raw:
        found = _decode(b"[%b]" % b",".join(values))
    else:
        found = msgspec.convert(values, _Written, str_keys=True)
    cells = [it if isinstance(it, _Cell) else _Cell(top_token=it) for it in found]
    for cell in cells:
        if not (listed := cell.top_k) and cell.top_token is not None:
            listed.append(_Listed(cell.top_token))
        # A list with a probability missing stays in its writer's order.
        for candidate in listed:
            if candidate.prob is None:
                break
        else:
            listed.sort(key=_PROB, reverse=True)
    return cells


def _has_content(value: Any) -> bool:
    return bool(loads(bytes(value)) if type(value) is Raw else value)


class ParsedLens(Lens):
    def __init__(
        self, positions: Ints, layers: tuple[int, ...], names: tuple[str, ...], values: list[Layers]
    ) -> None:
        self.positions, self.layers = positions, layers
        self._names, self._values = names, values
        self._numbers: dict[tuple[str, int | None], int] = defaultdict(count().__next__)
        self._listed: dict[int, Objects] = {}
        """The strings and the ids of the candidates that have been numbered."""

    def only(self, layer: int) -> Self:
        return type(self)(self.positions, (layer,), (self._names[self.layers.index(layer)],), self._values)

    @cached_property
    def _rows(self) -> list[list[_Cell] | None]:
        return list(map(self._row, self._values))

    def _row(self, by_name: Layers) -> list[_Cell] | None:
        try:
            cells = _cells_of(list(map(by_name, self._names)))
        except ValueError:
            return None
        # Layers with nothing but unknown keys are somebody else's layout, not an empty lens.
        is_foreign = all(cell == _EMPTY for cell in cells) and any(
            _has_content(by_name(name)) for name in self._names
        )
        return None if is_foreign else cells

    @cached_property
    def _cells(self) -> list[_Cell]:
        empty = [_EMPTY] * len(self.layers)
        return list(chain.from_iterable(row or empty for row in self._rows))

    @property
    def is_readable(self) -> Mask:
        return np.array([row is not None for row in self._rows], np.bool_)

    @cached_property
    def _top(self) -> tuple[Ints, Floats]:
        lists = [cell.top_k for cell in self._cells]
        sizes = np.fromiter(map(len, lists), np.intp, len(lists))
        is_listed = np.arange(sizes.max(initial=1)) < sizes[:, None]
        listed = list(chain.from_iterable(lists))
        top, probs = np.full(is_listed.shape, NO_CANDIDATE), np.full(is_listed.shape, np.nan)
        top[is_listed] = np.fromiter(map(self._numbers.__getitem__, map(_PAIR, listed)), np.int64)
        probs[is_listed] = np.fromiter([candidate.prob for candidate in listed], np.float64)
        shape = len(self.positions), len(self.layers), is_listed.shape[1]
        return top.reshape(shape), probs.reshape(shape)

    @property
    def top(self) -> Ints:
        return self._top[0]

    @property
    def last_tops(self) -> Ints:
        if "_top" in vars(self):  # Every layer is parsed already.
            return super().last_tops
        tops = np.full((len(self._values), len(self.layers)), NO_CANDIDATE)
        for own, by_name in zip(tops, self._values, strict=True):
            final = None
            try:
                for place in reversed(range(len(own))):
                    if listed := _cells_of([by_name(self._names[place])])[0].top_k:
                        own[place], final = self._numbers[_PAIR(listed[0])], final or listed[0]
                        if listed[0].token != final.token and (final.id is None or listed[0].id != final.id):
                            break
            except ValueError:
                own[:] = NO_CANDIDATE
        return tops

    @property
    def top_probs(self) -> Floats:
        return self._top[1]

    @property
    def entropy(self) -> Floats:
        return self._by_layer([cell.entropy for cell in self._cells])

    @property
    def kl(self) -> Floats:
        return self._by_layer([cell.kl for cell in self._cells])

    @property
    def target_rank(self) -> Floats:
        ranks = (cell.target_rank for cell in self._cells)
        return self._by_layer([rank and _bounded(rank) for rank in ranks])

    @property
    def target_prob(self) -> Floats:
        return self._by_layer([cell.target_prob for cell in self._cells])

    def _by_layer(self, values: list[Any]) -> Floats:
        return np.fromiter(values, np.float64).reshape(len(self.positions), len(self.layers))

    @cached_property
    def tracked(self) -> Tracked:
        places: list[dict[tuple[int, int], int]] = [{} for _ in self._rows]
        found = []
        for number, cell in enumerate(self._cells):
            for entry in cell.tracking:
                row, layer = divmod(number, len(self.layers))
                place = places[row].setdefault((self._numbers[_PAIR(entry)], entry.target), len(places[row]))
                found.append((row, layer, place, entry.logprob, _bounded(entry.rank) or None))
        shape = len(places), max(map(len, places), default=0)
        candidates, targets = np.full(shape, NO_CANDIDATE), np.full(shape, NO_TARGET)
        for row, own in enumerate(places):
            for (candidate, target), place in own.items():
                candidates[row, place], targets[row, place] = candidate, target
        table = np.array(found, np.float64).reshape(-1, 5).T
        numbers = np.full((2, shape[0], len(self.layers), shape[1]), np.nan)
        numbers[:, *table[:3].astype(np.intp)] = table[3:]
        return Tracked(candidates, targets, *numbers)

    @cached_property
    def trajectories(self) -> Trajectories:
        top, layers = self.top, len(self.layers)
        # Candidates are told apart by id, and those that have none by string.
        keys: dict[int | str, int] = defaultdict(count().__next__)
        key_of = np.array([keys[token if id is None else id] for token, id in self._numbers], np.int64)
        is_listed = top != NO_CANDIDATE
        rows, columns, _ = is_listed.nonzero()
        codes, firsts, entries = np.unique(
            rows * len(keys) + key_of[top[is_listed]], return_index=True, return_inverse=True
        )
        probs = np.full((len(codes), layers), np.nan)

        tracked = [cell.tracked for cell in self._cells]
        own_keys = np.fromiter(map(keys.get, chain.from_iterable(tracked), repeat(-1)), np.int64)
        own_rows, own_columns = np.divmod(
            np.arange(len(tracked)).repeat(list(map(len, tracked))), layers or 1
        )
        places = codes.searchsorted(own_codes := own_rows * len(keys) + own_keys)
        is_known = (own_keys >= 0) & (np.append(codes, -1)[places] == own_codes)
        values = np.array(list(chain.from_iterable(map(dict.values, tracked))), np.float64)
        probs[places[is_known], own_columns[is_known]] = values[is_known]
        # Backwards, so that of a candidate that is listed twice the first counts.
        probs[entries[::-1], columns[::-1]] = self.top_probs[is_listed][::-1]

        order = firsts.argsort()
        starts = rows[firsts].searchsorted(np.arange(len(top) + 1))
        found = Trajectories(starts, top[is_listed][firsts[order]], probs[order])
        if str in set(map(type, keys)) or any(map(_BY_STRING, self._cells)):
            self._match_strings(found)
        return found

    def _match_strings(self, found: Trajectories) -> None:
        """Where a writer gave no ids, the probabilities are looked up by string."""
        pairs = list(self._numbers)
        for cells, (start, end) in zip(self._rows, pairwise(found.starts.tolist()), strict=True):
            own = [pairs[number] for number in found.candidates[start:end].tolist()]
            for column, cell in enumerate(cells or ()):
                found.probs[start:end, column] = _probs_of(own, cell)

    def tokens(self, candidates: Ints) -> Objects:
        return self._part(0)[candidates]

    def ids(self, candidates: Ints) -> Objects:
        return self._part(1)[candidates]

    def _part(self, index: int) -> Objects:
        if (known := self._listed.get(index)) is None or len(known) <= len(self._numbers):
            values = chain(map(itemgetter(index), self._numbers), [None])
            known = self._listed[index] = np.fromiter(values, object)
        return known

    def are_same(self, one: Ints, other: Ints) -> Mask:
        tokens, ids = self._part(0), self._part(1)
        has_id = np.not_equal(ids, np.array(None))
        same: Mask = np.where(
            has_id[one] & has_id[other], ids[one] == ids[other], tokens[one] == tokens[other]
        )
        return same


def _bounded(rank: int | None) -> int | None:
    return None if rank is None else max(0, min(rank, _LARGEST_RANK))


def _probs_of(candidates: list[tuple[str, int | None]], cell: _Cell) -> list[float | None]:
    """Candidates are told apart by id, and by string where one of the two has no id."""
    by_id = cell.tracked | {it.id: it.prob for it in reversed(cell.top_k) if it.id is not None}
    without_id = cell.tracked_tokens | {it.token: it.prob for it in reversed(cell.top_k) if it.id is None}
    by_token = without_id | {it.token: it.prob for it in reversed(cell.top_k)}
    return [
        by_token.get(token) if id is None else by_id.get(id, without_id.get(token))
        for token, id in candidates
    ]
