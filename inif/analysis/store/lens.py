"""The columns that a lens has in a store, under its name."""

from collections.abc import Sequence
from typing import Any

from inif.analysis.store.schema import ColCfg, OpSchema
from inif.lens import decimals
from inif.lens.packed import PackedLens, arrays_of
from inif.lens.stored import column_prefix, prefixes_in

_TRACKING = {
    "tracking_ids": ColCfg(
        "int32", axes=("token", "tracked"), description="The tracked tokens. An id of -1 tracks nothing."
    ),
    "tracking_targets": ColCfg(
        "int64", axes=("token", "tracked"), description="A checksum of the target that it begins, or 0."
    ),
    "tracking_logprobs": ColCfg(
        "float32",
        axes=("token", "layer", "tracked"),
        predicts_next=True,
        description="The log-probability of each tracked token.",
    ),
    "tracking_ranks": ColCfg(
        "int32",
        axes=("token", "layer", "tracked"),
        predicts_next=True,
        description="The rank of each tracked token, from 1.",
    ),
}


def lens_schema(columns: OpSchema, key: str, *, is_tracking: bool) -> OpSchema:
    """The columns of one lens under another name, with or without those of tracked tokens."""
    (prefix,) = prefixes_in(columns)
    bare = {name.removeprefix(prefix): column for name, column in columns.items()}
    is_passing = bare["top_ids"].intermediate_only
    bare |= {name: column.replaced(intermediate_only=is_passing) for name, column in _TRACKING.items()}
    return OpSchema(
        {column_prefix(key) + name: it for name, it in bare.items() if is_tracking or name not in _TRACKING}
    )


def lens_cells(values: Sequence[PackedLens], key: str) -> dict[str, Any]:
    """One row's values by column."""
    arrays = arrays_of(values)
    arrays["other_probs"] = decimals.to_bytes(arrays.pop("other_logprobs"))
    is_tracking = arrays["tracking_ids"].size > 0
    return {
        column_prefix(key) + name: it for name, it in arrays.items() if is_tracking or name not in _TRACKING
    }
