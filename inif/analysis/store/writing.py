"""Writing rows of one's own, and the shards that every store is made of."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from inif.analysis.store import folder
from inif.analysis.store.batching import record_batch, record_batches
from inif.analysis.store.encoding import pa
from inif.analysis.store.features import dataset_features_and_format
from inif.analysis.store.reading import AnalysisStore
from inif.analysis.store.rows import Row, checked_values, new_row, token_ids
from inif.analysis.store.schema import Columns, OpSchema
from inif.io.atomic import replacing
from inif.io.formats import PathLike, as_path
from inif.samples.sample import Sample

_SHARD_BYTES = 1 << 29


def write_store(
    path: PathLike,
    schema: Columns,
    rows: Iterable[tuple[Sample, Mapping[str, Any]]],
    *,
    overwrite: bool = False,
) -> AnalysisStore:
    """Store pairs of a sample and its values by column, taking one pair at a time.

    Values that cover only some tokens name their expanded positions as "positions". If a row is
    refused, whatever was at `path` stays as it was.
    """
    columns = OpSchema(schema)
    return _write_rows(path, columns.stored(), _checked(columns, rows), overwrite=overwrite)


def _checked(schema: OpSchema, pairs: Iterable[tuple[Sample, Mapping[str, Any]]]) -> Iterator[Row]:
    seen: set[str] = set()
    for pair in pairs:
        match pair:
            case (Sample() as sample, Mapping() as given):
                values = dict(given)
            case _:
                raise ValueError("each row is a pair of a sample and a dict of its values")
        check_unseen(sample.id, seen)
        row = new_row(sample.id, token_ids(sample), values.pop("positions", None))
        yield row | checked_values(schema, values, row)


def check_unseen(sample_id: str, seen: set[str]) -> None:
    if sample_id in seen:
        raise ValueError(f"two samples have the id {sample_id!r}, and a store finds its rows by id")
    seen.add(sample_id)


def _write_rows(path: PathLike, columns: OpSchema, rows: Iterable[Row], *, overwrite: bool) -> AnalysisStore:
    target = as_path(path).absolute()
    folder.check_free(target, overwrite=overwrite)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=f".{target.name[:40]}.", suffix=".tmp", dir=target.resolve().parent))
    try:
        manifest = folder.StoreManifest(columns, [])
        schema = arrow_schema(columns)
        batches = record_batches(rows, columns, schema)
        # Stock datasets cannot open a folder without a shard.
        for first in chain([next(batches, record_batch([], schema))], batches):
            shard = folder.shard_path(draft, len(manifest.shards))
            manifest.shards.append(write_shard(shard, schema, _up_to_size(first, batches)))
        target.mkdir(exist_ok=True)
        folder.clear(target)
        manifest.save(target)
        for shard in draft.iterdir():
            shutil.move(shard, target / shard.name)
        folder.finish(target, manifest)
    finally:
        shutil.rmtree(draft)
    return AnalysisStore(target)


def _up_to_size(first: Any, rest: Iterator[Any]) -> Iterator[Any]:
    size = 0
    for batch in chain([first], rest):
        size += batch.get_total_buffer_size()
        yield batch
        if size >= _SHARD_BYTES:
            return


def arrow_schema(columns: OpSchema) -> Any:
    return dataset_features_and_format(columns)[0].arrow_schema


def write_shard(path: Path, schema: Any, batches: Iterable[Any]) -> int:
    """Write an Arrow stream that appears whole or not at all, and return how many rows it has."""
    rows = 0
    with replacing(path) as file, pa.ipc.new_stream(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
            rows += len(batch)
    return rows
