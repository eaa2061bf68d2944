"""Writing rows of one's own."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

from inif.analysis.store import folder
from inif.analysis.store.batching import record_batch, record_batches
from inif.analysis.store.drafts import StoreDraft
from inif.analysis.store.empty_shapes import EmptyShapes, noting_shapes
from inif.analysis.store.features import dataset_features_and_format
from inif.analysis.store.reading import AnalysisStore
from inif.analysis.store.rows import Row, checked_values, new_row, padding_of, token_ids
from inif.analysis.store.schema import Columns, OpSchema
from inif.analysis.store.shards import write_shard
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
    """Store values that you already have, one sample at a time.

    Args:
        path: The store's folder.
        schema: The `ColCfg` of each column.
        rows: Pairs of a sample and its values by column. Values that cover only some tokens name their
            expanded positions as "positions".
        overwrite: Replace a store in that folder, once the new one is whole.

    Returns:
        The store.

    Raises:
        ValueError: A value does not fit its column. The folder stays as it was.
        FileExistsError: The folder is taken.

    Example:
        >>> from inif.analysis import ColCfg, write_store
        >>> sample = inif.Sample(id="a", tokens=[{"token": "Hi", "id": 1}, {"token": "!", "id": 2}])
        >>> schema = {"score": ColCfg("float32", axes=["token"])}
        >>> store = write_store("written.store", schema, [(sample, {"score": [0.5, 2]})])
        >>> store.array("score", 0).tolist()
        [0.5, 2.0]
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
        row = new_row(sample.id, token_ids(sample), values.pop("positions", None), padding_of(sample))
        yield row | checked_values(schema, values, row)


def check_unseen(sample_id: str, seen: set[str]) -> None:
    if sample_id in seen:
        raise ValueError(f"two samples have the id {sample_id!r}, and a store finds its rows by id")
    seen.add(sample_id)


def _write_rows(path: PathLike, columns: OpSchema, rows: Iterable[Row], *, overwrite: bool) -> AnalysisStore:
    target = as_path(path).absolute()
    folder.check_free(target, overwrite=overwrite)
    schema, is_new = arrow_schema(columns), not target.exists()
    empty_shapes: EmptyShapes = {}
    batches = record_batches(noting_shapes(rows, columns, empty_shapes), columns, schema)
    counts: list[int] = []
    draft = StoreDraft.begin(target, columns, counts, None, aside=True)
    try:
        # Stock datasets cannot open a folder without a shard.
        for first in chain([next(batches, record_batch([], schema))], batches):
            shard = draft.shard_path(len(counts))
            counts.append(write_shard(shard, schema, _up_to_size(first, batches), empty_shapes))
        draft.finish()
    except BaseException:
        draft.discard()
        if is_new:
            with suppress(OSError):
                target.rmdir()
        raise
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
