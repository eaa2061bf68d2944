"""The `samples_*.jsonl` files of lm-evaluation-harness."""

import json
from typing import Any

from inif.chat.messages import Message
from inif.chat.prompts import continuation
from inif.chat.reading import decoded, is_chat, read_chat, said
from inif.converters.credentials import without_credentials
from inif.converters.drafts import Draft, filled

_OTHER_FILTERS = "other_filters"


def _is_sample(record: Any) -> bool:
    return isinstance(record, dict) and {"doc_id", "arguments", "resps"} <= record.keys()


def with_filters_merged(named: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """The harness writes a document once for each filter. Its tokens must count once."""
    firsts: dict[str, dict[str, Any]] = {}
    kept = []
    for name, record in named:
        if _is_sample(record) and record.get("filter"):
            key = json.dumps([record[key] for key in ("doc_id", "arguments", "resps")], default=repr)
            first = firsts.get(key)
            if first and all(own["filter"] != record["filter"] for own in (first, *first[_OTHER_FILTERS])):
                first[_OTHER_FILTERS].append(record)
                continue
            record = firsts[key] = record | {_OTHER_FILTERS: []}
        kept.append((name, record))
    return kept


def read(record: dict[str, Any]) -> list[Draft] | None:
    if not _is_sample(record):
        return None
    given, results = record.pop("arguments"), record.pop("resps")
    requests = list(map(_in_order, _in_order(given)))
    if len(requests[0]) == 1:
        drafts = [Draft("", requests[0][0])]
    elif isinstance(requests[0][1], dict):
        drafts = [
            _generation(prompt, settings, text)
            for (prompt, settings, *_), texts in zip(requests, results, strict=True)
            for text in texts
        ]
    else:
        drafts = [_ranking(record, requests, results)]
    others = record.pop(_OTHER_FILTERS, [])
    # The scores are those of the document, and would count once for each answer if all had them.
    drafts[0].fields |= {
        "scores": [score for own in (record, *others) for score in _take_scores(own, bool(others))]
    }
    for draft in drafts:
        draft.id = str(record["doc_id"])
        draft.fields["sample_hash"] = record.get("doc_hash")
    return drafts


def _in_order(given: Any) -> list[Any]:
    """A list is saved as a dict with the keys `arg_0`, `arg_1` and so on."""
    if isinstance(given, list):
        return given
    return [given[key] for key in sorted(given, key=lambda key: int(key.rpartition("_")[2]))]


def _generation(prompt: Any, settings: dict[str, Any], text: str) -> Draft:
    # For an API, the harness passes the messages as JSON, in a list of one.
    prompt = prompt[0] if isinstance(prompt, list) and len(prompt) == 1 else prompt
    if is_chat(messages := decoded(prompt)):
        chat = read_chat(messages)
        chat.messages.append(said("assistant", text))
    else:
        chat = continuation(prompt, said("assistant", text))
    metadata = filled({"generation_args": without_credentials(settings)})
    return Draft("", chat, {"metadata": metadata}, generated=len(chat.messages) - 1)


def _ranking(record: dict[str, Any], requests: list[Any], results: list[Any]) -> Draft:
    """The model only scored the choices, so the likeliest follows the prompt but is not `generated`."""
    values = [float(result[0][0]) for result in results]
    best = values.index(max(values))
    varies = 1 if len({request[1] for request in requests}) > 1 or len(requests) == 1 else 0
    choices = [request[varies].strip() for request in requests]
    target = str(record.get("target"))
    # The target is a choice's number or its text. Where it could be either, the accuracy tells.
    is_number = target.isdecimal() and int(target) < len(choices) > 1
    if is_number and (target not in choices or (best == int(target)) == bool(record.get("acc"))):
        record["target"] = choices[int(target)]
    record.pop("filtered_resps", None)
    chat = continuation(requests[best][0], Message("assistant", requests[best][1]))
    return Draft(
        "", chat, {"choices": choices if len(choices) > 1 else None, "metadata": {"loglikelihoods": values}}
    )


def _take_scores(record: dict[str, Any], names_filter: bool) -> list[dict[str, Any]]:
    """Older files do not list their metrics, which are then the only numbers."""
    numbers = (key for key, value in record.items() if isinstance(value, int | float) and key != "doc_id")
    metrics = record.pop("metrics", None) or list(numbers)
    [answer, *_] = record.pop("filtered_resps", None) or [None]
    return [
        {
            "scorer": f"{metric},{record['filter']}" if names_filter else metric,
            "value": record.pop(metric),
            "answer": answer if isinstance(answer, str) else None,
        }
        for metric in metrics
        if record.get(metric) is not None
    ]
