"""`AnalysisStore`: thin verbs over a table of rows."""

import inspect
import os
import secrets
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inif.analysis.chosen_tokens import Source, names_of
from inif.analysis.model.directions import direction
from inif.analysis.store.backends import AnalysisBackend, default_backend, has_graphs, read_graph
from inif.analysis.store.features import dataset_features_and_format
from inif.analysis.store.opening import opened
from inif.analysis.store.parquet import write_parquet
from inif.analysis.store.pooling import Pool
from inif.analysis.store.schema import ROW_COLUMNS, OpSchema
from inif.analysis.store.selection import Selection, select
from inif.analysis.store.table import Table
from inif.base.completion import Tidy, internal, offered
from inif.base.model import counted
from inif.base.optional import require
from inif.base.span_details import Authors, StatusChoice
from inif.io.formats import PathLike, as_path
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.store.formatter import AnalysisFormatter


class AnalysisStore(Table, metaclass=Tidy):
    """Dense results, with one row for each sample.

    Indexing gives tensors: `store[0]` and `store[sample]` a row, `store[2:5]` a batch, and
    `store["logprob"]` or `store.logprob` a column. `array` gives numpy views, and needs no torch.
    An open store keeps its rows even if its folder is written again.

    Args:
        source: A store's folder, or a dataset in the "inif" format.
        backend: Adds objects to rows as they are read.
        protocol: A class whose annotations limit which columns are attributes.
        partial: Open a store whose run has not finished, with the rows that it has so far.

    Raises:
        FileNotFoundError: There is no such folder.
        ValueError: It is not a store, or is unfinished or damaged.

    Example:
        >>> from inif.analysis import ColCfg, write_store
        >>> sample = inif.Sample(id="a", tokens=[{"token": "Hi", "id": 1}, {"token": "!", "id": 2}])
        >>> schema = {"score": ColCfg("float32", axes=["token"])}
        >>> store = write_store("scores.store", schema, [(sample, {"score": [0.5, 2]})])
        >>> inif.analysis.AnalysisStore("scores.store")[sample]["score"]
        tensor([0.5000, 2.0000])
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
        self._shards: dict[Path, list[Any]] = {}
        self._stamps: dict[str, int] = {}
        if isinstance(source, str | os.PathLike):
            self.path = as_path(source).absolute()
            manifest, self._shards, empty_shapes, self._stamps = opened(self.path, partial=partial)
            self.provenance = manifest.run
            batches = [batch for shard in self._shards.values() for batch in shard]
            super().__init__(manifest.columns, batches, empty_shapes)
        else:
            options = _format_of(source)
            backend = backend or options.get("backend")
            batches = source.with_format("arrow")[:].to_batches()
            super().__init__(OpSchema(options["col_cfg"]), batches, options.get("empty_shapes") or {})
        for batch in self.batches:
            if missing := [name for name in self._columns if name not in batch.schema.names]:
                raise ValueError(f"the rows of {self.path or 'the dataset'} have no column {missing[0]!r}")
        self.backend = backend or default_backend(self.schema)
        self._attributes = list(self._columns) if protocol is None else _annotated(protocol)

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
        return [*offered(super().__dir__(), type(self)), *filter(self.__contains__, self._attributes)]

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process maps the same files, so the values need not travel.
        source = self.path or self.dataset
        return _reopened, (source, self.backend, self._attributes, self._stamps)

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

        for batch in self.batches:
            batch.validate()
        features, options = dataset_features_and_format(self.schema)
        whole = partial(require("pyarrow", extra="store").Table.from_batches, schema=features.arrow_schema)
        # The files may have been replaced since they were mapped, so they are not opened again.
        tables = [datasets.table.MemoryMappedTable(whole(it), str(path)) for path, it in self._shards.items()]
        table = datasets.table.concat_tables(tables) if tables else whole(self.batches)
        info = datasets.DatasetInfo(features=features)
        dataset = datasets.Dataset(table, info, fingerprint=secrets.token_hex(8))
        return dataset.with_format(FORMAT, backend=self.backend, empty_shapes=self._empty_shapes, **options)

    def select(
        self,
        source: Source,
        annotation: str | None,
        column: str,
        *,
        hook: str | None = None,
        pool: Pool | None = None,
        by: Authors = None,
        status: StatusChoice = "labelled",
        **labels: Any,
    ) -> Selection:
        """Gather a column's values at tagged tokens, as for a probe's training set. Padding is left out.

        Args:
            source: A document, a sample, a list of samples, or hits.
            annotation: The name of a tag or of spans, or None for all the tokens of `source`.
            column: A column with the axis `token`.
            hook: The hook to read, if the column has several.
            pool: `"mean"`, `"first"` or `"last"` gives one entry for each span, or range of the tag, in place
                of one for each token. Without `annotation`, it gives one for each hit, or else each sample.
            by: The author, or authors, whose spans count. By default, anyone's.
            status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
            **labels: One entry of an axis, such as `layer=6`, or the `latents` of a per-latent column.

        Returns:
            The values as [token, ...], with the sample id and position of each.

        Raises:
            ValueError: No token has the tag, or the store lacks one that has, or is of other tokens.

        Example:
            >>> from inif.analysis import ColCfg, write_store
            >>> sample = inif.Sample(id="a", tokens=[{"token": "Hi", "id": 1}, {"token": "!", "id": 2}])
            >>> schema = {"score": ColCfg("float32", axes=["token"])}
            >>> store = write_store("selected.store", schema, [(sample, {"score": [0.5, 2]})])
            >>> _ = sample.annotate("end", [(1, 2)])
            >>> store.select(sample, "end", "score").values.tolist()
            [2.0]
            >>> _ = sample.add_span("greeting", [0, 1])
            >>> store.select(sample, "greeting", "score", pool="mean").values.tolist()
            [1.25]
        """
        return select(self, source, annotation, column, hook, labels, pool, names_of(source, by, status))

    @internal
    def graph_in(self, row: int) -> Any:
        """For the layers below, which cannot import `read_graph`. None if the row has no graph."""
        return read_graph(self, row) if has_graphs(self) else None

    def direction(
        self,
        source: Source,
        name: str,
        against: str | None = None,
        *,
        layer: int,
        column: str = "hidden_states",
        by: Authors = None,
        status: StatusChoice = "labelled",
    ) -> Any:
        """Give the mean state of a tag's tokens, less that of other tokens, as a vector for `Steer`.

        Args:
            source: A document, a sample, a list of samples, or hits.
            name: The name of a tag or of spans.
            against: The name of the others. A token that has both names counts for `name` alone. By default
                they are all other tokens but each sample's first, whose state is far larger than the rest.
            layer: One of the column's layers.
            column: A column with a vector for each token and layer.
            by: The author, or authors, whose spans count. By default, anyone's.
            status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.

        Returns:
            The difference of the two means as a float32 array. It is not normalised.

        Raises:
            ValueError: One side has no token, or the store lacks the layer or one of the tokens.
        """
        return direction(source, name, against, layer=layer, store=self, column=column, by=by, status=status)

    def to_parquet(self, path: PathLike, columns: Iterable[str] | None = None) -> None:
        """Write one Parquet file, in which arrays are nested lists.

        Args:
            path: The file. One that exists is replaced once the new one is whole.
            columns: The columns to write, beside those that tie rows to samples. By default, all.

        Raises:
            FileExistsError: The path neither ends in .parquet nor is free of other data.
        """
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


def _reopened(
    source: Any, backend: AnalysisBackend | None, attributes: list[str], stamps: dict[str, int]
) -> AnalysisStore:
    store = AnalysisStore(source, backend=backend, partial=True)
    if not stamps.items() <= store._stamps.items():
        raise ValueError(f"{source} was replaced after this store was opened; open it again")
    store._attributes = attributes
    return store
