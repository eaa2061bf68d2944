"""All that a model predicts after one token."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from inif.analysis.model.padding import without_padding
from inif.analysis.model.sample_jobs import SampleJobs, check_readable
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel


def next_logprobs(
    sample: Sample, position: int, model: "LanguageModel", advance: Callable[[int], object]
) -> NDArray[np.float32]:
    """The log-probability of each token of the vocabulary, after the token at this expanded position."""
    mask = np.arange(sample.position_map().expanded_length) == position
    if not (chosen := without_padding([(sample, mask)])):
        raise ValueError(f"sample {sample.id!r} has no token that a model reads at position {position}")
    check_readable(chosen, model)

    def read(activations: Any, _targets: Any) -> Any:
        logits = (
            model.anatomy.logits(activations.normed) if activations.logits is None else activations.logits
        )
        return list(logits.float().log_softmax(dim=-1).cpu().numpy())

    with model.inferring():
        [(_, column)] = SampleJobs(chosen, shift=0).run(model, [], read, advance)
    logprobs: NDArray[np.float32] = column.values[0]
    if np.isnan(logprobs).any():
        raise ValueError(f"{model.name} gives no numbers there; its states may have overflowed")
    return logprobs
