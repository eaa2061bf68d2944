"""Values as text, for the inspector. Sent as JSON, NaN and big integers would arrive changed."""

import functools
import json
from collections.abc import Iterable
from string import ascii_uppercase
from typing import Any

import numpy as np

from inif.base.model import counted
from inif.base.records import Metadata, SampleScore
from inif.lens.columns import lenses_in
from inif.lens.lens import KEY
from inif.samples import provenance
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.view.dropped import dropped_texts
from inif.view.notices import notices_of
from inif.view.scores import score_texts
from inif.view.wire import Payload

_MAX_CHARS = 4_000
_MAX_ERROR_CHARS = 100_000
_SUMMARY_CHARS = 60
_MAX_FACTS = 100
_BRIEF_SCORES = 6
_BRIEF_CHOICES = 10
_CHOICE_LABELS = [*ascii_uppercase, *map(str, range(len(ascii_uppercase) + 1, _MAX_FACTS + 1))]
_TYPES = {bool: "boolean", int: "number", float: "number", str: "text"}
_SAMPLE_FIELDS = (
    *("target", "references", "error", "interaction_type"),
    *("input_tokens", "output_tokens", "total_time", "sample_hash"),
)


def as_json(value: Any, indent: int | None = None) -> str:
    """Never fails, because dicts can be filled in place with anything at all."""
    try:
        return _encoder(indent).encode(value)
    except (TypeError, ValueError, RecursionError):
        return repr(value)


@functools.cache
def _encoder(indent: int | None) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, indent=indent, default=_listed)


def _listed(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _as_text(value: Any, indent: int | None = None) -> str:
    if isinstance(value, str):
        return value
    # An export has some of these for each sample, and the encoder takes ten times as long over them.
    return (
        str(value).lower()
        if type(value) is bool or (type(value) is int and abs(value) < 2**63)
        else as_json(value, indent)
    )


def inspected_payload(columns: Columns, position: int) -> Payload:
    token = columns.take(np.array([position]))
    extras = []
    for key, column in token.extras.items():
        extra = extra_payload(key, column.to_list()[0])
        # A lens may have any name, and is known by its shape.
        if (lens := next(lenses_in(column), None)) and lens.layers and lens.is_readable.all():
            extra["summary"] = counted(len(lens.layers), "layer")
        elif key == KEY:
            extra["summary"] = shortened(extra["text"], _SUMMARY_CHARS)
        extras.append(extra)
    return {"position": position, "extras": extras}


def extra_payload(key: str, value: Any) -> Payload:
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
    model = [("model", metadata and metadata.model.name), ("tokenizer", metadata and _tokenizer(metadata))]
    # In a document from elsewhere, a letter may be an answer or a mark from A to F.
    has_grades = metadata is None or bool(source and "inspect" in source.framework.lower())
    scores = [(score.scorer, _score_text(score, has_grades)) for score in sample.scores[:_BRIEF_SCORES]]
    makers = {key: maker.label for key, maker in _makers(sample)}
    own_metadata = [it for it in sample.metadata.items() if not (makers and it[0] == provenance.RECORD)]
    references = ("references", "; ".join(map(_as_text, sample.references or ())) or None)
    expected = references if sample.target is None else ("target", sample.target)
    choices = _choices(sample)
    brief = [("id", sample.id), *scores, expected, *choices[:_BRIEF_CHOICES], *model]
    origin = [("framework", source and source.framework), ("task", source and source.task)]
    sections: list[tuple[str, Iterable[tuple[str, Any]]]] = [
        ("Sample", [(name, getattr(sample, name)) for name in _SAMPLE_FIELDS]),
        ("Choices", choices),
        *((f"Score: {score.scorer}", _score_facts(score, has_grades).items()) for score in sample.scores),
        ("Texts without tokens", dropped_texts(sample.texts)),
        ("Computed by", makers.items()),
        ("Metadata", own_metadata),
        ("Document", model + origin),
    ]
    return {
        "id": sample.id,
        "error": sample.error and shortened(sample.error, _MAX_ERROR_CHARS),
        "notices": [shortened(notice, _MAX_CHARS) for notice in notices_of(sample)],
        "makers": makers,
        "brief": [_fact(label, value, None) for label, value in brief if value is not None],
        "sections": [
            {"title": title, "facts": facts}
            for title, fields in sections
            if fields and (facts := _facts(fields))
        ],
    }


def _makers(sample: Sample) -> list[tuple[str, provenance.Maker]]:
    keys = provenance.recorded_keys(sample)
    return [(key, maker) for key in keys if (maker := provenance.maker_of(sample, key))]


def _tokenizer(metadata: Metadata) -> str | None:
    noted = metadata.extra.get("tokenizer")
    if not isinstance(noted, dict) or "name" not in noted:
        return None
    return f"{'stand-in: ' * bool(noted.get('stand_in'))}{noted['name']}"


def _choices(sample: Sample) -> list[tuple[str, str]]:
    """By letter. A target names a choice by its text or, failing that, by its letter."""
    if not (choices := list(sample.choices or ())[:_MAX_FACTS]):
        return []
    targets = [str(target).strip() for target in (sample.target, *(sample.references or ())) if target]
    by_text = any(choice in targets for choice in choices)
    return [
        (label + " ✓" * ((choice if by_text else label) in targets), choice)
        for label, choice in zip(_CHOICE_LABELS, choices, strict=False)
    ]


def _score_text(score: SampleScore, has_grades: bool) -> Any:
    return score_texts([score.value])[0] if has_grades and isinstance(score.value, str) else score.value


def _score_facts(score: SampleScore, has_grades: bool) -> dict[str, Any]:
    text = _score_text(score, has_grades)
    value = text if text is score.value else f'{text} (stored as "{score.value}")'
    own = {"value": value, "answer": score.answer, "explanation": score.explanation}
    return own | {"metadata": score.metadata}


def _facts(fields: Iterable[tuple[str, Any]]) -> list[Payload]:
    filled = [
        (label, value)
        for label, value in fields
        if value is not None and not (isinstance(value, str | list | dict) and not value)
    ]
    return [
        _fact(label, value, 2 if isinstance(value, dict) else None) for label, value in filled[:_MAX_FACTS]
    ]


def _fact(label: str, value: Any, indent: int | None) -> Payload:
    return {"label": str(label), "text": shortened(_as_text(value, indent), _MAX_CHARS)}
