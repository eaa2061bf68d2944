"""Tables as records: Parquet files and data frames."""

from pathlib import Path
from typing import Any

import numpy as np

from inif.base.delimited import Unreadable as Unreadable
from inif.base.optional import require
from inif.tokens.tokenizing import first_line


def rows_of(table: Any) -> list[Any] | None:
    """The rows of a pandas, Polars or Arrow table. None for anything else."""
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        if not table.columns.is_unique:
            raise ValueError(f"two columns are named {table.columns[table.columns.duplicated()][0]!r}")
        named = [name for name in table.index.names if name is not None and name not in table.columns]
        table = table.reset_index(named) if named else table
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        # pandas holds the lists that it got from Arrow as arrays.
        return [
            {key: _without_gaps(cell) if isinstance(cell, np.ndarray) else cell for key, cell in row.items()}
            for row in rows
        ]
    for method in ("to_dicts", "to_pylist"):
        if hasattr(table, method):
            return list(map(_without_gaps, getattr(table, method)()))
    return None


def _without_gaps(value: Any) -> Any:
    """Arrow gives each struct of a column the keys of all, so a call would get other calls' arguments."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _without_gaps(item) for key, item in value.items() if item is not None}
    return list(map(_without_gaps, value)) if isinstance(value, list) else value


def read_parquet(path: Path) -> list[Any]:
    parquet = require("pyarrow.parquet", extra="store")
    with path.open("rb") as file:
        try:
            return rows_of(parquet.read_table(file)) or []
        except (ValueError, OSError) as error:
            raise ValueError(f"{path}: not a Parquet file, or a damaged one ({first_line(error)})") from None
