"""A store as one Parquet file, for DuckDB, Polars and pandas."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from inif.analysis.store.decoding import pa
from inif.analysis.store.features import dataset_features_and_format
from inif.analysis.store.table import Table
from inif.base.optional import require
from inif.io.atomic import replacing

_ROW_GROUP_BYTES = 1 << 25


def write_parquet(table: Table, path: Path, names: list[str]) -> None:
    parquet = require("pyarrow.parquet", extra="store")
    if path.suffix.lower() != ".parquet" and _holds_other_data(path):
        raise FileExistsError(f"{path} exists and is not a Parquet file; choose a name that ends in .parquet")
    for name in names:
        table.column(name)
    source = (
        table.batches[0].schema
        if table.batches
        else dataset_features_and_format(table.schema)[0].arrow_schema
    )
    schema = pa.schema([(name, _plain(source.field(name).type)) for name in names])
    with (
        replacing(path) as file,
        parquet.ParquetWriter(file, schema, compression="zstd", use_dictionary=False) as writer,
    ):
        for group in _row_groups([batch.select(names) for batch in table.batches]):
            for batch in group:
                batch.validate()
            writer.write_table(pa.Table.from_batches([batch.cast(schema) for batch in group], schema))


def _holds_other_data(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) not in (b"", b"PAR1")


def _row_groups(batches: list[Any]) -> Iterator[list[Any]]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch.nbytes
        if size >= _ROW_GROUP_BYTES or batch is batches[-1]:
            yield group
            group, size = [], 0


def _plain(kind: Any) -> Any:
    """The type without what only datasets knows, and without half floats, which few readers take."""
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(kind.storage_type)
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _plain(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_plain(kind.value_type))
    return pa.float32() if pa.types.is_float16(kind) else kind
