"""A document as one Arrow table, for pandas, Polars and DuckDB."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from inif.base.optional import require
from inif.base.span_details import Authors
from inif.base.values import dumps
from inif.samples.sample import Sample
from inif.search.corpus import Corpus
from inif.search.names import Names
from inif.tokens.extra_column import Column
from inif.tokens.table import TABLE, distinct

if TYPE_CHECKING:
    import pyarrow

_EXACT_IN_FLOAT = 2**53


def to_arrow(samples: Sequence[Sample], by: Authors = None, status: str = "labelled") -> "pyarrow.Table":
    pa = require("pyarrow", extra="store")
    corpus = Corpus(samples, [sample.expanded_columns(extras=False).codes for sample in samples], 0)
    entries = distinct(corpus.codes)
    table = {
        "sample_index": pa.array(corpus.owners, pa.int64()),
        "sample_id": pa.array([sample.id for sample in samples], pa.large_string()).take(corpus.owners),
        "position": pa.array(corpus.positions, pa.int64()),
        "token": pa.array(TABLE.strings(entries), pa.large_string()).take(entries.searchsorted(corpus.codes)),
        "id": pa.array(TABLE.ids(corpus.codes)),
        "annotations": _annotations(pa, corpus, Names(samples, by, status)),
    }
    extras = corpus.columns.extras
    for key, column in extras.items():
        if (values := _scalars(pa, column)) is not None:
            name = key
            while name in table or (name != key and name in extras):
                name = f"extra.{name}"
            rows = column.index_by_position(len(corpus))
            table[name] = values.take(pa.array(rows, mask=rows < 0))
    return pa.table(table)


def _annotations(pa: Any, corpus: Corpus, asked: Names) -> Any:
    names = list(dict.fromkeys([*asked.known("tag"), *asked.known("span")]))
    covered = [corpus.labelled(asked.label(name)).nonzero()[0] for name in names]
    asked.check_narrowing()
    positions = np.concatenate([np.zeros(0, np.int64), *covered])
    labels = np.arange(len(names)).repeat(list(map(len, covered)))[positions.argsort(kind="stable")]
    offsets = np.append(0, np.bincount(positions, minlength=len(corpus)).cumsum())
    return pa.LargeListArray.from_arrays(offsets, pa.array(names, pa.large_string()).take(labels))


def _scalars(pa: Any, column: Column) -> Any:
    """The values in one Arrow type, as JSON text if no other holds them exactly; None if any is nested."""
    if column.values.dtype != object:
        return pa.array(column.values)
    values = column.values.tolist()
    kinds = set(map(type, values)) - {type(None)}
    if len(column.nested()):
        return None
    largest = max((abs(value) for value in values if type(value) is int), default=0)
    if (len(kinds) <= 1 and largest < 2**63) or (kinds == {int, float} and largest <= _EXACT_IN_FLOAT):
        return pa.array(values)
    return pa.array([None if value is None else dumps(value).decode() for value in values])
