"""The route of Hugging Face datasets: a generator of rows, and a `Dataset` made from it."""

import secrets
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from inif.analysis.chosen_tokens import Source
from inif.analysis.model.runs import load_model
from inif.analysis.ops.pipeline import Pipeline
from inif.analysis.ops.plan import Plan, slices, survey
from inif.analysis.ops.registry import Ops
from inif.analysis.store.backends import AnalysisBackend, default_backend
from inif.analysis.store.encoding import Ragged, stored_form
from inif.analysis.store.features import dataset_features_and_format
from inif.analysis.store.formatter import FORMAT, datasets
from inif.analysis.store.schema import ROW_COLUMNS, OpSchema
from inif.io.formats import PathLike, as_path


class RowGenerator(Iterator[dict[str, Any]]):
    """RowGenerator that are computed as they are asked for, with the `schema` that they have."""

    def __init__(self, plan: Plan, pipeline: Pipeline) -> None:
        self.schema: OpSchema = pipeline.schema
        columns = ROW_COLUMNS | self.schema
        self._rows: Iterator[dict[str, Any]] = (
            _for_datasets(stored_form(row, columns))
            for samples in slices(plan.shard_sizes(pipeline.passing, None))
            for row in pipeline.rows(plan.works(samples), lambda _: None)
        )

    def __next__(self) -> dict[str, Any]:
        return next(self._rows)


def _for_datasets(stored: Any) -> Any:
    if isinstance(stored, dict):
        return {key: _for_datasets(part) for key, part in stored.items()}
    if isinstance(stored, Ragged | list):
        return list(map(_for_datasets, stored.split() if isinstance(stored, Ragged) else stored))
    if isinstance(stored, np.ndarray):
        return stored.tolist() if stored.dtype == object or not stored.ndim else stored.copy()
    return stored


def analysis_store_generator(
    source: Source,
    ops: Ops,
    model: Any,
    *,
    within: str | None = None,
    tokenizer: Any = None,
    backend: AnalysisBackend | None = None,
) -> RowGenerator:
    """The checked row of each sample, laid out for the features of its `schema`. Arguments are `run`'s."""
    plan = Plan(source, ops, within)
    loaded = None if model is None else load_model(model, tokenizer)
    pipeline = Pipeline(plan.op, loaded, backend.capabilities if backend else ())
    plan.check(survey(pipeline, plan.op, plan.vocabulary))
    return RowGenerator(plan, pipeline)


def generate_analysis_dataset(
    source: Source,
    ops: Ops,
    model: Any,
    *,
    within: str | None = None,
    tokenizer: Any = None,
    backend: AnalysisBackend | None = None,
    cache_dir: PathLike | None = None,
) -> Any:
    """The rows of `run` as a `Dataset` in the "inif" format: in memory, or mapped from `cache_dir`."""
    rows = analysis_store_generator(source, ops, model, within=within, tokenizer=tokenizer, backend=backend)
    features, options = dataset_features_and_format(rows.schema)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            # Without a fresh fingerprint, datasets pickles the model to make one, and returns stale rows.
            dataset = datasets.Dataset.from_generator(
                lambda: rows,
                features,
                scratch if cache_dir is None else str(as_path(cache_dir)),
                keep_in_memory=cache_dir is None,
                fingerprint=secrets.token_hex(8),
            )
        except datasets.exceptions.DatasetGenerationError as error:
            raise (error.__cause__ or error) from None
    return dataset.with_format(FORMAT, backend=backend or default_backend(rows.schema), **options)
