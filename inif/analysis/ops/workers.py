"""The work on one shard, in this process or in a worker of an executor."""

import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from inif.analysis.model.runs import load_model
from inif.analysis.ops.identity import is_same_model, model_identity
from inif.analysis.ops.op import AnalysisOp
from inif.analysis.ops.pipeline import Advance, Pipeline, Work
from inif.analysis.ops.plan import Survey, survey
from inif.analysis.store import batching, folder, writing
from inif.tokens.columns import Columns


class Recipe(NamedTuple):
    """All that a worker needs to set itself up. The model and the tokenizer go by name."""

    key: str
    op: AnalysisOp
    model: str | None
    tokenizer: Any
    capabilities: tuple[str, ...]


def fill_shard(
    pipeline: Pipeline, store: Path, run: dict[str, Any], number: int, works: list[Work], advance: Advance
) -> None:
    schema = writing.arrow_schema(pipeline.schema)

    def batches() -> Iterator[Any]:
        _check_store(store, run)
        yield from batching.record_batches(pipeline.rows(works, advance), pipeline.schema, schema)
        # A worker can outlive its run, and by now another may have taken the folder.
        _check_store(store, run)

    writing.write_shard(folder.shard_path(store, number), schema, batches())


def _check_store(store: Path, run: dict[str, Any]) -> None:
    if folder.StoreManifest.load(store).run != run:
        raise ValueError(f"another run has taken over {store}")


class _Worker:
    """What a process keeps from task to task. Its threads take turns, since they share one model."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._model_key: Any = None
        self._model: Any = None
        self._recipe_key = ""
        self._pipeline: Pipeline | None = None
        self.identity: dict[str, Any] | None = None

    def pipeline(self, recipe: Recipe) -> Pipeline:
        if self._pipeline is None or recipe.key != self._recipe_key:
            self._pipeline = None
            key = (
                recipe.model,
                getattr(recipe.tokenizer, "name_or_path", recipe.tokenizer),
                _edited(recipe.model),
            )
            if key != self._model_key:
                self._model = self._model_key = self.identity = None
                if recipe.model is not None:
                    self._model = load_model(recipe.model, recipe.tokenizer)
                    self.identity = model_identity(self._model)
                self._model_key = key
            self._pipeline, self._recipe_key = (
                Pipeline(recipe.op, self._model, recipe.capabilities),
                recipe.key,
            )
        return self._pipeline


def _edited(model: str | None) -> list[int]:
    """A model's folder may have been saved over since the last run."""
    return (
        sorted(entry.stat().st_mtime_ns for entry in os.scandir(model))
        if model and os.path.isdir(model)
        else []
    )


_WORKER = _Worker()


def survey_remotely(recipe: Recipe, vocabulary: Columns) -> Survey:
    with _WORKER.lock:
        return survey(_WORKER.pipeline(recipe), recipe.op, vocabulary)


def fill_remotely(recipe: Recipe, store: Path, run: dict[str, Any], number: int, works: list[Work]) -> None:
    if not store.is_dir():
        raise ValueError(
            f"a worker cannot see {store}; put the store on a file system that all workers share"
        )
    with _WORKER.lock:
        pipeline = _WORKER.pipeline(recipe)
        if not is_same_model(_WORKER.identity, run["model"]):
            raise ValueError(f"two workers have different models under the name {recipe.model!r}")
        fill_shard(pipeline, store, run, number, works, lambda _: None)
