"""The compact form of a lens that we computed, which memory and stores share.

It is a set of named arrays. Probabilities are kept as float32 logs, so that none underflows.

- `top_ids`, `top_logprobs`: [token, layer, rank].
- `entropy`, `kl`, `target_rank`, `target_logprob`: [token, layer]. With no next token, the rank is 0.
- `other_logprobs`: flat. For each token, each of its distinct top ids in ascending order, and each layer
  at which that id is not in the top k. `other_counts` says how many each token has.
- `tracking_ids`, `tracking_targets`: [token, tracked]. An id of -1 tracks nothing.
- `tracking_logprobs`, `tracking_ranks`: [token, layer, tracked].
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints, Mask
from inif.lens.lens import NO_CANDIDATE, NO_TARGET, Floats, Lens, Objects, Tracked, Trajectories

DIGITS = 5
# Two tracked tokens' logs are subtracted, so they keep all that float32 is sure of.
LOG_DIGITS = 7
# A float cannot hold a higher power of ten, and dividing by one would leave seventeen digits.
_LARGEST_EXACT_POWER = 1e22


class Arrays(Protocol):
    def __call__(self, name: str, layers: slice | None = None, /) -> NDArray[Any]:
        """One of the arrays, or some of its layers."""


class Distinct(NamedTuple):
    """The different top ids of each token, in ascending order and laid end to end."""

    starts: Ints
    firsts: Ints
    """Where each stands in the flattened top ids."""
    of_top: Ints
    """Which of them each top id is, as [token, layer, rank]."""

    @classmethod
    def of(cls, top_ids: Ints) -> Self:
        count, layers, ranks = top_ids.shape
        width = layers * ranks
        # Sorting ids that carry their place in the low bits is much quicker than `argsort`.
        bits = width.bit_length()
        kind = np.int32 if int(top_ids.max(initial=0)).bit_length() + bits < 32 else np.int64
        keys = top_ids.reshape(count, width).astype(kind) << bits | np.arange(width, dtype=kind)
        keys.sort(axis=1)
        places = ((keys & (1 << bits) - 1) + np.arange(0, count * width, width)[:, None]).ravel()
        keys >>= bits
        is_first = np.ones(keys.shape, np.bool_)
        np.not_equal(keys[:, 1:], keys[:, :-1], out=is_first[:, 1:])
        firsts = is_first.ravel().nonzero()[0]
        of_top = np.empty(count * width, np.intp)
        of_top[places] = np.arange(len(firsts)).repeat(np.diff(firsts, append=count * width))
        starts = firsts.searchsorted(np.arange(count + 1) * width)
        return cls(starts, places[firsts], of_top.reshape(top_ids.shape))

    def top_cells(self) -> Ints:
        """Where each top id is in a flattened array of [candidate, layer]."""
        layers = self.of_top.shape[1]
        cells: Ints = self.of_top * layers + np.arange(layers)[:, None]
        return cells

    def is_other(self) -> Mask:
        """Whether a candidate is outside the top k, as [candidate, layer]."""
        is_other = np.ones((len(self.firsts), self.of_top.shape[1]), np.bool_)
        is_other.ravel()[self.top_cells()] = False
        return is_other


class CandidateLabels(Protocol):
    """Explains the numbers under `top_ids` and `tracking_ids`, which in memory are not the ids themselves."""

    def tokens(self, numbers: Ints) -> Objects: ...

    def ids(self, numbers: Ints) -> Ints: ...


class CompactLens(Lens):
    """With `is_rounded`, every value is the one that the lens's JSON has, so saving changes no result."""

    def __init__(
        self,
        positions: Ints,
        layers: Sequence[int],
        arrays: Arrays,
        labels: CandidateLabels,
        *,
        is_rounded: bool,
        shown: slice = slice(None),
    ) -> None:
        self.positions, self.layers = positions, tuple(layers)[shown]
        self._all_layers, self._shown = layers, shown
        self._arrays, self._labels, self._is_rounded = arrays, labels, is_rounded

    def only(self, layer: int) -> Self:
        index = self._all_layers.index(layer)
        return type(self)(
            self.positions,
            self._all_layers,
            self._arrays,
            self._labels,
            is_rounded=self._is_rounded,
            shown=slice(index, index + 1),
        )

    @property
    def top(self) -> Ints:
        return self._by_layer("top_ids")

    @property
    def top_probs(self) -> Floats:
        return self._probs(self._by_layer("top_logprobs"))

    @property
    def prob(self) -> Floats:
        return self._probs(self._by_layer("top_logprobs")[..., 0])

    @property
    def entropy(self) -> Floats:
        return self._numbers(self._by_layer("entropy"))

    @property
    def kl(self) -> Floats:
        return self._numbers(self._by_layer("kl"))

    @property
    def target_rank(self) -> Floats:
        return _ranks(self._by_layer("target_rank"))

    @property
    def target_prob(self) -> Floats:
        return self._probs(self._by_layer("target_logprob"))

    @cached_property
    def tracked(self) -> Tracked:
        candidates = self._arrays("tracking_ids")
        is_real = (candidates != NO_CANDIDATE)[:, None]
        logprobs = self._numbers(self._by_layer("tracking_logprobs"), LOG_DIGITS)
        return Tracked(
            candidates,
            np.where(is_real[:, 0], self._arrays("tracking_targets"), NO_TARGET),
            np.where(is_real, logprobs, np.nan),
            _ranks(self._by_layer("tracking_ranks") * is_real),
        )

    @property
    def tracked_probs(self) -> Floats:
        """From the logs as they are kept, so that a token that is also a candidate has one probability."""
        return self._probs(self._by_layer("tracking_logprobs"))

    @property
    def trajectories(self) -> Trajectories:
        top = self._arrays("top_ids")
        distinct = Distinct.of(self._labels.ids(top))
        is_other = distinct.is_other()
        logprobs = np.empty(is_other.shape, np.float32)
        logprobs[is_other] = self._arrays("other_logprobs")
        logprobs.ravel()[distinct.top_cells()] = self._arrays("top_logprobs")
        return Trajectories(
            distinct.starts, top.ravel()[distinct.firsts], self._probs(logprobs[:, self._shown])
        )

    def tokens(self, candidates: Ints) -> Objects:
        return _explained(self._labels.tokens, candidates)

    def ids(self, candidates: Ints) -> Objects:
        return _explained(self._labels.ids, candidates)

    def _by_layer(self, name: str) -> NDArray[Any]:
        return self._arrays(name, self._shown)

    def _probs(self, logprobs: Floats) -> Floats:
        return self._numbers(np.exp(logprobs, dtype=np.float64))

    def _numbers(self, values: Floats, digits: int = DIGITS) -> Floats:
        return rounded(values, digits) if self._is_rounded else values


def rounded(values: Floats, digits: int = DIGITS) -> Floats:
    """Round to significant digits, so that a small probability stays what it is."""
    exact = values.astype(np.float64, copy=False)
    with np.errstate(all="ignore"):
        scale = 10 ** (digits - 1 - np.floor(np.log10(np.abs(exact))))
        short = np.round(exact * scale) / scale
    short = np.where(np.isfinite(short), short, exact)
    is_tiny = (scale > _LARGEST_EXACT_POWER) & (exact != 0)
    short[is_tiny] = [float(f"{it:.{digits}g}") for it in exact[is_tiny].tolist()]
    return short


def _ranks(ranks: Ints) -> Floats:
    return np.where(ranks > 0, ranks, np.nan)


def _explained(explain: Callable[[Ints], NDArray[Any]], candidates: Ints) -> Objects:
    found = np.full(candidates.shape, None)
    is_real = candidates != NO_CANDIDATE
    found[is_real] = explain(candidates[is_real])
    return found
