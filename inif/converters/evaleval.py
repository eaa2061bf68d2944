"""Documents from every_eval_ever records, of schema 0.2.0 to 0.3.0."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

from inif.base.optional import require
from inif.base.records import Metadata, SourceEval
from inif.converters.building import Builder, new_metadata, with_progress
from inif.converters.drafts import ODD_INPUT, Options, cause_of, drafted, filled
from inif.converters.evaleval_records import drafts_of
from inif.converters.provenance import AUTO, Choice, choose, hub_names, is_auto
from inif.document import InifDocument
from inif.io.formats import PathLike, as_path
from inif.io.record_files import read_json, read_records
from inif.io.tables import Unreadable

DATASTORE = "evaleval/EEE_datastore"


def from_instance_records(
    records: Iterable[Mapping[str, Any]],
    aggregate: Mapping[str, Any] | None = None,
    tokenizer: Any = AUTO,
    *,
    revision: str | None = None,
    include_messages: bool = True,
    tag_chat_roles: bool = True,
    tag_generated: bool = True,
    tag_reasoning: bool = True,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """Convert every_eval_ever instance records, with a sample for each.

    Args:
        records: Instance records, as dicts.
        aggregate: The run's own record, with its model and metrics.
        tokenizer: A Hugging Face model id, a folder or a loaded tokenizer. "auto" or None loads that of
            the records' model. Another model's is recorded as a stand-in.
        revision: The tokenizer's branch, tag or commit.
        include_messages: Keep each message as a text.
        tag_chat_roles: Tag each token with its role, and calls with `tool_call`.
        tag_generated: Tag the last answer as `generated`.
        tag_reasoning: Tag reasoning as `reasoning`.
        deduplicate: Store once the runs of tokens that all samples share.
        min_sequence_length: The shortest such run.

    Returns:
        A document with the run's settings, less their secrets, in its metadata.

    Raises:
        ValueError: If these are not such records, or no one tokenizer can be loaded for them.
    """
    options = Options(
        deduplicate, min_sequence_length, include_messages, tag_chat_roles, tag_generated, tag_reasoning
    )
    records = list(records)
    readable = [record for record in records if isinstance(record, Mapping) and "input" in record]
    if records and not readable:
        cause = records[0].cause if isinstance(records[0], Unreadable) else "none has an input"
        raise ValueError(
            f"these are not every_eval_ever instance records, as in a _samples.jsonl file: {cause}"
        )
    if aggregate is not None and not (
        isinstance(aggregate, Mapping) and isinstance(aggregate.get("model_info"), Mapping)
    ):
        raise ValueError("the aggregate is not an every_eval_ever aggregate record: it has no model_info")
    aggregate = aggregate or {}
    models = _distinct(readable, "model_id")
    if len(models) > 1 and is_auto(tokenizer):
        raise ValueError(
            f"the records are of {len(models)} models, such as {models[0]!r} and {models[1]!r}; "
            "convert each model's apart, or name one tokenizer for all"
        )
    model = str(aggregate.get("model_info", {}).get("id") or ", ".join(models) or "unknown")
    choice = choose(tokenizer, revision, model, hub_names(model), hosted=True)
    try:
        metadata = _metadata(readable, aggregate, model, choice)
    except ODD_INPUT as error:
        raise ValueError(f"the aggregate record cannot be read: {cause_of(error)}") from None
    library = aggregate.get("eval_library")
    harness = str(library.get("name")) if isinstance(library, Mapping) else ""
    read = partial(drafts_of, harness=harness, base_model=not choice.tokenizer.chat_template)
    drafts = chain.from_iterable(
        drafted(_name(record, number), record, read) for number, record in enumerate(records)
    )
    return Builder(choice, options, metadata).build(drafts, len(records))


def from_eval_json(
    aggregate_path: PathLike | None,
    instances_path: PathLike,
    tokenizer: Any = AUTO,
    *,
    limit: int | None = None,
    **options: Any,
) -> InifDocument:
    """Convert the files of an every_eval_ever run.

    Args:
        aggregate_path: The run's `.json` file, or None.
        instances_path: Its `_samples.jsonl` file.
        tokenizer: As for `from_instance_records`.
        limit: Convert only this many records.
        **options: The keyword arguments of `from_instance_records`.

    Returns:
        A document with a sample for each instance record.
    """
    paths = [as_path(path) for path in (aggregate_path, instances_path) if path is not None]
    aggregate = None if aggregate_path is None else read_json(paths[0])
    document = from_instance_records(read_records(paths[-1])[:limit], aggregate, tokenizer, **options)
    document.metadata.sources = list(map(str, paths))
    return document


def from_hf_dataset(
    config: str,
    split: str = "samples",
    *,
    repo: str = DATASTORE,
    aggregate_config: str | None = None,
    limit: int | None = None,
    **options: Any,
) -> InifDocument:
    """Convert every_eval_ever records from a dataset on the Hub or in a folder. Needs the `store` extra.

    Args:
        config: The dataset's configuration that holds the instance records.
        split: The split of that configuration.
        repo: The dataset's id on the Hub, or its folder.
        aggregate_config: The configuration that holds aggregate records. This run's is used.
        limit: Fetch only this many records.
        **options: `tokenizer`, `aggregate` and the keyword arguments of `from_instance_records`.

    Returns:
        A document with a sample for each instance record.

    Raises:
        ValueError: If the dataset cannot be read, or has no aggregate for these records.
    """
    datasets = require("datasets", extra="store")
    source = f"{repo}/{config}:{split}"
    with _reading(source):
        rows = datasets.load_dataset(str(repo), config, split=split, streaming=True)
        records = list(with_progress(islice(rows, limit), limit, "Fetching"))
    if aggregate_config is not None:
        if options.get("aggregate") is not None:
            raise ValueError("give aggregate or aggregate_config, not both")
        with _reading(f"{repo}/{aggregate_config}"):
            splits = datasets.load_dataset(str(repo), aggregate_config, streaming=True)
            aggregates = list(chain.from_iterable(splits.values()))
        options["aggregate"] = _aggregate_of(records, aggregates)
    document = from_instance_records(records, **options)
    document.metadata.sources = [source]
    return document


@contextmanager
def _reading(source: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Hub client, Arrow and the file systems have no common error type.
        raise ValueError(f"the dataset {source} cannot be read ({cause_of(error)})") from error


def _aggregate_of(records: list[Any], aggregates: list[Any]) -> Any:
    """One configuration holds the runs of many models, and another run's scores would be wrong here."""
    runs, models = _distinct(records, "evaluation_id"), _distinct(records, "model_id")
    matching = [row for row in aggregates if row.get("evaluation_id") in runs] or [
        row for row in aggregates if (row.get("model_info") or {}).get("id") in models
    ]
    if len(matching) != 1:
        raise ValueError(
            f"{len(matching)} of the {len(aggregates)} aggregate records are of these records' run "
            f"({', '.join(runs[:3])}); pass the right one as aggregate=, or none"
        )
    return matching[0]


