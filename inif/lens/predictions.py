"""From what a model run computes to the values of an extra."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inif.lens.compact import Distinct
from inif.lens.packed import PackedLens, packed_from

# Top ids in one round, so that all its passes hit the cache.
_AT_ONCE = 1 << 16


class TrackedPredictions(NamedTuple):
    ids: NDArray[Any]
    """As [position, tracked], or [tracked] for all alike. An id of -1 tracks nothing at that position."""
    targets: NDArray[Any]
    """In the same shape, the checksum of the target that each begins, or `NO_TARGET`."""
    logprobs: NDArray[Any]
    """As [position, layer, tracked]."""
    ranks: NDArray[Any]
    """From 1, as [position, layer, tracked]."""


class Predictions(NamedTuple):
    """Arrays as [position, layer, ...], with the layers in ascending order."""

    top_ids: NDArray[Any]
    top_logprobs: NDArray[Any]
    candidate_logprobs: NDArray[Any]
    """At each layer, of every layer's top ids, flattened. Or, with `are_distinct`, of the position's
    distinct top ids in ascending order, padded at the end with anything."""
    entropy: NDArray[Any]
    kl: NDArray[Any]
    target_rank: NDArray[Any]
    """Of the next token. It is 0 where there is none, and `target_logprob` then means nothing."""
    target_logprob: NDArray[Any]
    tracked: TrackedPredictions | None = None
    are_distinct: bool = False

    def packed(self, layers: Sequence[int], label: Callable[[int], str]) -> list[PackedLens]:
        """A value for each position, to stand in a `Column`. `label` gives the string of an id."""
        return packed_from(self.compact(), layers, label)

    def compact(self) -> dict[str, NDArray[Any]]:
        count, layers, top_k = self.top_ids.shape
        step = max(1, _AT_ONCE // (layers * top_k))
        parts = [self._others(slice(start, start + step)) for start in range(0, max(count, 1), step)]
        logprobs, counts = map(np.concatenate, zip(*parts, strict=True))
        nothing = np.zeros((count, layers, 0), np.int32)
        tracked = self.tracked or TrackedPredictions(nothing[:, 0], nothing[:, 0], nothing, nothing)
        return {
            "top_ids": self.top_ids,
            "top_logprobs": self.top_logprobs,
            "other_logprobs": logprobs,
            "other_counts": counts,
            "entropy": self.entropy,
            "kl": self.kl,
            "target_rank": self.target_rank,
            "target_logprob": np.where(self.target_rank > 0, self.target_logprob, np.nan),
            "tracking_ids": np.broadcast_to(tracked.ids, (count, tracked.ranks.shape[2])),
            "tracking_targets": np.broadcast_to(tracked.targets, (count, tracked.ranks.shape[2])),
            "tracking_logprobs": tracked.logprobs,
            "tracking_ranks": tracked.ranks,
        }

    def _others(self, some: slice) -> tuple[NDArray[Any], NDArray[Any]]:
        _, layers, top_k = self.top_ids.shape
        distinct = Distinct.of(self.top_ids[some])
        owners, places = np.divmod(distinct.firsts, layers * top_k)
        if self.are_distinct:
            places = np.arange(len(owners)) - distinct.starts[owners]
        logprobs = self.candidate_logprobs[some][owners, :, places]
        return logprobs.compress(distinct.is_other().ravel()), (np.diff(distinct.starts) - top_k) * layers
