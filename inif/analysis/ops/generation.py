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
from inif.analysis.ops.tasks import rows_of
from inif.analysis.store.backends import AnalysisBackend, default_backend
from inif.analysis.store.empty_shapes import EmptyShapes, noting_shapes
from inif.analysis.store.encoding import Ragged, stored_form
from inif.analysis.store.features import dataset_features_and_format
from inif.analysis.store.formatter import FORMAT, datasets
from inif.analysis.store.schema import ROW_COLUMNS, OpSchema
from inif.base.span_details import Authors, StatusChoice
from inif.io.formats import PathLike, as_path


class RowGenerator(Iterator[dict[str, Any]]):
    """Rows that are computed as they are asked for, with the `schema` that they have."""

    def __init__(self, plan: Plan, pipeline: Pipeline) -> None:
        self.schema: OpSchema = pipeline.schema
        self.empty_shapes: EmptyShapes = {}
        columns = ROW_COLUMNS | self.schema
        self._rows: Iterator[dict[str, Any]] = (
            _for_datasets(stored_form(row, columns))
            for samples in slices(plan.shard_sizes(pipeline.passing, None))
            for row in noting_shapes(
                rows_of(pipeline, plan.tasks(samples), lambda _: None), self.schema, self.empty_shapes
            )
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
    by: Authors = None,
    status: StatusChoice = "labelled",
    tokenizer: Any = None,
    backend: AnalysisBackend | None = None,
) -> RowGenerator:
    """Compute the rows of `run` one at a time, for `Dataset.from_generator`.

    Args:
        source: A document, a sample, a list of samples, or hits.
        ops: A name, names joined by dots, an `AnalysisOp`, a dict of options by name, or a list of these.
        model: A Hugging Face causal model, its name, or None if no op needs one.
        within: The name of a tag or of spans.
            Only its tokens are stored, and samples without it get no row.
        by: The author, or authors, whose spans count. By default, anyone's.
        status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
        tokenizer: The model's tokenizer or its name, if the model was not loaded by name.
        backend: Adds objects to rows as they are read, and may offer capabilities to ops.

    Returns:
        An iterator of checked rows. They fit `dataset_features_and_format` of its attribute `schema`.
    """
    plan = Plan(source, ops, model, within, by, status)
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
    by: Authors = None,
    status: StatusChoice = "labelled",
    tokenizer: Any = None,
    backend: AnalysisBackend | None = None,
    cache_dir: PathLike | None = None,
) -> Any:
    """Compute the rows of `run` into a Hugging Face `Dataset`, in place of a store.

    Args:
        source: A document, a sample, a list of samples, or hits.
        ops: A name, names joined by dots, an `AnalysisOp`, a dict of options by name, or a list of these.
        model: A Hugging Face causal model, its name, or None if no op needs one.
        within: The name of a tag or of spans.
            Only its tokens are stored, and samples without it get no row.
        by: The author, or authors, whose spans count. By default, anyone's.
        status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
        tokenizer: The model's tokenizer or its name, if the model was not loaded by name.
        backend: Adds objects to rows as they are read, and may offer capabilities to ops.
        cache_dir: A folder to map the rows from. By default they are held in memory.

    Returns:
        A `Dataset` in the "inif" format.

    Example:
        >>> from inif.analysis import AnalysisOp, ColCfg, generate_analysis_dataset
        >>> op = AnalysisOp("length", lambda given: {"n": len(given.ids)}, {"n": ColCfg("int32")})
        >>> generate_analysis_dataset(inif.example(), op, None).column_names
        ['sample_id', 'token_hash', 'token_count', 'positions', 'n']
    """
    rows = analysis_store_generator(
        source, ops, model, within=within, by=by, status=status, tokenizer=tokenizer, backend=backend
    )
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
    backend = backend or default_backend(rows.schema)
    return dataset.with_format(FORMAT, backend=backend, empty_shapes=rows.empty_shapes, **options)
