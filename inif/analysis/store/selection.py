"""A column's values at tagged tokens: the training set of a probe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from inif.analysis.chosen_tokens import Source, chosen_tokens
from inif.analysis.model.padding import without_padding
from inif.analysis.store import pooling
from inif.analysis.store.latents import Array
from inif.analysis.store.schema import TOKEN, ColCfg
from inif.analysis.store.table import Table
from inif.base.ranges import Ints, Mask
from inif.samples.sample import Sample
from inif.search.names import Names


@dataclass(frozen=True, eq=False)
class Selection:
    """What `AnalysisStore.select` gives: an entry in each array for each token, in the document's order.

    With `pool`, an entry is a span, a range of a tag or a hit.

    Args:
        values: As [token, ...]. If the other sizes differ by sample, it is a flat array of arrays.
        sample_ids: The id of each token's sample.
        positions: Each token's expanded position. For a mean, that of the first token in it.
        latents: For a per-latent column, the latent that each column of `values` stands for.
    """

    values: Array
    sample_ids: Array
    positions: Ints
    latents: Ints | None = None

    def __len__(self) -> int:
        return len(self.positions)


def select(
    table: Table,
    source: Source,
    annotation: str | None,
    name: str,
    hook: str | None,
    labels: Mapping[str, Any],
    pool: pooling.Pool | None,
    names: Names,
) -> Selection:
    column = table.column(name)
    if TOKEN not in column.axes or (column.per_latent and column.axes[0] != TOKEN):
        raise ValueError(f"column {name!r} has no axis {TOKEN!r} to select by")
    hook = _hook(name, column, hook)
    latents = labels.get("latents") if column.per_latent else None
    picks = _picks(name, column, {} if column.per_latent and set(labels) == {"latents"} else labels)
    pooling.check(pool, name, column)
    chosen = real_tokens(source, annotation, "select", names)
    rows, indexes = zip(*_tagged_rows(table, chosen), strict=True)
    sizes: Sequence[Ints] = ()
    if pool is not None:
        records = pooling.records(source, chosen, names.check_within(annotation), pool)
        indexes = tuple(own[places] for own, (places, _) in zip(indexes, records, strict=True))
        sizes = [size for _, size in records]
    cells = []
    for row in rows:
        if (cell := table.array(name, row)) is None:
            raise ValueError(f"sample {table.sample_ids[row]!r} has no value in column {name!r}")
        cells.append(cell if hook is None else cell[hook])
    ids = _latent_ids(cells, column, hook, latents) if column.per_latent else None

    def gather(cells: list[Any], indexes: Sequence[Ints]) -> Array:
        if ids is not None:
            return _latent_values(cells, indexes, column, ids)
        axis = [axis for axis in column.axes if axis not in labels].index(TOKEN)
        dtype = object if column.dtype == "string" else column.dtype
        return _gathered([np.moveaxis(np.asarray(cell, dtype)[picks], axis, 0) for cell in cells], indexes)

    if pool == "mean":
        # One sample at a time, so that the values of all tokens are never held at once.
        parts = zip(cells, indexes, sizes, strict=True)
        means = [pooling.means(gather([cell], [own]), size) for cell, own, size in parts]
        values = _gathered(means, [np.arange(len(size)) for size in sizes])
        indexes = tuple(own[size.cumsum() - size] for own, size in zip(indexes, sizes, strict=True))
    else:
        values = gather(cells, indexes)
    sample_ids = np.array([table.sample_ids[row] for row in rows], object).repeat(list(map(len, indexes)))
    positions = np.concatenate([table.positions(row)[own] for row, own in zip(rows, indexes, strict=True)])
    return Selection(values, sample_ids, positions.astype(np.int64), ids)


def _hook(name: str, column: ColCfg, hook: str | None) -> str | None:
    if hook is None and len(column.hooks) <= 1:
        return column.hooks[0] if column.hooks else None
    if hook not in column.hooks:
        raise ValueError(f"column {name!r} has the hooks {list(column.hooks)}, and hook= is {hook!r}")
    return hook


def _picks(name: str, column: ColCfg, labels: Mapping[str, Any]) -> tuple[Any, ...]:
    picks: list[Any] = [slice(None)] * len(column.axes)
    for axis, label in labels.items():
        if axis not in column.axes or axis == TOKEN or column.per_latent:
            raise ValueError(f"column {name!r} has no axis {axis!r} to pick from")
        number = column.axes.index(axis)
        known = column.labels.get(axis)
        if known is not None and label not in known:
            raise ValueError(f"column {name!r} has no {axis} {label!r}, only {list(known)}")
        picks[number] = label if known is None else known.index(label)
    return tuple(picks)


def _tagged_rows(table: Table, chosen: list[tuple[Sample, Mask]]) -> list[tuple[int, Ints]]:
    """Each row with the indexes of its tagged tokens. A token left out would bias the selection."""
    found = []
    for sample, mask in chosen:
        if (row := table.row_of(sample)) is None:
            raise ValueError(f"the store has no row for sample {sample.id!r}, which has tokens to select")
        stored = table.positions(row)
        indexes = np.flatnonzero(mask[stored])
        if len(indexes) < np.count_nonzero(mask):
            absent = np.setdiff1d(np.flatnonzero(mask), stored)[0]
            raise ValueError(
                f"the row of sample {sample.id!r} was made for other positions, and lacks {absent}; "
                "select a tag inside the one that was given as within="
            )
        found.append((row, indexes))
    return found


def real_tokens(source: Source, tag: str | None, verb: str, names: Names) -> list[tuple[Sample, Mask]]:
    """The chosen tokens that are not padding. Having none is an error, which uses the `verb`."""
    chosen = chosen_tokens(source, tag, names)
    names.check_narrowing()
    if not chosen and tag is not None and names.in_samples("span", tag):
        raise ValueError(" ".join([f"there is no token to {verb}.", *names.notes]))
    if not chosen:
        raise ValueError(f"there is no token to {verb}" if tag is None else f"no token has the tag {tag!r}")
    if not (real := without_padding(chosen)):
        raise ValueError(f"there is only padding to {verb}, which has no values")
    return real


def _gathered(views: list[Array], indexes: Sequence[Ints]) -> Array:
    count = sum(map(len, indexes))
    parts = (view[own] for view, own in zip(views, indexes, strict=True))
    if len({view.shape[1:] for view in views}) > 1:
        return np.fromiter((value for part in parts for value in part), object, count)
    values = np.empty((count, *views[0].shape[1:]), views[0].dtype)
    start = 0
    for part in parts:
        values[start : start + len(part)] = part
        start += len(part)
    return values


def _latent_ids(cells: list[Any], column: ColCfg, hook: str | None, latents: Any) -> Ints:
    """The asked latents, or else all that some selected sample has."""
    if latents is None:
        ids = np.unique(np.concatenate([cell.ids for cell in cells]))
    else:
        ids = np.atleast_1d(np.asarray(latents, np.int64))
    if column.latents and len(unknown := np.setdiff1d(ids, column.latents)):
        raise ValueError(f"latent {unknown[0]} was not among those that the run kept")
    count = dict(zip(column.hooks, column.latent_counts, strict=False)).get(hook or "")
    if count and len(outside := ids[(ids < 0) | (ids >= count)]):
        raise ValueError(f"hook {hook!r} has {count:,} latents, numbered from 0, so none is {outside[0]}")
    return ids


def _latent_values(cells: list[Any], indexes: Sequence[Ints], column: ColCfg, ids: Ints) -> Array:
    """A latent that a sample lacks is zero."""
    if None in column.shape[1:] or column.dtype == "string":
        raise ValueError("only latents that are numbers of one shape for each token can be selected")
    values = np.zeros(
        (sum(map(len, indexes)), len(ids), *(size or 0 for size in column.shape[1:])), column.dtype
    )
    start = 0
    for cell, own in zip(cells, indexes, strict=True):
        if len(cell):
            order = cell.ids.argsort()
            places = order[cell.ids.searchsorted(ids, sorter=order).clip(max=len(cell) - 1)]
            has = cell.ids[places] == ids
            values[start : start + len(own), has] = cell.at(own)[:, places[has]]
        start += len(own)
    return values
