"""A lens in the pieces that the front end asks for. NaN stands for a value that was not stored."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints, Mask
from inif.lens.columns import lenses_in
from inif.lens.lens import KEY, NO_CANDIDATE, Floats, Lens
from inif.lens.measures import OwnTarget, Wanted, followed
from inif.lens.targets import current_targets
from inif.tokens.columns import Columns
from inif.tokens.extra_column import NO_VALUES, Column
from inif.tokens.table import TABLE
from inif.view.wire import Payload

TILE_POSITIONS = 16
"""Also in js/src/state/lensData.ts."""

_PROBED_TOKENS = 16
_TILE_MEASURES = ("prob", "entropy", "kl", "rank")


def lens_column(columns: Columns) -> Column:
    return columns.extras.get(KEY, NO_VALUES)


def with_lens_named(columns: Columns, name: str) -> Columns:
    """The same tokens with the lens of that name in the usual one's place, where this module reads it."""
    return Columns(columns.codes, {KEY: columns.extras.get(name, NO_VALUES)})


def looks_readable(column: Column, probed: int = _PROBED_TOKENS) -> bool:
    """Judged from the first few tokens, so that opening a sample does not wait for its lens."""
    first = Column(column.positions[:probed], column.values[:probed])
    return any(lens.layers and lens.is_readable.any() for lens in lenses_in(first))


def lens_names(extras: Mapping[str, Column], recorded: Collection[str]) -> list[str]:
    """The extras that hold a lens, the usual one first. One that nothing records is known by its shape."""
    names = (key for key, it in extras.items() if key == KEY or key in recorded or looks_readable(it, 1))
    return sorted(names, key=lambda name: name != KEY)


def outline_payload(column: Column, stored: Sequence[Lens] = ()) -> Payload:
    """Of an extra, and of a store's lens on other tokens."""
    counts: Counter[int] = Counter()
    for lens in (*stored, *lenses_in(column)):
        counts.update(dict.fromkeys(lens.layers, len(lens.positions)))
    positions = np.concatenate([column.positions, *(lens.positions for lens in stored)])
    first, last = (int(positions.min()), int(positions.max())) if len(positions) else (0, -1)
    layers = sorted(+counts)
    return {"layers": layers, "counts": [counts[layer] for layer in layers], "first": first, "last": last}


