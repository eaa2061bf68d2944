"""The names that a document uses: its tags, extras and scorers."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np

from inif.base.span_details import SETTLES, author_of
from inif.samples.sample import Sample
from inif.search.spans import LABELLED
from inif.tokens.columns import Columns
from inif.tokens.extra_column import is_nested
from inif.view.structure import is_structural
from inif.view.wire import Payload, bounded_array

Name = tuple[Literal["tag", "structure", "span", "author", "scalar", "nested", "scorer"], str]
Holders = Mapping[Name, Mapping[int, int]]
"""For each name, the keys of the samples that have it, with their counts from `names_in`."""

_FIRST_KEYS = 100


def names_in(sample: Sample, columns: Columns) -> dict[Name, int]:
    """The tags, spans, authors, extras and scorers in a sample, with the number of ranges for tags."""
    names, fields = _extra_names(columns), vars(sample)  # Nothing is kept, so no read need be noted.
    for annotation in fields["annotations"]:
        if annotation.ranges:
            is_tag = not (annotation.is_padding or is_structural(annotation))
            names["tag" if is_tag else "structure", annotation.name] = len(annotation.ranges)
    for span in fields["spans"] and LABELLED.among(fields["spans"]):
        names["span", span.name] = 1
        if (author := author_of(span)) and not span.metadata.get(SETTLES):
            names["author", author] = 1
    for score in fields["scores"]:
        names["scorer", score.scorer] = 1
    return names


def _extra_names(columns: Columns) -> dict[Name, int]:
    return {("nested" if is_nested(first) else "scalar", key): 1 for key, _, first in columns.outline()}


def catalog_payload(holders: Holders, sequences: Iterable[Columns] = ()) -> Payload:
    names = [*holders, *(name for columns in sequences for name in _extra_names(columns))]

    def named(*kinds: str) -> dict[str, None]:
        return {name: None for kind, name in names if kind in kinds}

    scalars = named("scalar")
    tags = [
        {
            "name": name,
            "count": sum(holders["tag", name].values()),
            "samples": bounded_array(np.fromiter(holders["tag", name], np.int32), _FIRST_KEYS),
        }
        for name in named("tag")
    ]
    return {
        "tags": tags,
        "annotations": list(named("structure") | named("tag") | named("span")),
        "extras": [{"key": key, "scalar": key in scalars} for key in named("scalar", "nested")],
        "spans": list(named("span")),
        "authors": list(named("author")),
        "scorers": list(named("scorer")),
    }
