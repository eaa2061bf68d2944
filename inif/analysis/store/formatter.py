"""The "inif" format of Hugging Face datasets, which importing this module registers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from inif.analysis.store.backends import AnalysisBackend
from inif.analysis.store.decoding import reader_of
from inif.analysis.store.empty_shapes import EmptyShapes, with_shapes
from inif.analysis.store.latents import Latents
from inif.analysis.store.schema import ROW_COLUMNS, ColCfg, Columns, OpSchema
from inif.base.optional import require

datasets = require("datasets", extra="store")
_TorchFormatter: Any = require("datasets.formatting.torch_formatter", extra="store").TorchFormatter

FORMAT = "inif"


class AnalysisFormatter(_TorchFormatter):  # type: ignore[misc]
    """The "inif" format of Hugging Face datasets, which gives columns back as they were written.

    Args:
        features: The dataset's features, which datasets passes.
        token_per_repo_id: Passed on to the torch formatter.
        col_cfg: The schema. Other columns are left to the torch format.
        backend: Adds objects to rows and batches.
        empty_shapes: The shapes of empty arrays by sample id and column, which a store passes.
        **tensor_options: Keywords for `Tensor.to`, such as `device`.
    """

    def __init__(
        self,
        features: Any = None,
        token_per_repo_id: Any = None,
        *,
        col_cfg: Columns | None = None,
        backend: AnalysisBackend | None = None,
        empty_shapes: EmptyShapes | None = None,
        **tensor_options: Any,
    ) -> None:
        self._torch = require("torch", extra="models")
        super().__init__(features, token_per_repo_id, **tensor_options)
        self._columns = {} if col_cfg is None else ROW_COLUMNS | OpSchema(col_cfg)
        self._backend = backend
        self._empty_shapes = empty_shapes or {}

    def format_row(self, table: Any) -> dict[str, Any]:
        """Format the first row of a table.

        Args:
            table: An Arrow table.

        Returns:
            Its values by column.
        """
        return self.row({name: values[0] for name, values in self._decoded(table.slice(0, 1)).items()})

    def format_column(self, table: Any) -> Any:
        """Format the first column of a table.

        Args:
            table: An Arrow table.

        Returns:
            What `column` gives.
        """
        [(name, values)] = self._decoded(table.select([0])).items()
        return self.column(name, values)

    def format_batch(self, table: Any) -> dict[str, Any]:
        """Format all rows of a table.

        Args:
            table: An Arrow table.

        Returns:
            What `batch` gives.
        """
        return self.batch(self._decoded(table))

    def _decoded(self, table: Any) -> dict[str, Any]:
        others = [name for name in table.column_names if name not in self._columns]
        decoded: dict[str, Any] = dict.fromkeys(table.column_names) | (
            super().format_batch(table.select(others)) if others else {}
        )
        for name in decoded.keys() - others:
            chunks = [chunk for chunk in table.column(name).chunks if len(chunk)]
            decoded[name] = [
                value
                for chunk in chunks
                for value in map(reader_of(chunk, self._columns[name]), range(len(chunk)))
            ]
        for row, sample_id in enumerate(decoded.get("sample_id", ()) if self._empty_shapes else ()):
            for name, shapes in self._empty_shapes.get(sample_id, {}).items():
                if name in decoded:
                    decoded[name][row] = with_shapes(decoded[name][row], shapes)
        return decoded

    def row(self, decoded: Mapping[str, Any]) -> dict[str, Any]:
        """Format a row that is already decoded.

        Args:
            decoded: Numpy values by column.

        Returns:
            Tensors by column, with the backend's objects.
        """
        row = {
            name: self._value(value, self._columns[name]) if name in self._columns else value
            for name, value in decoded.items()
        }
        return row | self._backend.hydrate(row) if self._backend else row

    def column(self, name: str, decoded: Any) -> Any:
        """Format a column that is already decoded.

        Args:
            name: The column's name.
            decoded: Its numpy value in each row.

        Returns:
            One tensor if the schema gives every row the same shape, and otherwise a list.
        """
        if (column := self._columns.get(name)) is None:
            return decoded
        is_array = not (column.by_hook or column.non_tensor or column.dtype == "string")
        if is_array and column.required and None not in column.shape and decoded:
            return self._tensor(np.stack(decoded))
        return [self._value(value, column) for value in decoded]

    def batch(self, decoded: Mapping[str, Any]) -> dict[str, Any]:
        """Format rows that are already decoded.

        Args:
            decoded: By column, its numpy value in each row.

        Returns:
            The formatted columns, with a list for each of the backend's objects.
        """
        batch = {name: self.column(name, values) for name, values in decoded.items()}
        if not self._backend:
            return batch
        rows = (dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True))
        added = list(map(self._backend.hydrate, rows))
        names = {name: None for objects in added for name in objects}
        return batch | {name: [objects.get(name) for objects in added] for name in names}

    def _value(self, value: Any, column: ColCfg) -> Any:
        if isinstance(value, np.ndarray):
            # The file is mapped read-only, and a tensor can always be written to.
            return value.tolist() if column.non_tensor else self._tensor(value.copy())
        if isinstance(value, dict | Latents):
            return {key: self._value(own, column) for key, own in value.items()}
        return value

    def _tensor(self, array: Any) -> Any:
        tensor = self._torch.from_numpy(array)
        return tensor.to(**self.torch_tensor_kwargs) if self.torch_tensor_kwargs else tensor


datasets.formatting._register_formatter(AnalysisFormatter, FORMAT, aliases=["interpretune"])
