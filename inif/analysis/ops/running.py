"""`run`: ops over samples into a store, shard by shard."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from inif.analysis.chosen_tokens import Source
from inif.analysis.ops import identity
from inif.analysis.ops.plan import Plan, Survey, slices
from inif.analysis.ops.registry import Ops
from inif.analysis.ops.runners import ExecutorRunner, LocalRunner
from inif.analysis.store import folder
from inif.analysis.store.backends import AnalysisBackend
from inif.analysis.store.drafts import StoreDraft
from inif.analysis.store.manifest import StoreManifest
from inif.analysis.store.reading import AnalysisStore
from inif.analysis.store.shards import is_whole
from inif.analysis.store.writing import arrow_schema
from inif.base.progress import Progress, advancing
from inif.base.span_details import Authors, StatusChoice
from inif.io.formats import PathLike, as_path
from inif.lens.stored import prefixes_in


def run(
    source: Source,
    ops: Ops,
    model: Any,
    path: PathLike,
    *,
    within: str | None = None,
    by: Authors = None,
    status: StatusChoice = "labelled",
    executor: Executor | None = None,
    tokenizer: Any = None,
    backend: AnalysisBackend | None = None,
    shard_size: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> AnalysisStore:
    """Run ops over samples, and store a row for each in a folder.

    The same call resumes a run that was cut short. Rows are computed afresh if an op of yours has no
    `version`, or the model has hooks. A store is replaced only once the new one is whole.

    Args:
        source: A document, a sample, a list of samples, or hits.
        ops: A name, names joined by dots, an `AnalysisOp`, a dict of options by name, or a list of these.
        model: A Hugging Face causal model, its name, or None if no op needs one.
        path: The store's folder.
        within: The name of a tag or of spans.
            Only its tokens are stored, and samples without it get no row.
        by: The author, or authors, whose spans count. By default, anyone's.
        status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
        tokenizer: The model's tokenizer or its name, if the model was not loaded by name.
        backend: Adds objects to rows as they are read, and may offer capabilities to ops.
        executor: Spreads the shards over its workers, which load the model by name.
        shard_size: The samples in a shard. By default, as many as make about 128 MB.
        overwrite: Start afresh, even if the folder holds the results of another run.
        progress: Called with the tokens done and their total, in place of the bar.

    Returns:
        The finished store.

    Raises:
        ValueError: The ops do not fit the model or the samples, or the folder holds another run's results.
        FileExistsError: The folder holds other files, and no store.

    Example:
        >>> from inif.analysis import AnalysisOp, ColCfg, run
        >>> op = AnalysisOp("length", lambda given: {"n": len(given.ids)}, {"n": ColCfg("int32")})
        >>> list(run(inif.example(), op, None, "lengths.store").schema)
        ['n']
    """
    store = as_path(path).absolute()
    folder.check_free(store, overwrite=True)
    if shard_size is not None and shard_size < 1:
        raise ValueError(f"shard_size must be at least 1, not {shard_size}")
    plan = Plan(source, ops, model, within, by, status)
    capabilities = tuple(backend.capabilities) if backend else ()
    runner = (
        LocalRunner(plan, model, tokenizer, capabilities)
        if executor is None
        else ExecutorRunner(plan, model, tokenizer, capabilities, executor)
    )
    found = runner.survey
    plan.check(found)
    arrow_schema(found.schema)  # A schema that Arrow cannot hold is refused before anything is written.
    identities = list(map(identity.op_identity, plan.op.stages, found.fingerprints))
    ours = {"model": found.model, "ops": identities, "within": within} | plan.digests()
    draft = None if overwrite else _resumed(store, ours, found)
    if draft is None:
        aside = folder.is_finished(store) or (overwrite and folder.has_shards(store))
        sizes = plan.shard_sizes(found.passing, shard_size)
        draft = StoreDraft.begin(store, found.schema, sizes, ours, aside=aside)
    try:
        _fill(draft, plan, runner, progress)
    except BaseException:
        has_rows = any(shard.exists() for shard in draft.manifest.shard_rows(store))
        if draft.is_aside and not (has_rows and identity.is_repeatable(ours)):
            draft.discard()
        raise
    draft.finish()
    return AnalysisStore(store, backend=backend)


def _resumed(store: Path, ours: identity.Run, found: Survey) -> StoreDraft | None:
    """The draft whose rows this run may keep. With None it starts afresh, and loses nothing by that."""

    def has_our_columns(manifest: StoreManifest) -> bool:
        return manifest.columns.undescribed() == found.schema.undescribed()

    coming = StoreManifest.load_if_sound(store / folder.NEXT_MANIFEST)
    if coming and has_our_columns(coming) and identity.can_resume(ours, coming.run):
        return StoreDraft(store, coming, is_aside=True)
    # A run that failed before its first shard has left nothing to keep.
    if not (folder.holds_store(store) and (folder.is_finished(store) or folder.has_shards(store))):
        return None
    manifest = folder.manifest_of(store)
    # The same run once wrote its lens in another layout. Finished, that store serves as it is.
    is_older = any(prefixes_in(manifest.columns).values()) and bool(prefixes_in(found.schema))
    if (held := identity.difference(ours, manifest.run)) or not (is_older or has_our_columns(manifest)):
        raise ValueError(
            f"{store} holds {held or 'other columns'}, so this run cannot resume it; "
            "choose another folder, or overwrite it"
        )
    is_kept = identity.can_resume(ours, manifest.run) and not (is_older and _lacks_a_shard(store, manifest))
    return StoreDraft(store, manifest, is_aside=False) if is_kept else None


def _lacks_a_shard(store: Path, manifest: StoreManifest) -> bool:
    return not all(is_whole(path, rows) for path, rows in manifest.shard_rows(store).items())


def _fill(
    draft: StoreDraft, plan: Plan, runner: LocalRunner | ExecutorRunner, progress: Progress | None
) -> None:
    missing = {
        number: samples
        for number, samples in enumerate(slices(draft.manifest.shards))
        if not is_whole(draft.shard_path(number), draft.manifest.shards[number])
    }
    if not missing:
        return
    if not draft.is_aside:
        folder.mark_unfinished(draft.path)
    total = sum(plan.token_counts)
    with advancing(total, "analysis", progress) as advance:
        advance(total - sum(sum(plan.token_counts[samples]) for samples in missing.values()))
        runner.fill(draft, missing, advance)
