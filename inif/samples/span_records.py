"""Adding spans in bulk, each record once."""

from itertools import chain, islice
from typing import Any

import numpy as np

from inif.base.ranges import Range, from_arrays, fuse
from inif.base.records import Span
from inif.base.span_details import AT, status_of, tags_for
from inif.base.values import plain, same
from inif.samples.trace import Trace
from inif.search.spans import arrays_of


def new_span(name: str, positions: list[int], tags: list[str], metadata: dict[str, Any]) -> Span:
    """A span from checked values, which it keeps and does not copy."""
    return Span.assemble({"name": name, "positions": positions, "tags": tags, "metadata": metadata})


def add_records(sample: Trace, spans: list[Span]) -> list[Span]:
    """Append those of the new `spans` whose records the sample lacks, and return for each the sample's own.

    That is the span itself if it was appended. Positions are expanded and fit, and become stored ones.
    """
    with sample._lock:
        names = {span.name for span in spans}
        rivals = [span for span in sample.spans if span.name in names]
        if rivals and not sample.tokens.columns(extras=False).ref_slots:
            # Without refs, one position rules out most records, and is much quicker to compare than a key.
            places = set(chain.from_iterable(span.positions for span in spans))
            rivals = [span for span in rivals if not span.positions or span.positions[0] in places]
        known = dict(zip(arrays_of([sample], [rivals]).keys, rivals, strict=True)) if rivals else {}
        own = list(map(known.setdefault, arrays_of([sample], [spans], expand=False).keys, spans))
        append_expanded(sample, [span for span, held in zip(spans, own, strict=True) if span is held])
        return own


def add_like(sample: Trace, template: Span, ranges: list[Range]) -> int:
    """`Hits.add_spans` in one sample: give each expanded range a span like `template`."""
    name, tags, metadata = template.name, template.tags, template.metadata
    copied = plain if any(isinstance(value, list | dict) for value in metadata.values()) else dict
    spans = [new_span(name, list(range(*pair)), tags.copy(), copied(metadata)) for pair in ranges]
    known = [(own, new) for own, new in zip(add_records(sample, spans), spans, strict=True) if own is not new]
    for own, new in known:
        _update(own, new)
    return len(spans) - len(known)


def _update(own: Span, new: Span) -> None:
    status, old_status = status_of(new), status_of(own)
    has_news = any(not same(own.metadata.get(key), it) for key, it in new.metadata.items() if key != AT)
    if (status != old_status and status != "suggested") or (status == old_status and has_news):
        own.tags = tags_for(status, own.tags)
        own.metadata.update(new.metadata)


def append_expanded(sample: Trace, spans: list[Span]) -> None:
    """Append spans whose positions are expanded, and make those stored ones."""
    if spans and sample.tokens.columns(extras=False).ref_slots:
        arrays = arrays_of([sample], [spans], expand=False)
        sample.expand_touched(fuse(from_arrays(arrays.starts, arrays.ends)))
        expanded = np.fromiter(chain.from_iterable(span.positions for span in spans), np.int64)
        stored = iter(sample.position_map().fold_all(expanded).tolist())
        for span in spans:
            span.positions[:] = islice(stored, len(span.positions))
    sample.spans.extend(spans)
