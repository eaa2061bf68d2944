"""Where a sample's prompt ends, which is where its target would follow."""

import numpy as np

from inif.base.ranges import Mask
from inif.search.corpus import Corpus, Searchable


def prompt_mask(sample: Searchable, is_real: Mask) -> Mask:
    """The real tokens before the sample's reply, or all. A chat's reply that is left open is a prefill."""
    mask = is_real.copy()
    if replies := sample.annotation_ranges("generated", expanded=True):
        start, end = replies[-1]
        if is_real[end:].any() or not sample.annotation_ranges("assistant"):
            mask[start:] = False
    return mask


def prompt_ends(corpus: Corpus) -> Mask:
    """The last token of each sample's prompt."""
    ends, is_real, offsets = np.zeros(len(corpus), np.bool_), ~corpus.is_padding, corpus.offsets.tolist()
    for sample, start, end in zip(corpus.sources, offsets, offsets[1:], strict=False):
        ends[start + prompt_mask(sample, is_real[start:end]).nonzero()[0][-1:]] = True
    return ends
