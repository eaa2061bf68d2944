"""`AnalysisStore`: thin verbs over a table of rows."""

import inspect
import os
import secrets
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inif.analysis.chosen_tokens import Source
from inif.analysis.store import folder
from inif.analysis.store.backends import AnalysisBackend, default_backend
from inif.analysis.store.features import dataset_features_and_format
from inif.analysis.store.parquet import write_parquet
from inif.analysis.store.schema import ROW_COLUMNS, OpSchema
from inif.analysis.store.selection import Selection, select
from inif.analysis.store.table import Table
from inif.base.model import counted
from inif.base.optional import require
from inif.io.formats import PathLike, as_path
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.store.formatter import AnalysisFormatter


class AnalysisStore(Table):
    """Dense results with one row for each sample, from a folder or from a dataset in the "inif" format.

    Indexing gives tensors: `store[0]` and `store[sample]` a row, `store[2:5]` a batch, and
    `store["logprob"]` or `store.logprob` a column. `array` gives numpy views, and needs no torch.

    `backend` hydrates rows. The annotations of a `protocol` class limit which columns are attributes.
    With `partial`, a store whose run has not finished opens with the rows that it has so far.
    """

    def __init__(
        self,
        source: PathLike | Any,
        *,
        backend: AnalysisBackend | None = None,
        protocol: type | None = None,
        partial: bool = False,
    ) -> None:
        self.path: Path | None = None
        self.provenance: dict[str, Any] | None = None
        """The model and the ops, if `run` made the store."""
        self._shards: list[Path] = []
        if isinstance(source, str | os.PathLike):
            self.path = as_path(source).absolute()
            super().__init__(*self._open(self.path, partial))
        else:
            options = _format_of(source)
            backend = backend or options.get("backend")
            super().__init__(OpSchema(options["col_cfg"]), source.with_format("arrow")[:].to_batches())
        for batch in self.batches:
            if missing := [name for name in self._columns if name not in batch.schema.names]:
                raise ValueError(f"the rows of {self.path or 'the dataset'} have no column {missing[0]!r}")
        self.backend = backend or default_backend(self.schema)
        self._attributes = list(self._columns) if protocol is None else _annotated(protocol)

    def _open(self, path: Path, partial: bool) -> tuple[OpSchema, list[Any]]:
        manifest = folder.StoreManifest.load(path)
        self.provenance = manifest.run
        shards = {folder.shard_path(path, number): rows for number, rows in enumerate(manifest.shards)}
        if not folder.is_finished(path):
            shards = {shard: rows for shard, rows in shards.items() if shard.exists()}
            if not partial:
                raise ValueError(
                    f"{path} is unfinished, with {len(shards)} of {counted(len(manifest.shards), 'shard')}; "
                    "repeat the run to resume it, or open it with partial=True"
                )
        self._shards = list(shards)
        return manifest.columns, [batch for item in shards.items() for batch in folder.read_shard(*item)]

    @cached_property
    def _formatter(self) -> "AnalysisFormatter":
        from inif.analysis.store.formatter import AnalysisFormatter

        return AnalysisFormatter(col_cfg=self.schema, backend=self.backend)

    def __getitem__(self, key: str | int | slice | Sample | Iterable[int]) -> Any:
        if isinstance(key, str):
            if key not in self and self.backend and len(self) and key in self[0]:
                return [row.get(key) for row in self]
            self.column(key)
            return self._formatter.column(key, [self.array(key, row) for row in range(len(self))])
        if isinstance(key, Sample):
            if (row := self.row_of(key)) is None:
                raise KeyError(f"the store has no row for sample {key.id!r}")
            key = row
        rows: Any = range(len(self))[key] if isinstance(key, slice) else key
        rows = rows.tolist() if hasattr(rows, "tolist") else rows
        if not isinstance(rows, Iterable):
            return self._formatter.row(self.arrays(rows))
        rows = list(rows)
        if any(isinstance(row, bool) for row in rows):
            raise ValueError("rows are chosen by their numbers, not by a mask")
        return self._formatter.batch(
            {name: [self.array(name, row) for row in rows] for name in self._columns}
        )

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, column: object) -> bool:
        return isinstance(column, str) and column in self._columns

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_attributes", ()) and name in self:
            return self[name]
        raise AttributeError(f"the store has no attribute {name!r}, nor a column that is declared as one")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(self.__contains__, self._attributes)]

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process maps the same files, so the values need not travel.
        source = self.path or self.dataset
        return _reopened, (source, self.backend, self._attributes)

    def __repr__(self) -> str:
        lines = [f"AnalysisStore({str(self.path or 'in memory')!r}, {counted(len(self), 'row')})"]
        width = max(map(len, self.schema), default=0)
        for name, column in self.schema.items():
            axes = column.axes or ("",) * len(column.shape)
            sizes = [
                f"{axis}={size}" if axis and size else axis or str(size or "any")
                for axis, size in zip(axes, column.shape, strict=True)
            ]
            nesting = " by hook and latent" if column.per_latent else " by hook" * column.by_hook
            shape = f" [{', '.join(sizes)}]" if sizes else ""
            lines.append(f"  {name:{width}}  {column.dtype}{shape}{nesting}")
        return "\n".join(lines)

    @cached_property
    def dataset(self) -> Any:
        """The rows as a Hugging Face `Dataset` in the "inif" format."""
        from inif.analysis.store.formatter import FORMAT, datasets

        features, options = dataset_features_and_format(self.schema)
        if self._shards:
            tables = [datasets.table.MemoryMappedTable.from_file(str(shard)) for shard in self._shards]
            table = datasets.table.concat_tables(tables)
        else:
            table = require("pyarrow", extra="store").Table.from_batches(self.batches, features.arrow_schema)
        info = datasets.DatasetInfo(features=features)
        dataset = datasets.Dataset(table, info, fingerprint=secrets.token_hex(8))
        return dataset.with_format(FORMAT, backend=self.backend, **options)

    def select(
        self,
        source: Source,
        annotation: str | None,
        column: str,
        *,
        hook: str | None = None,
        **labels: Any,
    ) -> Selection:
        """A column's values at the tagged tokens, as [token, ...], with their sample ids and positions.

        `source` is a document, samples or hits. Keywords such as `layer=6` pick one entry of an axis.
        """
        return select(self, source, annotation, column, hook, labels)

    def to_parquet(self, path: PathLike, columns: Iterable[str] | None = None) -> None:
        """Write all columns, or these, to one Parquet file, in which arrays are nested lists."""
        names = list(self.schema if columns is None else [columns] if isinstance(columns, str) else columns)
        write_parquet(self, as_path(path), list(dict.fromkeys([*ROW_COLUMNS, *names])))


def _format_of(dataset: Any) -> dict[str, Any]:
    options = getattr(dataset, "format", {}).get("format_kwargs", {})
    if "col_cfg" not in options:
        raise ValueError(
            f"expected a folder or a dataset in the 'inif' format, not a {type(dataset).__name__}"
        )
    return dict(options)


def _annotated(protocol: type) -> list[str]:
    return [name for base in protocol.__mro__ for name in inspect.get_annotations(base)]


def _reopened(source: Any, backend: AnalysisBackend | None, attributes: list[str]) -> AnalysisStore:
    store = AnalysisStore(source, backend=backend, partial=True)
    store._attributes = attributes
    return store
