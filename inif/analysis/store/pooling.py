"""One value for each span, range or hit, from the values of its tokens."""

from typing import Literal

import numpy as np

from inif.analysis.chosen_tokens import Source
from inif.analysis.store.latents import Array
from inif.analysis.store.schema import ColCfg
from inif.base.ranges import Ints, Mask, spread
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.search.corpus import label_records
from inif.search.spans import Label

Pool = Literal["mean", "first", "last"]


def check(pool: object, name: str, column: ColCfg) -> None:
    if pool not in (None, "mean", "first", "last"):
        raise ValueError(f"pool must be 'mean', 'first' or 'last', not {pool!r}")
    if pool == "mean" and column.dtype == "string":
        raise ValueError(f"column {name!r} holds text, which has no mean")


def records(
    source: Source, chosen: list[tuple[Sample, Mask]], label: Label | None, pool: Pool
) -> list[tuple[Ints, Ints]]:
    """For each sample, the tokens that its records need and how many each needs, in the order of the text.

    A token is given by its place among the sample's chosen ones, to which the records are clipped.
    """
    hits: dict[int, list[tuple[int, int]]] = {}
    for sample, start, end in source if isinstance(source, Hits) and label is None else ():
        hits.setdefault(id(sample), []).append((start, end))
    found = []
    for sample, mask in chosen:
        if label is None:
            starts, ends = np.array(hits.get(id(sample), [(0, len(mask))])).T
            owners: Ints = np.arange(len(starts))
        else:
            owners, starts, ends = label_records([sample], np.array([0, len(mask)]), label)
        before = np.append(0, mask.cumsum())
        found.append(_needed(owners, before[starts], before[ends], pool))
    return found


def _needed(owners: Ints, starts: Ints, ends: Ints, pool: Pool) -> tuple[Ints, Ints]:
    kept = starts < ends
    places = spread(starts[kept], ends[kept])
    sizes = np.unique(owners[kept].repeat((ends - starts)[kept]), return_counts=True)[1]
    lasts = sizes.cumsum()
    order = np.lexsort((places[lasts - 1], places[lasts - sizes]))
    sizes, lasts = sizes[order], lasts[order]
    if pool == "mean":
        return places[spread(lasts - sizes, lasts)], sizes
    return places[lasts - (sizes if pool == "first" else 1)], np.ones_like(sizes)


def means(values: Array, sizes: Ints) -> Array:
    """The mean of each run of rows. The sums are taken in full precision, where halves would overflow."""
    sums = np.add.reduceat(values, sizes.cumsum() - sizes, dtype=np.float64)
    pooled: Array = (sums.T / sizes).T.astype(np.result_type(values.dtype, np.float32))
    return pooled
