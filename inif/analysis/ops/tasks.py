"""A sample as ops are given it, and its row as it is stored.

Padding is cut out before any op sees the sample, so that a user's op cannot read it either.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from inif.analysis.model.padding import padding_mask
from inif.analysis.ops.pipeline import Advance, Pipeline, Work
from inif.analysis.store.latents import Latents
from inif.analysis.store.rows import Row, new_row, token_ids
from inif.analysis.store.schema import SOURCE, ColCfg
from inif.base.ranges import Ints, Mask
from inif.samples.sample import Sample


class Task(NamedTuple):
    work: Work
    padding: Mask
    tie: Row | None
    """For a sample with padding, the columns that tie its row to the whole sample."""


def task_of(sample: Sample, chosen: Mask, acting: Ints, *, with_sample: bool) -> Task:
    ids, padding = token_ids(sample), padding_mask(sample)
    seen = sample.expanded() if with_sample else None
    if seen is not None:
        runs = np.flatnonzero(np.diff(padding, prepend=False, append=False)).reshape(-1, 2)
        for start, end in runs[::-1].tolist():
            del seen.tokens[start:end]
    tie = new_row(sample.id, ids, np.flatnonzero(chosen), padding) if padding.any() else None
    return Task(Work(sample.id, ids[~padding], np.flatnonzero(chosen[~padding]), acting, seen), padding, tie)


def rows_of(pipeline: Pipeline, tasks: list[Task], advance: Advance) -> Iterator[Row]:
    by_source = {name: column for name, column in pipeline.schema.items() if SOURCE in column.axes}
    for task, row in zip(tasks, pipeline.rows([task.work for task in tasks], advance), strict=True):
        if task.tie is not None:
            row |= task.tie | {name: _padded(row[name], it, task.padding) for name, it in by_source.items()}
        yield row


def _padded(value: Any, column: ColCfg, padding: Mask) -> Any:
    """With zeros, or empty strings, at the sources that are padding."""
    if isinstance(value, Latents):
        return Latents(value.ids, [_padded(own, column, padding) for own in value.values()].__getitem__)
    if isinstance(value, dict):
        return {hook: _padded(own, column, padding) for hook, own in value.items()}
    if value is None:
        return None
    axes = list(zip(column.axes, value.shape, strict=True))
    shape = [len(padding) if axis == SOURCE else size for axis, size in axes]
    whole = np.full(shape, "" if column.dtype == "string" else 0, value.dtype)
    whole[np.ix_(*(~padding if axis == SOURCE else np.arange(size) for axis, size in axes))] = value
    return whole
