"""`run`: ops over samples into a store, shard by shard."""

import os
import secrets
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from inif.analysis.chosen_tokens import Source
from inif.analysis.model.runs import Progress, advancing, load_model
from inif.analysis.ops import identity, workers
from inif.analysis.ops.pipeline import Advance, Pipeline
from inif.analysis.ops.plan import Plan, Survey, slices, survey
from inif.analysis.ops.registry import Ops
from inif.analysis.store import folder
from inif.analysis.store.backends import AnalysisBackend
from inif.analysis.store.reading import AnalysisStore
from inif.analysis.store.writing import arrow_schema
from inif.io.formats import PathLike, as_path


def run(
    source: Source,
    ops: Ops,
    model: Any,
    path: PathLike,
    *,
    within: str | None = None,
    executor: Executor | None = None,
    tokenizer: Any = None,
    backend: AnalysisBackend | None = None,
    shard_size: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> AnalysisStore:
    """Run ops over a document, samples or hits, and store a row for each sample in the folder `path`.

    `model` is a Hugging Face causal model, its name, or None if no op needs one. `within` names a tag.
    The same call resumes a run that was cut short; any other is refused unless it may `overwrite`.
    `shard_size` sets the samples in a shard. `executor` spreads shards over workers.
    """
    store = as_path(path).absolute()
    folder.check_free(store, overwrite=True)
    if shard_size is not None and shard_size < 1:
        raise ValueError(f"shard_size must be at least 1, not {shard_size}")
    plan = Plan(source, ops, within)
    capabilities = tuple(backend.capabilities) if backend else ()
    crew = (
        _Here(plan, model, tokenizer, capabilities)
        if executor is None
        else _Spread(plan, model, tokenizer, capabilities, executor)
    )
    plan.check(crew.survey)
    manifest = _opened(store, plan, crew.survey, within, shard_size, overwrite)
    missing = {
        number: samples
        for number, samples in enumerate(slices(manifest.shards))
        if not _is_whole(folder.shard_path(store, number), manifest.shards[number])
    }
    if missing or not folder.opens_in_datasets(store):
        folder.reopen(store)
        total = sum(plan.token_counts)
        with advancing(total, "analysis", progress) as advance:
            advance(total - sum(sum(plan.token_counts[samples]) for samples in missing.values()))
            crew.fill(store, manifest.run or {}, missing, advance)
        folder.finish(store, manifest)
    return AnalysisStore(store, backend=backend)


def _opened(
    store: Path, plan: Plan, found: Survey, within: str | None, shard_size: int | None, overwrite: bool
) -> folder.StoreManifest:
    """The manifest of the run to resume, or that of a new store."""
    ops = list(map(identity.op_identity, plan.op.stages, found.fingerprints))
    ours = {"model": found.model, "ops": ops, "within": within, "samples": plan.digest()}
    # A run that failed before its first shard has left nothing to keep.
    if not overwrite and (folder.is_finished(store) or folder.has_shards(store)):
        manifest = folder.StoreManifest.load(store)
        held = identity.difference(ours, manifest.run)
        if held is None and manifest.columns.undescribed() == found.schema.undescribed():
            return manifest
        raise ValueError(
            f"{store} holds {held or 'other columns'}, so this run cannot resume it; "
            "choose another folder, or overwrite it"
        )
    arrow_schema(found.schema)  # A schema that Arrow cannot hold is refused before anything is lost.
    manifest = folder.StoreManifest(found.schema, plan.shard_sizes(found.passing, shard_size), ours)
    store.mkdir(parents=True, exist_ok=True)
    folder.clear(store)
    manifest.save(store)
    return manifest


def _is_whole(shard: Path, rows: int) -> bool:
    try:
        folder.read_shard(shard, rows)
    except ValueError:
        return False
    return True


class _Here:
    def __init__(self, plan: Plan, model: Any, tokenizer: Any, capabilities: tuple[str, ...]) -> None:
        self._plan = plan
        self._pipeline = Pipeline(
            plan.op, None if model is None else load_model(model, tokenizer), capabilities
        )
        self.survey = survey(self._pipeline, plan.op, plan.vocabulary)

    def fill(self, store: Path, run: dict[str, Any], shards: dict[int, slice], advance: Advance) -> None:
        for number, samples in shards.items():
            tokens = sum(self._plan.token_counts[samples])
            own = _up_to(tokens, advance)
            workers.fill_shard(self._pipeline, store, run, number, self._plan.works(samples), own)
            own(tokens)


def _up_to(limit: int, advance: Advance) -> Callable[[int], None]:
    """A pass may read a few more or fewer positions than it stores."""

    def limited(count: int) -> None:
        nonlocal limit
        if count := min(count, limit):
            limit -= count
            advance(count)

    return limited


class _Spread:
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
        self._recipe = workers.Recipe(
            secrets.token_hex(8), plan.op, _anywhere(model), _anywhere(tokenizer), capabilities
        )
        self.survey: Survey = executor.submit(workers.survey_remotely, self._recipe, plan.vocabulary).result()
        if loaded is not None and not identity.is_same_model(
            identity.model_identity(loaded), self.survey.model
        ):
            raise ValueError(
                f"workers load {model!r} by name, and the model that was given differs from that in its "
                "weights, precision or hooks; pass the name, or save the model and pass its folder"
            )

    def fill(self, store: Path, run: dict[str, Any], shards: dict[int, slice], advance: Advance) -> None:
        # Executors such as submitit's return futures of their own, which `as_completed` cannot wait for.
        futures = []
        try:
            for number, samples in shards.items():
                task = self._recipe, store, run, number, self._plan.works(samples)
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