def _name(record: Any, number: int) -> str:
    name = record.get("sample_id") if isinstance(record, Mapping) else None
    return f"record_{number}" if name is None else str(name)


def _distinct(records: Iterable[Mapping[str, Any]], key: str) -> list[str]:
    return list(dict.fromkeys(str(record[key]) for record in records if record.get(key)))


def _metadata(
    records: list[Mapping[str, Any]], aggregate: Mapping[str, Any], model: str, choice: Choice
) -> Metadata:
    about, library = aggregate.get("model_info") or {}, aggregate.get("eval_library") or {}
    tasks = _distinct(records, "evaluation_name")
    results = _results_for(records, aggregate.get("evaluation_results") or [])
    # With several results, none speaks for the whole document.
    result = results[0] if len(results) == 1 else {}
    extra = {
        "schema_version": ", ".join(_distinct(records or [aggregate], "schema_version")),
        "eval_library": library,
        "inference": filled({key: about.get(f"inference_{key}") for key in ("platform", "engine")}),
        "metric_config": result.get("metric_config"),
        "aggregate_score": (result.get("score_details") or {}).get("score"),
        "evaluation_results": results,
        "model_info": about,
        "source_metadata": aggregate.get("source_metadata"),
    }
    source = SourceEval(
        framework="evaleval",
        framework_version=extra["schema_version"] or None,
        task=", ".join(tasks) or None,
        eval_id=aggregate.get("evaluation_id") or ", ".join(_distinct(records, "evaluation_id")) or None,
        extra=filled(extra),
    )
    generation = (results[0].get("generation_config") or {}).get("generation_args") if results else None
    return new_metadata(
        model=choice.model_info(model, generation_config=filled(generation or {})),
        source_eval=source,
        extra=choice.extra(),
    )


def _results_for(records: list[Mapping[str, Any]], results: list[Any]) -> list[Any]:
    """The aggregate's results that these records count towards, or all if they do not say."""
    for key in ("evaluation_result_id", "evaluation_name"):
        wanted = set(_distinct(records, key))
        if matching := [result for result in results if result.get(key) in wanted]:
            return matching
    return results
