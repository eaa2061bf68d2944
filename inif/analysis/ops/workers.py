"""The work on one shard, in this process or in a worker of an executor."""

import os
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from inif.analysis.model.runs import load_model
from inif.analysis.ops.model_identity import is_same_model, model_identity, with_interventions
from inif.analysis.ops.op import AnalysisOp
from inif.analysis.ops.pipeline import Advance, Pipeline
from inif.analysis.ops.plan import Survey, survey
from inif.analysis.ops.tasks import Task, rows_of
from inif.analysis.store.batching import record_batches
from inif.analysis.store.drafts import StoreDraft
from inif.analysis.store.empty_shapes import EmptyShapes, noting_shapes
from inif.analysis.store.shards import write_shard
from inif.analysis.store.writing import arrow_schema
from inif.tokens.columns import Columns


class Recipe(NamedTuple):
    """All that a worker needs to set itself up. The model and the tokenizer go by name."""

    key: str
    op: AnalysisOp
    model: str | None
    tokenizer: Any
    capabilities: tuple[str, ...]
    effects: tuple[Any, ...]
    """The model's interventions, with the means and states that they put in."""


def fill_shard(
    pipeline: Pipeline, draft: StoreDraft, number: int, tasks: list[Task], advance: Advance
) -> None:
    schema = arrow_schema(pipeline.schema)
    empty_shapes: EmptyShapes = {}

    def batches() -> Iterator[Any]:
        draft.check()
        rows = noting_shapes(rows_of(pipeline, tasks, advance), pipeline.schema, empty_shapes)
        yield from record_batches(rows, pipeline.schema, schema)
        # A worker can outlive its run, and by now another may have taken the folder.
        draft.check()

    write_shard(draft.shard_path(number), schema, batches(), empty_shapes)


class _Worker:
    """What a process keeps from task to task. Its threads take turns, since they share one model."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._model_key: Any = None
        self._model: Any = None
        self._plain_identity: dict[str, Any] = {}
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
                self._model = self._model_key = None
                if recipe.model is not None:
                    self._model = load_model(recipe.model, recipe.tokenizer)
                    self._plain_identity = model_identity(self._model)
                self._model_key = key
            model = self._model and self._model.with_effects(recipe.effects)
            self.identity = model and with_interventions(self._plain_identity, model)
            self._pipeline, self._recipe_key = Pipeline(recipe.op, model, recipe.capabilities), recipe.key
        return self._pipeline


def _edited(model: str | None) -> list[int]:
    """A model's folder may have been saved over since the last run."""
    return (
        sorted(entry.stat().st_mtime_ns for entry in os.scandir(model))
        if model and os.path.isdir(model)
        else []
    )


# Executors offer no other place to keep a model between tasks.
_WORKER = _Worker()
if hasattr(os, "register_at_fork"):  # The thread that holds the lock does not exist in a child.
    os.register_at_fork(after_in_child=lambda: vars(_WORKER).update(vars(_Worker())))


def survey_remotely(recipe: Recipe, vocabulary: Columns) -> Survey:
    with _WORKER.lock:
        return survey(_WORKER.pipeline(recipe), recipe.op, vocabulary)


def fill_remotely(recipe: Recipe, draft: StoreDraft, number: int, tasks: list[Task]) -> None:
    if not draft.path.is_dir():
        raise ValueError(
            f"a worker cannot see {draft.path}; put the store on a file system that all workers share"
        )
    with _WORKER.lock:
        pipeline = _WORKER.pipeline(recipe)
        if not is_same_model(_WORKER.identity, (draft.manifest.run or {})["model"]):
            raise ValueError(f"two workers have different models under the name {recipe.model!r}")
        fill_shard(pipeline, draft, number, tasks, lambda _: None)
