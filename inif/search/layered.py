"""The values of an expression that have layers: those of a lens, and the slices of a store."""

import math
from dataclasses import replace

from inif.lens import reading as lens
from inif.search import stored_lens
from inif.search.bounds import FROM_ZERO, UNIT, named_bounds
from inif.search.corpus import Searchable
from inif.search.errors import QueryError
from inif.search.operands import Operand
from inif.search.setting import Reads, Setting
from inif.search.stored import Pick, StoredColumn
from inif.tokens.extra_column import NO_VALUES, Column

CORRECT = "correct"
LENS_VALUES = (*lens.MEASURES, CORRECT, lens.DEPTH)
_LISTED_LAYERS = 12


def lens_value(setting: Setting, key: str, name: str, layer: int | None) -> Operand:
    """One of `LENS_VALUES` of the lens in the extra `key`. With no layer, it is the last or each in turn."""
    if name == CORRECT:
        ranks = lens_value(setting, key, "rank", layer)
        return replace(ranks, labels=ranks.labels == 1, bounds=UNIT)
    reads = setting.reads
    reads.asked.setdefault("extra", set()).add(key)
    fixed = lens.LAST if layer is None else layer
    reads.once(("lens", key, fixed), lambda: _check_lens(reads, key, fixed))
    own = setting.memo.once(("own", key, setting.shift), lambda: _own_lens(setting, key))
    stored_layers = _stored_layers(reads, key)
    at: Pick | None = fixed
    if layer is None and name != lens.DEPTH and setting.open_layers is not None:
        by_layer = setting.memo.once((key, name, setting.shift), lambda: lens.measure_by_layer(own, name))
        setting.open_layers.update(dict.fromkeys([*by_layer, *stored_layers]))
        at = setting.layer
        column = by_layer.get(at, NO_VALUES) if isinstance(at, int) else NO_VALUES
    else:
        column = setting.memo.once((key, name, setting.shift, at), lambda: lens.measure(own, name, fixed))
    if (store := reads.store) is not None and stored_layers and isinstance(at, int):
        column = column.updated(setting.joined(lambda row: stored_lens.measure(store, row, name, at)))
    bounds = (1.0, math.inf) if name == "rank" else named_bounds(name)
    return Operand.of_column(column, len(setting.corpus), bounds)


def _stored_layers(reads: Reads, key: str) -> list[int]:
    return list(stored_lens.lens_layers(reads.store)) if reads.store is not None and key == lens.KEY else []


def _own_lens(setting: Setting, key: str) -> Column:
    """The samples' own lens at the wanted tokens, except where the store has one."""
    own = setting.corpus.columns.extras.get(key, NO_VALUES)
    if setting.wanted is not None and len(own):
        own = own.where(setting.wanted.take(own.positions - setting.shift, mode="clip"))
    if (store := setting.reads.store) is not None and _stored_layers(setting.reads, key) and len(own):
        covered = setting.joined(lambda row: Column(at := store.positions(row), at))
        if len(own := own.without(covered.positions)):
            setting.reads.names.note(
                "The lens is the store's where that has one, and the document's own elsewhere. "
                "The two may come from different models."
            )
    return own


def _check_lens(reads: Reads, key: str, layer: int) -> None:
    def lens_of(sample: Searchable) -> Column:
        return sample.expanded_columns().extras.get(key, NO_VALUES)

    names, stored = reads.names, _stored_layers(reads, key)
    if not stored and not names.in_samples("extra", key):
        names.check("extra", key)
    elif stored and lens.counted_back(layer, max(stored)) in stored:
        return
    elif not any(lens.has_layer(lens_of(sample), layer) for sample in names.samples):
        if any(lens.has_layer(lens_of(sample), layer) for sample in names.everywhere()):
            names.note(f"No sample that was read has layer {layer} of the lens.")
            return
        kept = sorted({*stored}.union(*(lens.layers_in(lens_of(sample)) for sample in names.samples)))
        listed = list(map(str, kept))
        if len(kept) > _LISTED_LAYERS:
            listed[_LISTED_LAYERS - 2 : -1] = ["..."]
        if not kept:
            raise QueryError(f"the extra {key!r} holds no lens")
        raise QueryError(f"layer {layer} of the lens was not kept; it has the layers {', '.join(listed)}")


def stored_value(setting: Setting, column: StoredColumn, given: list[Pick] | None) -> Operand:
    """A slice of a stored column. `given` is None for a bare name, which may go through all layers."""
    picks = column.completed(given or [])
    if column.is_pairs and len(picks) == len(column.axes):
        raise QueryError(f"{column.name} has a value for each pair of tokens; write {column.usage}")
    exists = setting.reads.once((column.name, *picks), lambda: check_slice(setting.reads, column, picks))
    place = next((place for place, axis in enumerate(column.axes) if axis.name == "layer"), None)
    if given is None and place is not None and setting.open_layers is not None:
        layers = column.axes[place].labels or setting.memo.once(
            ("layers", column.name),
            lambda: range(
                max([0, *(column.size(place, row, picks) for row in setting.rows if row is not None)])
            ),
        )
        setting.open_layers.update(dict.fromkeys(layers))
        if setting.layer is not None and setting.layer in layers:
            picks[place] = setting.layer
        else:
            exists = False
    bounds = FROM_ZERO if "norm" in picks else named_bounds(column.name)
    if column.on_tokens:
        found = setting.joined(lambda row: column.values(row, picks)) if exists else NO_VALUES
        return Operand.of_column(found, len(setting.corpus), bounds)
    scalars = [None if row is None or not exists else column.scalar(row, picks) for row in setting.rows]
    return replace(setting.by_sample(scalars), bounds=bounds)


def check_slice(reads: Reads, column: StoredColumn, picks: list[Pick]) -> bool:
    """Raises QueryError for a slice that cannot exist. False for one of which the store knows nothing."""
    column.check_picks(picks)
    if not (exists := column.has_latent(picks)):
        reads.names.note(f"No latent from {picks[1]} on is in the store, so there may be no such latent.")
    return exists
