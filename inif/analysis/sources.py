"""The tokens that an analysis is about."""

import numpy as np

from inif.document import InifDocument
from inif.ranges import Mask, Range, checked, to_arrays, to_mask
from inif.sample import Sample
from inif.selectors import Hits
from inif.tokens.expansion import expansion_of

Source = InifDocument | Sample | Hits[Sample]


def chosen_tokens(source: Source, within: str | None) -> list[tuple[Sample, Mask]]:
    """Each sample that has chosen tokens, with a mask of them by expanded position."""
    groups: list[tuple[Sample, list[Range] | None]]
    if isinstance(source, Hits):
        groups = list(source.by_sample())
    elif isinstance(source, InifDocument | Sample):
        groups = [
            (sample, None) for sample in ([source] if isinstance(source, Sample) else source.bound_samples())
        ]
    else:
        raise ValueError(f"expected a document, a sample or hits, not a {type(source).__name__}")
    chosen = []
    for sample, ranges in groups:
        length = expansion_of(sample.tokens).positions.expanded_length
        mask = (
            np.ones(length, np.bool_)
            if ranges is None
            else to_mask(*to_arrays(checked(ranges, length)), length)
        )
        if within is not None:
            mask &= tagged(sample, within, length)
        if mask.any():
            chosen.append((sample, mask))
    return chosen


def tagged(sample: Sample, name: str, length: int) -> Mask:
    return to_mask(*to_arrays(sample.annotation_ranges(name, expanded=True)), length)
