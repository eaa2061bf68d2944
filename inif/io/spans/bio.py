"""Spans as BIO tags, in the columns of a data set for token classification."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from inif.base.errors import warn
from inif.base.model import counted
from inif.base.ranges import Ints
from inif.base.span_details import author_of
from inif.io.spans.report import shortened
from inif.samples.sample import Sample
from inif.samples.units import units
from inif.search.spans import SpanArrays, SpanFilter, arrays_of
from inif.tokens.table import TABLE

OUTSIDE = "O"


def bio_columns(
    samples: Sequence[Sample],
    chosen: Iterable[SpanArrays],
    which: SpanFilter,
    unit: str,
    within: str | None,
) -> dict[str, list[Any]]:
    chosen = [arrays_of([sample], [which.own(it.spans)]) for sample, it in zip(samples, chosen, strict=True)]
    found = {author for arrays in chosen for span in arrays.spans if (author := author_of(span))}
    if which.authors is None and len(found) > 1:
        raise ValueError(f"the spans have several authors; choose among {sorted(found)} with by")
    wanted = set(which.authors or found)
    # A model is fed the template too, so by default every token has its place.
    hits = None if unit == "token" and within is None else units(samples, unit, within)
    names = ["sample_id", "tokens", *["input_ids"] * (unit == "token"), "ner_tags", "labelled"]
    columns: dict[str, list[Any]] = {name: [] for name in names}
    left_out = 0
    for number, (sample, arrays) in enumerate(zip(samples, chosen, strict=True)):
        codes = sample.expanded_columns(extras=False).codes
        strings, every = TABLE.strings(codes), np.arange(len(codes))
        starts, ends = every, every + 1
        if hits is not None:
            own = slice(*hits.numbers.searchsorted([number, number + 1]))
            starts, ends = hits.starts[own], hits.ends[own]
        pieces = ["".join(strings[a:b]) for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        tags, missed = _tags(sample.id, arrays, starts, ends, pieces)
        left_out += missed
        readers = {*sample.finished_by, *map(author_of, which.own(sample.spans))}
        row = {
            "sample_id": sample.id,
            "tokens": pieces if unit == "token" else list(map(str.strip, pieces)),
            "input_ids": TABLE.ids(codes[starts]).tolist(),
            "ner_tags": tags,
            "labelled": bool(arrays.spans or wanted & readers),
        }
        for name in names:
            columns[name].append(row[name])
    if left_out:
        place = f" within {within!r}" * (within is not None)
        warn(f"the tags leave out {counted(left_out, 'span')} with no {unit}{place}")
    return columns


def _tags(
    sample_id: str, arrays: SpanArrays, starts: Ints, ends: Ints, pieces: list[str]
) -> tuple[list[str], int]:
    """A tag for each unit, and the number of spans that touch none."""
    tags, missed = [OUTSIDE] * len(pieces), set(range(len(arrays.spans)))
    firsts, lasts = (
        ends.searchsorted(arrays.starts, "right").tolist(),
        starts.searchsorted(arrays.ends).tolist(),
    )
    given = set()
    for owner, first, last in zip(arrays.owners.tolist(), firsts, lasts, strict=True):
        name = arrays.spans[owner].name
        if first < last:
            missed.discard(owner)
        if first >= last or (name, first, last) in given:
            continue
        given.add((name, first, last))
        if (shared := next((at for at in range(first, last) if tags[at] != OUTSIDE), None)) is not None:
            raise ValueError(
                f"BIO tags cannot overlap, but in the sample {sample_id!r}, spans named "
                f"{tags[shared][2:]!r} and {name!r} share {shortened(pieces[shared])!r}; "
                "choose some by name or author, or use a table"
            )
        tags[first:last] = [f"B-{name}", *[f"I-{name}"] * (last - first - 1)]
    return tags, len(missed)
