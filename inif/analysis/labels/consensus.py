"""One final set of labels from several authors' and from the settlements."""

from collections import defaultdict

import numpy as np

from inif.analysis.labels.coefficients import Coincidences
from inif.analysis.labels.ratings import NameSet, Ratings
from inif.base.span_details import FINISHED_BY
from inif.document import InifDocument
from inif.samples.hits import Hits


def _final_labels(ratings: Ratings, prefer: str | None) -> dict[int, NameSet]:
    """By unit, its settlement, or else what its authors agree on, or else the preferred author's label."""
    units, labels = ratings.joined()
    labelled = np.column_stack([units, labels])[labels > 0].tolist()
    final = {unit: ratings.labels[label] for unit, label in labelled}
    for unit in np.setdiff1d(Coincidences(units, labels).disputed, list(ratings.settled)).tolist():
        if prefer not in (votes := ratings.votes(unit)):
            sample, start, end = ratings.units[unit]
            why = (
                "name an author with prefer="
                if prefer is None
                else f"prefer one who rated it, not {prefer!r}"
            )
            raise ValueError(f"sample {sample.id!r} is in dispute at {start}:{end}; settle that, or {why}")
        final[unit] = votes[prefer or ""]
    return final | ratings.settled


def consensus(doc: InifDocument, ratings: Ratings, prefer: str | None, by: str) -> InifDocument:
    """A copy of the rated samples, in which the final labels replace the spans of their names."""
    units, final = ratings.units, _final_labels(ratings, prefer)
    numbers = np.unique(units.numbers[np.union1d(ratings.joined().units, list(final)).astype(np.int64)])
    kept = {id(units.samples[number]) for number in numbers.tolist()}
    copy = doc.subset(lambda sample: id(sample) in kept)
    names = {name for label in [*ratings.labels, *ratings.settled.values()] for name in label}
    for sample in copy.samples:
        sample.spans[:] = [span for span in sample.spans if span.name not in names]
        sample.metadata[FINISHED_BY] = [by]
    by_name = defaultdict(list)
    for unit, label in sorted(final.items()):
        for name in label:
            by_name[name].append(unit)
    moved = Hits(copy.samples, numbers.searchsorted(units.numbers), units.starts, units.ends)
    for name, own in by_name.items():
        moved[own].add_spans(name, by=by)
    return copy
