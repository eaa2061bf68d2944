"""Documents from Inspect AI's evaluation logs. This needs the `inspect` extra."""

from datetime import datetime
from typing import Any

from inif.base.records import Metadata, SourceEval
from inif.converters.building import Builder, Options, new_metadata
from inif.converters.credentials import without_credentials
from inif.converters.drafts import Draft, filled, savable
from inif.converters.inspect_reading import OpenLog, open_log, whole
from inif.converters.inspect_samples import draft_of
from inif.converters.provenance import AUTO, Choice, choose, hub_names, is_auto
from inif.document import InifDocument
from inif.io.formats import PathLike, as_path

_LOCAL_MODEL_ARGUMENTS = ("tokenizer", "tokenizer_path", "model_path")


def from_eval_log(
    log: Any,
    tokenizer: Any = AUTO,
    *,
    revision: str | None = None,
    include_messages: bool = True,
    tag_chat_roles: bool = True,
    tag_generated: bool = True,
    tag_reasoning: bool = True,
    extract_logprobs: bool = True,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """One sample for each sample and epoch of an `EvalLog`.

    "auto" loads the tokenizer of the log's model. Any other is a Hugging Face name, a folder or a loaded
    tokenizer, and is recorded as a stand-in unless it is the model's own.
    """
    header, samples, total = log if isinstance(log, OpenLog) else _opened(log)
    spec = header.eval
    thinking = filled({"enable_thinking": spec.model_args.get("enable_thinking")})
    options = Options(
        deduplicate,
        min_sequence_length,
        include_messages,
        tag_chat_roles,
        tag_generated,
        tag_reasoning,
        thinking,
    )
    local = [name for key in _LOCAL_MODEL_ARGUMENTS if isinstance(name := spec.model_args.get(key), str)]
    names = local[:1] or hub_names(spec.model, has_provider=True)
    if is_auto(tokenizer):
        revision = revision or spec.model_args.get("revision")
    choice = choose(tokenizer, revision, spec.model, names)
    builder = Builder(choice.tokenizer, options)
    if header.status != "success":
        builder.problems.remark(f"the run's status is {header.status!r}, so the log may lack samples")
    drafts = (
        sample
        if isinstance(sample, Draft)
        else draft_of(sample, spec.model, extract_logprobs=extract_logprobs)
        for sample in samples
    )
    return builder.build(drafts, total, _metadata(header, choice))


def from_eval_file(path: PathLike, tokenizer: Any = AUTO, **options: Any) -> InifDocument:
    """`from_eval_log` for an `.eval` or `.json` log, with the same options."""
    path = as_path(path)
    document = from_eval_log(open_log(path), tokenizer, **options)
    document.metadata.sources = [str(path)]
    return document


def _opened(log: Any) -> OpenLog:
    if not hasattr(log, "eval"):
        raise ValueError(
            f"log must be one EvalLog, not a {type(log).__name__}: "
            "take it out of the list that eval() returns, or give a path to from_eval_file"
        )
    if log.samples is None and log.results and log.results.total_samples:
        raise ValueError("this log has only its header; read it whole, or give its path to from_eval_file")
    return whole(log)


def _dumped(model: Any, **selection: Any) -> Any:
    return model and savable(model.model_dump(exclude_none=True, **selection))[0]


def _metadata(log: Any, choice: Choice) -> Metadata:
    spec, stats = log.eval, log.stats
    described = {"task_id", "task_args", "tags", "metadata", "dataset", "config"}
    extra = {
        "status": log.status,
        "error": log.error and log.error.message,
        **_dumped(spec, include=described, exclude={"dataset": {"sample_ids"}}),
        "results": _dumped(log.results),
        "model_usage": _dumped(stats)["model_usage"],
    }
    source = SourceEval(
        framework="inspect_ai",
        framework_version=spec.packages.get("inspect_ai"),
        task=spec.task,
        task_version=str(spec.task_version),
        eval_id=spec.eval_id or None,
        run_id=spec.run_id or None,
        extra=savable(filled(extra))[0],
    )
    model = choice.model_info(
        spec.model,
        generation_config=without_credentials(_dumped(log.plan.config) | _dumped(spec.model_generate_config)),
        loading_config=without_credentials(savable(spec.model_args)[0]),
    )
    return new_metadata(
        model=model,
        packages=spec.packages,
        sources=[log.location] if log.location else [],
        source_eval=source,
        total_time=_seconds_between(stats.started_at, stats.completed_at),
        extra=choice.extra(),
    )


def _seconds_between(start: str, end: str) -> float | None:
    if not (start and end):
        return None
    return datetime.fromisoformat(end).timestamp() - datetime.fromisoformat(start).timestamp()
