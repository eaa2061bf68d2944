"""A store's rows as numpy views, and their tie to samples. Nothing here needs torch or datasets."""

from bisect import bisect_right
from functools import cached_property, lru_cache
from operator import index
from typing import Any

from inif.analysis.chosen_tokens import Source, samples_of
from inif.analysis.store.decoding import Reader, reader_of
from inif.analysis.store.empty_shapes import EmptyShapes, with_shapes
from inif.analysis.store.rows import padding_of, token_hash, token_ids
from inif.analysis.store.schema import ROW_COLUMNS, ColCfg, OpSchema
from inif.base.ranges import Ints, offsets_of
from inif.lens.stored import StoredLens, stored_lenses
from inif.samples.links import former_id
from inif.samples.sample import Sample

_KEPT_READERS = 256


class Table:
    """Record batches with their schema. Users meet it as `AnalysisStore`."""

    def __init__(self, schema: OpSchema, batches: list[Any], empty_shapes: EmptyShapes) -> None:
        self._empty_shapes = empty_shapes
        self.schema = schema
        self.batches = [batch for batch in batches if len(batch)]
        self._columns = ROW_COLUMNS | schema
        self._starts: list[int] = offsets_of(map(len, self.batches)).tolist()
        columns, kept = self._columns, self.batches

        @lru_cache(_KEPT_READERS)
        def reader(name: str, batch: int) -> Reader:
            try:
                (cells := kept[batch].column(name)).validate()
                return reader_of(cells, columns[name])
            except (AttributeError, KeyError, TypeError, ValueError):
                raise ValueError(
                    f"the store is damaged: column {name!r} is not what its schema says"
                ) from None

        self._reader = reader

    def __len__(self) -> int:
        return self._starts[-1]

    def column(self, name: str) -> ColCfg:
        """Say what a column holds.

        Args:
            name: The column's name.

        Returns:
            Its `ColCfg`.

        Raises:
            KeyError: The store has no such column.
        """
        if name not in self._columns:
            raise KeyError(f"the store has no column {name!r}, only {list(self.schema)}")
        return self._columns[name]

    def array(self, column: str, row: int) -> Any:
        """Read one value without torch. Only the part that you index is read from the disk.

        Args:
            column: The column's name.
            row: The row's number.

        Returns:
            A read-only view of the file, in a dict by hook if the column has hooks. Strings are Python's.
        """
        self.column(column)
        batch, place = self._located(row)
        value = self._reader(column, batch)(place)
        return with_shapes(value, self._shapes_in(row).get(column)) if self._empty_shapes else value

    def arrays(self, row: int) -> Any:
        """Read one row without torch.

        Args:
            row: The row's number.

        Returns:
            What `array` gives, by column.
        """
        batch, place = self._located(row)
        values = {name: self._reader(name, batch)(place) for name in self._columns}
        return with_shapes(values, self._shapes_in(row)) if self._empty_shapes else values

    def _shapes_in(self, row: int) -> dict[str, Any]:
        return self._empty_shapes.get(self.sample_ids[row], {})

    def _located(self, row: int) -> tuple[int, int]:
        count = self._starts[-1]
        if not -count <= index(row) < count:
            raise IndexError(f"row {row} is outside the {count} rows")
        batch = bisect_right(self._starts, row % count) - 1
        return batch, row % count - self._starts[batch]

    def scalars(self, column: str) -> list[Any]:
        """Read a column that has one value in each row.

        Args:
            column: The column's name.

        Returns:
            The Python value in each row.
        """
        if self.column(column).shape or self.column(column).per_latent:
            raise ValueError(f"column {column!r} has more than one value in a row")
        for batch in self.batches:
            batch.column(column).validate(full=True)
        return [value for batch in self.batches for value in batch.column(column).to_pylist()]

    def positions(self, row: int) -> Ints:
        """Say which tokens a row has.

        Args:
            row: The row's number.

        Returns:
            The expanded positions that its axis `token` stands for.
        """
        positions: Ints = self.array("positions", row)
        return positions

    @cached_property
    def sample_ids(self) -> list[str]:
        """The id of each row's sample."""
        return self.scalars("sample_id")

    @cached_property
    def lenses(self) -> dict[str, StoredLens]:
        """The store's lenses, by the names that expressions know them by."""
        return stored_lenses(self)

    @cached_property
    def _rows(self) -> dict[str, int]:
        rows = {sample_id: row for row, sample_id in enumerate(self.sample_ids)}
        if len(rows) < len(self):
            raise ValueError("the store is damaged: two of its rows are of the same sample")
        return rows

    def row_of(self, sample: Sample) -> int | None:
        """Find a sample's row, by its id or by the one that it had before the explorer renamed it.

        Args:
            sample: The sample.

        Returns:
            The row's number, or None if it has none.

        Raises:
            ValueError: The row was made from other tokens, or with other padding.
        """
        row = self._rows.get(sample.id)
        rows = [it for it in (row, self._rows.get(former_id(sample.metadata) or sample.id)) if it is not None]
        if not rows:
            return None
        own = token_hash(ids := token_ids(sample), padding_of(sample))
        found = next((it for it in rows if self.array("token_hash", it) == own), None)
        if found is None and row is not None:
            raise ValueError(
                f"the store does not match the document: sample {sample.id!r} has other tokens or padding "
                f"({len(ids):,} tokens) than its row was made from ({int(self.array('token_count', row)):,})"
            )
        return found

    def check(self, source: Source) -> None:
        """Make sure that the store belongs to a document.

        Args:
            source: A document, a sample, or a list of samples.

        Raises:
            ValueError: No sample has a row, or one has other tokens than its row.
        """
        rows = [self.row_of(sample) for sample in samples_of(source)]
        if len(self) and rows.count(None) == len(rows):
            raise ValueError(
                f"the store does not match the document: none of its samples, such as "
                f"{self.sample_ids[0]!r}, is in it"
            )
