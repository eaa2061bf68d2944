"""What has been decided about a name so far, by unit."""

from typing import NamedTuple

import numpy as np

from inif.analysis.labels.overlaps import UnitIndex, codebook_of
from inif.base.ranges import Ints, Mask, to_arrays
from inif.base.span_details import status_of
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.search.spans import SpanFilter, arrays_of

FROM_SUGGESTION = {"source": "suggest"}
"""In the metadata of a span that accepts or rejects a suggestion."""


class Examples(NamedTuple):
    positive: Mask
    negative: Mask
    n_accepted: int
    n_rejected: int


def examples(units: Hits[Sample], index: UnitIndex, name: str, authors: tuple[str, ...] | None) -> Examples:
    """Negative are rejected units and, for a name of the codebook, those with a rival name or finished."""
    samples, codebook = units.samples, codebook_of(units.samples)
    rivals = codebook.excluded_by(name) if codebook else []
    asked, which = {name, *rivals}, SpanFilter(authors, "any")
    found = arrays_of(
        samples, [it.spans and [s for s in which.among(it.spans) if s.name in asked] for it in samples]
    )
    statuses = np.array([status_of(span) for span in found.spans], np.str_)
    is_own = np.array([span.name == name for span in found.spans], np.bool_)
    is_for, is_rejected = is_own & (statuses == "labelled"), is_own & (statuses == "rejected")
    is_against = is_rejected | (~is_own & (statuses == "labelled"))

    positive, negative = np.zeros((2, len(units)), np.bool_)
    labelled, records, _ = index.of_spans(found)
    positive[labelled[is_for[records]]] = True
    positive[_tagged(units, index, name)] = True
    negative[labelled[is_against[records]]] = True
    if codebook and name in codebook:
        is_finished = [any(authors is None or by in authors for by in it.finished_by) for it in samples]
        negative |= np.array(is_finished)[units.numbers]
    was_suggested = np.array([FROM_SUGGESTION.items() <= it.metadata.items() for it in found.spans], np.bool_)
    accepted, rejected = (int((was_suggested & mask).sum()) for mask in (is_for, is_rejected))
    return Examples(positive, negative & ~positive, accepted, rejected)


def _tagged(units: Hits[Sample], index: UnitIndex, name: str) -> Ints:
    tagged = [number for number, it in enumerate(units.samples) for tag in it.annotations if tag.name == name]
    ranges = [units.samples[number].annotation_ranges(name, expanded=True) for number in tagged]
    starts, ends = to_arrays([pair for own in ranges for pair in own])
    numbers = np.array(tagged, np.int64).repeat(list(map(len, ranges)))
    return index.of_ranges(np.arange(len(starts)), numbers, starts, ends).units
