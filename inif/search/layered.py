"""The slices of a store in an expression, which may go through all layers."""

from dataclasses import replace

from inif.search.bounds import FROM_ZERO, named_bounds
from inif.search.errors import QueryError
from inif.search.operands import Operand
from inif.search.setting import Reads, Setting
from inif.search.stored import Pick, StoredColumn
from inif.tokens.extra_column import NO_VALUES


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
