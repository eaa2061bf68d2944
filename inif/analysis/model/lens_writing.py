"""From lens arrays to the packed values of the `logit_lens` extra."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from inif.base.values import dumps
from inif.lens.reading import layer_name

if TYPE_CHECKING:
    from inif.analysis.model.lens_statistics import LensArrays

SIGNIFICANT_DIGITS = 5


def rounded(values: NDArray[Any]) -> NDArray[np.float64]:
    """Round to significant digits, so that a small probability stays what it is."""
    exact = values.astype(np.float64)
    with np.errstate(all="ignore"):
        scale = 10 ** (SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.abs(exact))))
        short = np.round(exact * scale) / scale
    return np.where(np.isfinite(short), short, exact)


def packed_lenses(
    arrays: "LensArrays", layers: Sequence[int], has_target: Sequence[bool], label: Callable[[int], str]
) -> list[bytes]:
    def probs(logprobs: NDArray[Any]) -> NDArray[np.float64]:
        return rounded(np.exp(logprobs.astype(np.float64)))

    top, target = probs(arrays.top_logprobs), probs(arrays.target_logprob)
    entropies, divergences = rounded(arrays.entropy), rounded(arrays.kl)
    names = list(map(layer_name, layers))
    packed = []
    for position, with_target in enumerate(has_target):
        top_ids = arrays.top_ids[position]
        candidates, firsts = np.unique(top_ids, return_index=True)
        keys = list(map(str, candidates.tolist()))
        lens = {}
        for name, ids, top_probs, tracked_probs, entropy, kl, rank, target_prob in zip(
            names,
            top_ids.tolist(),
            top[position].tolist(),
            probs(arrays.tracked_logprobs[position][:, firsts]).tolist(),
            entropies[position].tolist(),
            divergences[position].tolist(),
            arrays.target_rank[position].tolist(),
            target[position].tolist(),
            strict=True,
        ):
            tracked = dict(zip(keys, tracked_probs, strict=True))
            for token_id in ids:
                del tracked[str(token_id)]
            top_k = [
                {"token": label(token_id), "id": token_id, "prob": prob}
                for token_id, prob in zip(ids, top_probs, strict=True)
            ]
            lens[name] = {"top_k": top_k, "tracked": tracked, "entropy": entropy, "kl": kl}
            if with_target:
                lens[name] |= {"target_rank": rank, "target_prob": target_prob}
        packed.append(dumps(lens))
    return packed
