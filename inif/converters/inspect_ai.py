"""Documents from Inspect AI's evaluation logs. This needs the `inspect` extra."""

from datetime import datetime
from itertools import chain
from typing import Any

from inif.base.records import Metadata, SourceEval
from inif.converters.building import Builder, new_metadata
from inif.converters.drafts import Draft, Options, filled, savable
from inif.converters.inspect_messages import Provider
from inif.converters.inspect_reading import OpenLog, open_log, whole
from inif.converters.inspect_samples import drafts_of
from inif.converters.provenance import AUTO, Choice, choose, hub_names, is_auto
from inif.document import InifDocument
from inif.io.formats import PathLike, as_path

_LOCAL_PROVIDERS = ("hf", "nnterp", "sglang", "transformer_lens", "vllm", "vllm-completions")
_LOCAL_MODEL_ARGUMENTS = ("tokenizer", "tokenizer_path", "model_path")


def from_eval_log(
    log: Any = None,
    tokenizer: Any = AUTO,
    *,
    eval_log: Any = None,
    revision: str | None = None,
    include_messages: bool = True,
    tag_chat_roles: bool = True,
    tag_generated: bool = True,
    tag_reasoning: bool = True,
    extract_logprobs: bool = True,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """Convert an Inspect log that is in memory, with a sample for each of its samples and epochs.

    Args:
        log: An `EvalLog` with its samples.
        tokenizer: A Hugging Face model id, a folder or a loaded tokenizer. "auto" or None loads that of
            the log's model. Another model's is recorded as a stand-in.
        eval_log: Another name for `log`.
        revision: The tokenizer's branch, tag or commit.
        include_messages: Keep each message as a text.
        tag_chat_roles: Tag each token with its role, and calls with `tool_call`.
        tag_generated: Tag the last answer as `generated`.
        tag_reasoning: Tag reasoning as `reasoning`.
        extract_logprobs: Put the logprobs that the provider returned on their tokens.
        deduplicate: Store once the runs of tokens that all samples share.
        min_sequence_length: The shortest such run.

    Returns:
        A document with the run's settings, less their secrets, in its metadata.

    Raises:
        ValueError: If this is not one whole log, or no tokenizer can be loaded.
    """
    if (log is None) == (eval_log is None):
        raise TypeError("from_eval_log takes one log: by position, as log= or as eval_log=")
    log = eval_log if log is None else log
    header, samples, total = log if isinstance(log, OpenLog) else _opened(log)
    spec = header.eval
    options = Options(
        deduplicate,
        min_sequence_length,
        include_messages,
        tag_chat_roles,
        tag_generated,
        tag_reasoning,
        _template_options(header),
    )
    local = [name for key in _LOCAL_MODEL_ARGUMENTS if isinstance(name := spec.model_args.get(key), str)]
    names = local[:1] or hub_names(spec.model, has_provider=True)
    if is_auto(tokenizer):
        revision = revision or spec.model_args.get("revision")
    provider = spec.model.partition("/")[0]
    hosted = not local and provider not in _LOCAL_PROVIDERS
    choice = choose(tokenizer, revision, spec.model, names, hosted=hosted)
    lacks_template = provider == "hf" and not (
        choice.stand_in or choice.tokenizer.chat_template or spec.model_args.get("chat_template")
    )
    sender = Provider(provider, not lacks_template and spec.model_args.get("use_chat_template") is not False)
    builder = Builder(choice, options, _metadata(header, choice))
    if header.status != "success":
        builder.problems.remark(f"the run's status is {header.status!r}, so the log may lack samples")
    drafts = chain.from_iterable(
        [sample]
        if isinstance(sample, Draft)
        else drafts_of(sample, spec.model, sender, extract_logprobs=extract_logprobs)
        for sample in samples
    )
    return builder.build(drafts, total)


def from_eval_file(path: PathLike, tokenizer: Any = AUTO, **options: Any) -> InifDocument:
    """Convert an Inspect log file, reading a batch of samples at a time.

    Args:
        path: An `.eval` or `.json` log.
        tokenizer: As for `from_eval_log`.
        **options: The keyword arguments of `from_eval_log`.

    Returns:
        A document with a sample for each of the log's samples and epochs.

    Raises:
        ValueError: If the file is not an Inspect log, or no tokenizer can be loaded.
    """
    path = as_path(path)
    document = from_eval_log(open_log(path), tokenizer, **options)
    document.metadata.sources = [str(path)]
    return document


def _template_options(log: Any) -> dict[str, Any]:
    """What the run told the chat template, as a model's argument or in the body of each request."""
    arguments = log.eval.model_args
    body = log.eval.model_generate_config.extra_body or log.plan.config.extra_body or {}
    # Only these are passed on: a log must not set the tokenizer's other arguments.
    given = {**(body.get("chat_template_kwargs") or {}), **arguments}
    options = {key: given.get(key) for key in ("enable_thinking", "thinking", "reasoning_effort")}
    # vLLM also takes the path of a template, which says nothing here.
    template = arguments.get("chat_template")
    return filled(
        options | {"chat_template": template if isinstance(template, str) and "{" in template else None}
    )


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
        generation_config=_dumped(log.plan.config) | _dumped(spec.model_generate_config),
        loading_config=savable(spec.model_args)[0],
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
