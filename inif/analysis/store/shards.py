"""One file of rows, as an Arrow stream."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from inif.analysis.store.empty_shapes import EmptyShapes
from inif.analysis.store.schema import ROW_COLUMNS
from inif.base.optional import require
from inif.io.atomic import replacing

_EMPTY_SHAPES = "inif_empty_shapes"


class Shard(NamedTuple):
    batches: list[Any]
    """Mapped, and neither read nor validated, which would bring a sixth of a lens into memory."""
    empty_shapes: EmptyShapes


def write_shard(path: Path, schema: Any, batches: Iterable[Any], empty_shapes: EmptyShapes) -> int:
    """Write a stream that appears whole or not at all, and return how many rows it has.

    Whatever `empty_shapes` gains while the batches are made is moved into the file.
    """
    pa = require("pyarrow", extra="store")
    rows = 0
    with replacing(path) as file, pa.ipc.new_stream(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch, {_EMPTY_SHAPES: json.dumps(empty_shapes)} if empty_shapes else None)
            empty_shapes.clear()
            rows += len(batch)
    return rows


def read_shard(path: Path, rows: int) -> Shard:
    pa = require("pyarrow", extra="store")
    shard = Shard([], {})
    try:
        with pa.memory_map(str(path)) as file:
            for batch, metadata in pa.ipc.open_stream(file).iter_batches_with_custom_metadata():
                shard.batches.append(batch)
                if metadata and _EMPTY_SHAPES in metadata:
                    shard.empty_shapes.update(json.loads(metadata[_EMPTY_SHAPES]))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise ValueError(f"{path} is damaged or missing ({error})") from None
    if (found := sum(map(len, shard.batches))) != rows:
        raise ValueError(f"{path} is damaged: it has {found} of its {rows} rows")
    return shard


def is_whole(path: Path, rows: int) -> bool:
    try:
        for batch in read_shard(path, rows).batches:
            batch.validate()
    except ValueError:
        return False
    return True


def is_shard(path: Path) -> bool:
    """Whether its rows are those of a store, and not of some other dataset."""
    pa = require("pyarrow", extra="store")
    try:
        with pa.OSFile(str(path)) as file:
            return ROW_COLUMNS.keys() <= set(pa.ipc.open_stream(file).schema.names)
    except (pa.ArrowException, OSError):
        return False
