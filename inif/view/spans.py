"""A sample's spans for the front end, in expanded positions."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from inif.base.codebook import Codebook, stored_codebook
from inif.base.collected import Unit
from inif.base.ranges import Ints
from inif.base.records import Metadata, Span
from inif.base.span_details import AT, BY, CONFIDENCE, NOTE, SETTLES, SpanKey, status_of
from inif.samples.digests import digest_of
from inif.samples.sample import Sample
from inif.samples.units import units
from inif.search.spans import SpanArrays, arrays_of
from inif.tokens.positions import PositionMap
from inif.view.inspector import as_json
from inif.view.wire import Payload, bounded

OWN_FIELDS = (BY, AT, NOTE, SETTLES)
"""The keys of a span's metadata that the page shows apart from the rest."""
_FIRST_SPANS = 100
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def expanded_span(span: Span, positions: PositionMap) -> Span:
    """A copy in expanded positions, without any that the tokens no longer reach."""
    inside = [position for position in span.positions if 0 <= position < positions.stored_length]
    return span.replaced(positions=positions.expand_positions(inside) if positions.slots else inside)


def span_keys(spans: SpanArrays) -> list[str]:
    """Places in the list shift, so a span is known by its record. The page can tell that of a new span."""
    return _numbered(map(_compact, spans.keys))


def _numbered(records: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    keys = []
    for record in records:
        keys.append(f"{record}{seen[record]}" if record in seen else record)
        seen[record] += 1
    return keys


class SpanRows:
    """Remembers the spans that it has converted, for as long as the sample's refs stay as they are."""

    def __init__(self) -> None:
        self._rows: dict[int, Payload] = {}
        self._digests: list[int] = []
        self.rows: list[Payload] = []
        self.payload: Any = []

    def update(self, sample: Sample) -> None:
        if (digests := list(map(digest_of, sample.spans))) == self._digests:
            return
        known = self._rows
        new = {
            digest: span for digest, span in zip(digests, sample.spans, strict=True) if digest not in known
        }
        records = arrays_of([sample], [list(new.values())]).keys
        known |= zip(new, map(_row, new.values(), records), strict=True)
        self._digests, self._rows = digests, {digest: known[digest] for digest in digests}
        rows = [known[digest] for digest in digests]
        if len({row["key"] for row in rows}) < len(rows):
            keys = _numbered(row["key"] for row in rows)
            rows = [row | {"key": key} for row, key in zip(rows, keys, strict=True)]
        self.rows = rows
        self.payload = bounded(len(rows), _FIRST_SPANS, lambda count: rows[:count])


def _row(span: Span, record: SpanKey) -> Payload:
    name, by, edges, settles = record
    metadata, status = span.metadata, status_of(span)
    others = {key: value for key, value in metadata.items() if key not in OWN_FIELDS}
    note, at, confidence = (metadata.get(key) for key in (NOTE, AT, CONFIDENCE))
    details = {
        "by": by,
        "status": status != "labelled" and status,
        "settles": settles,
        "at": at and str(at),
        "note": note and str(note),
        "confidence": isinstance(confidence, int | float) and f"{confidence:.2f}",
        "metadata": others and as_json(others),
    }
    return {"key": _compact(record), "name": name, "ranges": edges} | {
        field: value for field, value in details.items() if value
    }


def unit_edges(sample: Sample, unit: Unit, within: str | None = None) -> Ints:
    """A row with the start and the end of each unit."""
    found = units([sample], unit, within)
    return np.column_stack([found.starts, found.ends]).astype(np.int32)


def readable_codebook(metadata: Metadata | None) -> Codebook | None:
    """Another program may keep anything under that key, and the document must still be shown."""
    try:
        return stored_codebook(metadata.extra) if metadata else None
    except ValueError:
        return None


def codebook_payload(codebook: Codebook | None) -> list[Payload]:
    return [asdict(code) for code in codebook.values()] if codebook else []
