"""From a schema to the features of Hugging Face datasets, which decide the Arrow types."""

from collections.abc import Mapping
from typing import Any

from inif.analysis.store.schema import ROW_COLUMNS, ColCfg, Columns, OpSchema
from inif.base.optional import require

_MAX_ARRAY_RANK = 5


def schema_to_features(schema: Columns, sizes: Mapping[str, int] | None = None) -> Any:
    """Give the Hugging Face features of a schema's stored columns.

    Args:
        schema: The `ColCfg` of each column.
        sizes: The length of named axes, and of names in `array_shape`.

    Returns:
        A `datasets.Features`.

    Example:
        >>> from inif.analysis import ColCfg, schema_to_features
        >>> schema_to_features({"logprob": ColCfg("float32", axes=["token"])})
        {'logprob': List(Value('float32'))}
    """
    columns = {name: column.sized(sizes or {}) for name, column in OpSchema(schema).stored().items()}
    return _features(columns)


def dataset_features_and_format(schema: Columns) -> tuple[Any, dict[str, Any]]:
    """Give what a `Dataset` of whole rows needs, and register the "inif" format.

    Args:
        schema: The `ColCfg` of each column.

    Returns:
        The `Features`, with the columns that tie rows to samples, and keywords for `with_format("inif")`.
    """
    from inif.analysis.store import formatter  # noqa: F401 - It registers the format.

    columns = OpSchema(schema).stored()
    return _features(ROW_COLUMNS | columns), {"col_cfg": columns.to_dict()}


def _features(columns: Mapping[str, ColCfg]) -> Any:
    datasets = require("datasets", extra="store")
    return datasets.Features({name: _cell(datasets, name, column) for name, column in columns.items()})


def _cell(datasets: Any, name: str, column: ColCfg) -> Any:
    def lists(dtype: str, rank: int) -> Any:
        return datasets.List(lists(dtype, rank - 1)) if rank else datasets.Value(dtype)

    def value() -> Any:
        shape = column.stored_shape
        # In the array types only the first size may vary, and strings do not work.
        if 2 <= len(shape) <= _MAX_ARRAY_RANK and None not in shape[1:] and column.dtype != "string":
            return getattr(datasets, f"Array{len(shape)}D")(shape, column.dtype)
        return lists(column.dtype, len(shape))

    if not column.by_hook:
        return value()
    if not column.hooks:
        raise ValueError(f"column {name!r} is by hook, so it needs their names as hooks=[...]")
    if not column.per_latent:
        return {hook: value() for hook in column.hooks}
    sparse = {"token_indexes": lists("int32", 2), "length": lists("int32", 0)} if column.sparse else {}
    latents = {"latents": lists("int64", 1), "per_latent": datasets.List(value())} | sparse
    return {hook: dict(latents) for hook in column.hooks}
