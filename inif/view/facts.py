"""Values as text, for the inspector. Sent as JSON, NaN and big integers would arrive changed."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from inif.base import counted
from inif.records import Metadata, SampleScore, walk_texts
from inif.sample import Sample
from inif.tokens.columns import Columns
from inif.view.wire import Payload

_MAX_CHARS = 4_000
_SUMMARY_CHARS = 60
_MAX_FACTS = 100
_BRIEF_SCORES = 6
_TYPES = {bool: "boolean", int: "number", float: "number", str: "text"}
_SAMPLE_FIELDS = (
    *("target", "references", "choices", "error", "interaction_type"),
    *("input_tokens", "output_tokens", "total_time", "sample_hash"),
)


def as_json(value: Any, indent: int | None = None) -> str:
    """Never fails, because dicts can be filled in place with anything at all."""
    try:
        return json.dumps(value, ensure_ascii=False, indent=indent, default=_listed)
    except (TypeError, ValueError, RecursionError):
        return repr(value)


def _listed(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _as_text(value: Any, indent: int | None = None) -> str:
    return value if isinstance(value, str) else as_json(value, indent)


def inspected_payload(columns: Columns, position: int) -> Payload:
    extras = columns.take(np.array([position])).extras_by_token()[0]
    return {"position": position, "extras": [_extra(key, value) for key, value in extras.items()]}


def _extra(key: str, value: Any) -> Payload:
    text = _as_text(value)
    summary = f"{value:.6g}" if type(value) is float and len(text) > 10 and np.isfinite(value) else text
    if isinstance(value, list | dict) and len(text) > _SUMMARY_CHARS // 2:
        summary = counted(len(value), "item" if isinstance(value, list) else "key")
    return {
        "key": key,
        "type": _TYPES.get(type(value), "json"),
        "text": shortened(text, _MAX_CHARS),
        "summary": shortened(summary, _SUMMARY_CHARS),
        "truncated": len(text) > _MAX_CHARS,
    }


def details_payload(sample: Sample, metadata: Metadata | None) -> Payload:
    source = metadata and metadata.source_eval
    model = {"model": metadata and metadata.model.name}
    scores = [(score.scorer, score.value) for score in sample.scores[:_BRIEF_SCORES]]
    brief = [("id", sample.id), *scores, ("target", sample.target), ("error", sample.error), *model.items()]
    unplaced = {text.name: text.value for text in walk_texts(sample.texts) if text.start is None}
    sections = [
        ("Sample", {name: getattr(sample, name) for name in _SAMPLE_FIELDS}),
        *((f"Score: {score.scorer}", _score_facts(score)) for score in sample.scores),
        ("Metadata", sample.metadata),
        ("Texts without tokens", unplaced),
        ("Document", model | {"framework": source and source.framework, "task": source and source.task}),
    ]
    return {
        "id": sample.id,
        "brief": [_fact(label, value, None) for label, value in brief if value is not None],
        "sections": [
            {"title": title, "facts": facts} for title, fields in sections if (facts := _facts(fields))
        ],
    }


def _score_facts(score: SampleScore) -> dict[str, Any]:
    own = {"value": score.value, "answer": score.answer, "explanation": score.explanation}
    return own | {"metadata": score.metadata}


def _facts(fields: Mapping[str, Any]) -> list[Payload]:
    filled = [
        (label, value)
        for label, value in fields.items()
        if value is not None and not (isinstance(value, str | list | dict) and not value)
    ]
    return [
        _fact(label, value, 2 if isinstance(value, dict) else None) for label, value in filled[:_MAX_FACTS]
    ]


def _fact(label: str, value: Any, indent: int | None) -> Payload:
    return {"label": str(label), "text": shortened(_as_text(value, indent), _MAX_CHARS)}
