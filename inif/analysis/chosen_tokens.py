"""The tokens that an analysis is about."""

from typing import Any

import numpy as np

from inif.base.errors import warn
from inif.base.ranges import Mask, Range, checked, to_arrays, to_mask
from inif.base.span_details import Authors
from inif.document import InifDocument
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.search.corpus import label_records
from inif.search.names import Names
from inif.search.spans import Label
from inif.tokens.expansion import expansion_of

Source = InifDocument | Sample | list[Sample] | Hits[Sample]


def chosen_tokens(
    source: Source,
    within: str | None,
    names: Names | None = None,
    *,
    by: Authors = None,
    status: str = "labelled",
) -> list[tuple[Sample, Mask]]:
    """Each sample that has chosen tokens, with a mask of them by expanded position.

    That `within` is absent is noted in `names`. A verb that has no notes to return, and no other names,
    passes `by` and `status` in its place and gets a warning.
    """
    checked_names = names or names_of(source, by, status)
    label = checked_names.check_within(within)
    if names is None:
        checked_names.check_narrowing()
    groups: list[tuple[Sample, list[Range] | None]]
    if isinstance(source, Hits):
        groups = list(source.checked_by_sample())
    else:
        groups = [(sample, None) for sample in samples_of(source)]
    chosen = []
    for sample, ranges in groups:
        length = expansion_of(sample.tokens).positions.expanded_length
        mask = (
            np.ones(length, np.bool_)
            if ranges is None
            else to_mask(*to_arrays(checked(ranges, length)), length)
        )
        if label is not None:
            mask &= labelled(sample, label, length)
        if mask.any():
            chosen.append((sample, mask))
    if names is None and within is not None and not chosen:
        if not checked_names.in_document("tag or span", within):
            warn(f"no tokens are chosen, because no sample has the tag {within!r}")
        elif checked_names.in_samples("span", within):
            warn(" ".join(["no tokens are chosen.", *checked_names.notes]))
    return chosen


def names_of(source: Source, by: Authors = None, status: str = "labelled") -> Names:
    """For the names in a query about these tokens. Hits also pass on why their search found nothing."""
    if not isinstance(source, Hits):
        return Names(samples_of(source), by, status)
    names = Names(source.samples, by, status)
    for note in source.notes:
        names.note(note)
    return names


def samples_of(source: object) -> list[Sample]:
    if isinstance(source, InifDocument):
        return source.bound_samples()
    samples: list[Any] = source if isinstance(source, list) else [source]
    for sample in samples:
        if not isinstance(sample, Sample):
            raise ValueError(f"expected a document, samples or hits, not a {type(sample).__name__}")
    return samples


def labelled(sample: Sample, label: Label, length: int) -> Mask:
    if not sample.spans and label.which.admits_tags:  # This saves a fifth of the time on short samples.
        return to_mask(*to_arrays(sample.annotation_ranges(label.name, expanded=True)), length)
    return to_mask(*label_records([sample], np.array([0, length]), label)[1:], length)