class CandidateList:
    """Numbers the candidates of several lenses alike."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, int | None], int] = defaultdict(count().__next__)

    def numbers(self, lens: Lens, candidates: Ints) -> Ints:
        """In the same shape. `NO_CANDIDATE` stays what it is."""
        numbers = np.zeros(int(candidates.max(initial=0)) + 2, np.int32)
        numbers[candidates] = 1
        used = numbers[:NO_CANDIDATE].nonzero()[0]
        pairs = zip(lens.tokens(used).tolist(), lens.ids(used).tolist(), strict=True)
        numbers[used] = list(map(self._numbers.__getitem__, pairs))
        numbers[NO_CANDIDATE] = NO_CANDIDATE
        return numbers[candidates]

    def number(self, token: str, token_id: int | None) -> int:
        return self._numbers[token, token_id]

    def payload(self) -> list[Payload]:
        """A key is text, which keeps every digit of an id."""
        return [
            {"key": f"={token}" if id is None else f"#{id}", "token": token} for token, id in self._numbers
        ]


def tile_payload(
    columns: Columns,
    start: int,
    layers: Sequence[int],
    tracked: str | None = None,
    sample_target: str | None = None,
) -> Payload:
    """The grid's cells from `start` on, position by position and then layer by layer.

    The ranks are the next token's, or those of the tracked token whose key is `tracked`.
    """
    found = lens_column(columns).take(np.arange(start, min(start + TILE_POSITIONS, len(columns))))
    tops = np.full((TILE_POSITIONS, len(layers)), NO_CANDIDATE, np.int32)
    correct = np.zeros(tops.shape, np.uint8)
    numbers = np.full((len(_TILE_MEASURES), *tops.shape), np.nan)
    candidates, odd = CandidateList(), set(found.positions.tolist())
    for lens in lenses_in(found):
        odd -= set(lens.positions[lens.is_readable].tolist())
        rows = [row for row, layer in enumerate(layers) if layer in lens.layers]
        own = [lens.layers.index(layers[row]) for row in rows]
        cells = lens.positions[:, None], np.array(rows, np.intp)
        is_next = _is_next(lens, lens.top, columns, start + lens.positions)
        ranks = _next_ranks(lens, is_next) if tracked is None else followed(lens, _wanted(tracked)).ranks
        if tracked == OwnTarget.TARGET.value:
            ranks = np.where(current_targets(lens, [sample_target]).any(axis=1, keepdims=True), ranks, np.nan)
        tops[cells] = candidates.numbers(lens, lens.top[:, own, 0])
        correct[cells] = is_next[:, own, 0]
        numbers[:, *cells] = np.stack([lens.prob, lens.entropy, lens.kl, ranks])[..., own]
    with np.errstate(over="ignore"):
        measures = numbers.astype(np.float32).reshape(len(_TILE_MEASURES), -1)
    return {
        "candidates": candidates.payload(),
        "tops": tops.ravel(),
        "correct": correct.ravel(),
        "odd": sorted(start + offset for offset in odd),
        **dict(zip(_TILE_MEASURES, measures, strict=True)),
    }


def prediction_payload(columns: Columns, position: int, sample_target: str | None = None) -> Payload | None:
    """All of one token's lens: each candidate's way through the layers, the highest peak first."""
    lens = next(lenses_in(lens_column(columns).take(np.array([min(position, len(columns))]))), None)
    if lens is None or not lens.layers or not lens.is_readable[0]:
        return None
    paths, tracked, here = lens.trajectories, lens.tracked, np.array([position])
    order = (-np.nan_to_num(paths.probs).max(axis=1, initial=0)).argsort(kind="stable")
    is_tracked = tracked.candidates[0] != NO_CANDIDATE
    table = _Table(lens, np.concatenate([paths.candidates[order], tracked.candidates[0, is_tracked]]))
    table.probs[: len(order)] = paths.probs[order]
    top_k = [table.places(row[row != NO_CANDIDATE]) for row in lens.top[0]]
    for row, listed in enumerate(top_k):
        # Below the top k, unlisted tokens may lie between the listed ones, so those have no rank.
        table.ranks[listed[::-1], row] = range(len(listed), 0, -1)
    followed_places = table.places(tracked.candidates[0, is_tracked])
    table.fill(followed_places, np.exp(tracked.logprobs[0].T[is_tracked]), tracked.ranks[0].T[is_tracked])
    target = None
    if len(code := columns.codes[position + 1 : position + 2]):
        known = _is_next(lens, table.candidates[None], columns, here)[0].nonzero()[0]
        target = int(known[0]) if len(known) else table.add(TABLE.strings(code)[0], int(TABLE.ids(code)[0]))
        table.fill([target], lens.target_prob, _next_ranks(lens, _is_next(lens, lens.top, columns, here)))
    own_targets = table.places(tracked.candidates[0, current_targets(lens, [sample_target])[0]])
    return table.payload() | {
        "layers": list(lens.layers),
        "topK": top_k,
        "target": target,
        "tracked": list(dict.fromkeys(followed_places)),
        "sampleTarget": own_targets[0] if own_targets else None,
    }


class _Table:
    """One token's distinct candidates, each with a probability and a rank for every layer."""

    def __init__(self, lens: Lens, candidates: Ints) -> None:
        self._lens, self._listed = lens, CandidateList()
        self._places: dict[Any, int] = {}
        firsts: list[int] = []
        for candidate, key in zip(candidates.tolist(), self._keys(candidates), strict=True):
            if self._places.setdefault(key, len(firsts)) == len(firsts):
                firsts.append(candidate)
        self.candidates = np.array(firsts, np.intp)
        for token, token_id in zip(lens.tokens(self.candidates), lens.ids(self.candidates), strict=True):
            self.add(token, token_id)
        # The actual next token may need one more row.
        self.probs, self.ranks = np.full((2, len(firsts) + 1, len(lens.layers)), np.nan)

    def _keys(self, candidates: Ints) -> list[Any]:
        pairs = zip(self._lens.tokens(candidates), self._lens.ids(candidates), strict=True)
        return [token if token_id is None else token_id for token, token_id in pairs]

    def places(self, candidates: Ints) -> list[int]:
        return [self._places[key] for key in self._keys(candidates)]

    def add(self, token: str, token_id: int | None) -> int:
        return self._listed.number(token, token_id)

    def fill(self, places: list[int], probs: Floats, ranks: Floats) -> None:
        """A value that was not stored leaves what is known from elsewhere."""
        for known, new in ((self.probs, probs), (self.ranks, ranks)):
            known[places] = np.where(np.isnan(new), known[places], new)

    def payload(self) -> Payload:
        candidates = self._listed.payload()
        probs, ranks = (it[: len(candidates)].ravel() for it in (self.probs, self.ranks))
        return {"candidates": candidates, "probs": probs, "ranks": ranks}


def _wanted(key: str) -> Wanted:
    if key == OwnTarget.TARGET.value:
        return OwnTarget.TARGET
    return int(key[1:]) if key.startswith("#") else key[1:]


def _is_next(lens: Lens, candidates: Ints, columns: Columns, positions: Ints) -> Mask:
    """Whether each is the token after its position. Ids decide, because many byte tokens decode alike."""
    shape = -1, *[1] * (candidates.ndim - 1)
    codes = columns.codes.take(positions + 1, mode="clip")
    strings: NDArray[Any] = np.array(TABLE.strings(codes), object).reshape(shape)
    ids = lens.ids(candidates)
    has_id = np.not_equal(ids, np.array(None))
    same = np.where(has_id, ids == TABLE.ids(codes).reshape(shape), lens.tokens(candidates) == strings)
    is_next: Mask = same & (positions + 1 < len(columns)).reshape(shape)
    return is_next


def _next_ranks(lens: Lens, is_next: Mask) -> Floats:
    """As stored, or else the next token's place in the top k."""
    listed = np.where(is_next.any(axis=-1), is_next.argmax(axis=-1) + 1, np.nan)
    return np.where(np.isnan(stored := lens.target_rank), listed, stored)
