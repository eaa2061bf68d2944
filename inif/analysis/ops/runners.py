"""Filling the shards of a run: in this process, or in the workers of an executor."""

import os
import secrets
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from inif.analysis.model.runs import load_model
from inif.analysis.ops import workers
from inif.analysis.ops.model_identity import is_same_model, model_identity
from inif.analysis.ops.pipeline import Advance, Pipeline
from inif.analysis.ops.plan import Plan, Survey, survey
from inif.analysis.store.drafts import StoreDraft
from inif.io.formats import as_path


class LocalRunner:
    def __init__(self, plan: Plan, model: Any, tokenizer: Any, capabilities: tuple[str, ...]) -> None:
        self._plan = plan
        self._pipeline = Pipeline(
            plan.op, None if model is None else load_model(model, tokenizer), capabilities
        )
        self.survey = survey(self._pipeline, plan.op, plan.vocabulary)

    def fill(self, draft: StoreDraft, shards: dict[int, slice], advance: Advance) -> None:
        for number, samples in shards.items():
            tokens = sum(self._plan.token_counts[samples])
            own = _up_to(tokens, advance)
            workers.fill_shard(self._pipeline, draft, number, self._plan.tasks(samples), own)
            own(tokens)


def _up_to(limit: int, advance: Advance) -> Callable[[int], None]:
    """A pass may read a few more or fewer positions than it stores."""

    def limited(count: int) -> None:
        nonlocal limit
        # A count of 0 is handed on too, as it lets the caller cancel.
        if limit or not count:
            count = min(count, limit)
            limit -= count
            advance(count)

    return limited


class ExecutorRunner:
    """Only workers load the model, so the calling machine needs no room for it."""

    def __init__(
        self, plan: Plan, model: Any, tokenizer: Any, capabilities: tuple[str, ...], executor: Executor
    ) -> None:
        self._plan = plan
        self._executor = executor
        loaded = None
        if model is not None and not isinstance(model, str | os.PathLike):
            loaded = load_model(model, tokenizer)
            if not (model := loaded.model.name_or_path):
                raise ValueError("workers load the model by name, so save it and pass its folder")
            tokenizer = loaded.tokenizer
        effects = () if loaded is None else loaded.effects
        self._recipe = workers.Recipe(
            secrets.token_hex(8), plan.op, _anywhere(model), _anywhere(tokenizer), capabilities, effects
        )
        self.survey: Survey = executor.submit(workers.survey_remotely, self._recipe, plan.vocabulary).result()
        if loaded is not None and not is_same_model(model_identity(loaded), self.survey.model):
            raise ValueError(
                f"workers load {model!r} by name, and the model that was given differs from that in its "
                "weights, precision, adapters or hooks; pass the name, or save the model and pass its folder"
            )

    def fill(self, draft: StoreDraft, shards: dict[int, slice], advance: Advance) -> None:
        # Executors such as submitit's return futures of their own, which `as_completed` cannot wait for.
        futures = []
        try:
            for number, samples in shards.items():
                task = self._recipe, draft, number, self._plan.tasks(samples)
                futures.append(self._executor.submit(workers.fill_remotely, *task))
            for future, samples in zip(futures, shards.values(), strict=True):
                future.result()
                advance(sum(self._plan.token_counts[samples]))
        except BaseException:
            for future in futures:
                future.cancel()
            raise


def _anywhere(name: Any) -> Any:
    """A folder's name in a form that does not depend on a worker's own directory."""
    if not isinstance(name, str | os.PathLike):
        return name
    return str(as_path(name).absolute()) if as_path(name).is_dir() else str(name)
