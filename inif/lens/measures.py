"""The values that are read from a lens. NaN stands for a value that a token does not have."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from inif.base.ranges import Ints
from inif.lens.lens import NO_CANDIDATE, Floats, Lens, Objects


class OwnTarget(Enum):
    TARGET = "target"


Wanted = str | int | OwnTarget
"""A tracked token: its string, its id, or whichever is the sample's target."""


class Followed(NamedTuple):
    """One tracked token at each position, as [token, layer]."""

    logprobs: Floats
    ranks: Floats


def top_tokens(lens: Lens) -> tuple[Objects, Ints]:
    """The different strings of the likeliest candidates, and which each is, as [token, layer], or -1."""
    return _strings(lens, lens.top[..., 0])


def _strings(lens: Lens, candidates: Ints) -> tuple[Objects, Ints]:
    places = np.zeros(int(candidates.max(initial=0)) + 2, np.int32)
    places[candidates := candidates.astype(np.intp)] = 1
    used = places[:NO_CANDIDATE].nonzero()[0]
    places[used], places[NO_CANDIDATE] = np.arange(len(used)), -1
    return lens.tokens(used), places.take(candidates)


def depth(lens: Lens) -> Floats:
    """The layer from which the top token stays the final one, among the layers that have one."""
    tops = lens.last_tops[:, ::-1]
    if not lens.layers:
        return np.full(len(tops), np.nan)
    has_top = tops != NO_CANDIDATE
    final = np.take_along_axis(tops, has_top.argmax(axis=1, keepdims=True), axis=1)
    is_settled = np.logical_and.accumulate(lens.are_same(tops, final) | ~has_top, axis=1) & has_top
    return _first_layer(lens, is_settled[:, ::-1])


def _first_layer(lens: Lens, holds: np.ndarray) -> Floats:
    """`holds` is [token, layer]."""
    is_first = np.column_stack([holds, np.ones(len(holds), np.bool_)])
    layers: Floats = np.array([*lens.layers, np.nan])[is_first.argmax(axis=1)]
    return layers


def _is_first(ranks: Floats) -> Floats:
    return np.where(np.isnan(ranks), np.nan, ranks == 1)


TOP, CORRECT, DEPTH, FIRST_LAYER = "top", "correct", "depth", "first_layer"

MEASURES: dict[str, Callable[[Lens], Floats]] = {
    "prob": lambda lens: lens.prob,
    "entropy": lambda lens: lens.entropy,
    "kl": lambda lens: lens.kl,
    "rank": lambda lens: lens.target_rank,
    "target_prob": lambda lens: lens.target_prob,
    CORRECT: lambda lens: _is_first(lens.target_rank),
    DEPTH: depth,
}
"""As [token, layer], except for those `OF_ALL_LAYERS`, which are [token]."""

TRACKED_MEASURES: dict[str, tuple[int, Callable[..., Floats]]] = {
    "prob": (1, lambda lens, it: np.exp(it.logprobs, dtype=np.float64)),
    "logprob": (1, lambda lens, it: it.logprobs),
    "rank": (1, lambda lens, it: it.ranks),
    CORRECT: (1, lambda lens, it: _is_first(it.ranks)),
    FIRST_LAYER: (1, lambda lens, it: _first_layer(lens, it.ranks == 1)),
    # The logs of one softmax differ just as its logits do.
    "logit_diff": (2, lambda lens, one, other: np.subtract(one.logprobs, other.logprobs, dtype=np.float64)),
}
"""How many tracked tokens each is about, and how it follows from the lens and from them."""

OF_ALL_LAYERS = (DEPTH, FIRST_LAYER)


def measure(lens: Lens, name: str, tokens: Sequence[Wanted] = ()) -> Floats:
    """One of `MEASURES`, or with tokens one of `TRACKED_MEASURES`."""
    if not tokens:
        return MEASURES[name](lens)
    with np.errstate(invalid="ignore"):  # Two banned tokens have no difference.
        return TRACKED_MEASURES[name][1](lens, *(followed(lens, token) for token in tokens))


def tracked_places(lens: Lens, wanted: Wanted) -> Ints:
    """For each token, the place of the wanted one among those that its lens tracks, or -1.

    Raises ValueError for a string that several of them have.
    """
    candidates, is_wanted = lens.tracked.candidates, lens.tracked.is_target
    if isinstance(wanted, int):
        is_wanted = lens.ids(candidates) == wanted
    elif isinstance(wanted, str):
        strings, places = _strings(lens, candidates)
        is_wanted = np.append(strings == np.array(wanted, object), False)[places]
        ids = lens.ids(np.unique(candidates[is_wanted])).tolist()
        if (is_wanted & (candidates != _picked(candidates, _place_of(is_wanted))[:, None])).any():
            raise ValueError(f"several tracked tokens read {wanted!r}; name one by its id, of {ids}")
    return _place_of(is_wanted)


def followed(lens: Lens, wanted: Wanted) -> Followed:
    places, (*_, logprobs, ranks) = tracked_places(lens, wanted), lens.tracked
    return Followed(_picked(logprobs, places), _picked(ranks, places))


def _place_of(holds: np.ndarray) -> Ints:
    """The first that holds in each row, or -1."""
    places: Ints = np.column_stack([np.zeros(len(holds), np.bool_), holds]).argmax(axis=1) - 1
    return places


def _picked(values: np.ndarray, places: Ints) -> Floats:
    """For each token its own entry of the last axis, or NaN."""
    picked = np.full(values.shape[:-1], np.nan)
    rows = (places >= 0).nonzero()[0]
    picked[rows] = values[rows, ..., places[rows]]
    return picked
