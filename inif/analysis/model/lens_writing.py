"""From lens arrays to the packed values of the `logit_lens` extra."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from inif.lens.packed import PackedLens
from inif.lens.predictions import Predictions


def packed_lenses(
    arrays: Any, layers: Sequence[int], has_target: Sequence[bool], label: Callable[[int], str]
) -> list[PackedLens]:
    ranks = arrays.target_rank * np.array(has_target, np.bool_)[:, None]
    tops = arrays.top_ids, arrays.top_logprobs, arrays.tracked_logprobs
    return Predictions(*tops, arrays.entropy, arrays.kl, ranks, arrays.target_logprob).packed(layers, label)
