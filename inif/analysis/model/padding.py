"""The filler of a batch, which no model run reads and which gets no values."""

import numpy as np

from inif.base.ranges import Ints, Mask, to_arrays, to_mask
from inif.samples.sample import Sample


def padding_mask(sample: Sample) -> Mask:
    """Which expanded positions are padding."""
    length = sample.position_map().expanded_length
    mask = np.zeros(length, np.bool_)
    for tag in sample.annotations:
        if tag.is_padding:
            mask |= to_mask(*to_arrays(sample.annotation_ranges(tag.name, expanded=True)), length)
    return mask


def _has_padding(sample: Sample) -> bool:
    return any(tag.is_padding for tag in sample.annotations)


def real_tokens_of(sample: Sample) -> tuple[Ints, Ints]:
    """The expanded positions and the codes of the tokens that are not padding."""
    codes = sample.expanded_columns(extras=False).codes
    if not _has_padding(sample):
        return np.arange(len(codes)), codes
    positions = np.flatnonzero(~padding_mask(sample))
    return positions, codes[positions]


def without_padding(chosen: list[tuple[Sample, Mask]]) -> list[tuple[Sample, Mask]]:
    """The chosen tokens that are not padding, in the samples that have any."""
    masks = (
        (sample, mask & ~padding_mask(sample) if _has_padding(sample) else mask) for sample, mask in chosen
    )
    return [(sample, mask) for sample, mask in masks if mask.any()]


def with_predictors(chosen: list[tuple[Sample, Mask]]) -> list[tuple[Sample, Mask]]:
    """The chosen tokens and the token before each, whose lens predicts it. Padding is skipped."""
    widened = []
    for sample, mask in without_padding(chosen):
        real, mask = real_tokens_of(sample)[0], mask.copy()
        mask[real[:-1]] |= mask[real[1:]]
        widened.append((sample, mask))
    return widened
