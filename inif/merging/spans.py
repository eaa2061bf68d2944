"""Joining the spans that several copies have for one sample."""

import json
from collections import defaultdict
from typing import Any

from inif.base.codebook import Codebook
from inif.base.records import Span
from inif.base.span_details import AT, SpanKey, status_of
from inif.base.values import plain, same
from inif.merging.differences import Given
from inif.samples.sample import Sample
from inif.samples.span_records import new_span
from inif.search.spans import arrays_of

OTHER_VERSIONS = "other_versions"
"""The key in a span's metadata for what other copies said of the same record."""

Versions = list[Span]


def joined_spans(
    sample: Sample, given: Given[list[Span]], codebook: Codebook | None, remarks: list[str]
) -> list[Span]:
    """New spans in the order of the text, one for each record. All positions here are expanded."""
    versions: dict[tuple[SpanKey, int], Versions] = defaultdict(list)
    holders: dict[SpanKey, set[int]] = defaultdict(set)
    for copy, (_, spans) in enumerate(given):
        own: dict[SpanKey, Versions] = defaultdict(list)
        for key, span in zip(arrays_of([sample], [spans], expand=False).keys, spans, strict=True):
            own[key].append(span)
        for key, twins in own.items():
            holders[key].add(copy)
            # Spans that one copy has twice are meant to be two.
            for number, span in enumerate(twins if len(twins) == 1 else sorted(twins, key=_rank)[::-1]):
                versions[key, number].append(span)
    joined = []
    for key, number in sorted(versions, key=_text_order):
        span, is_news = _reconciled(versions[key, number])
        joined.append((key, span))
        if is_news:
            remarks.append(
                f"in sample {sample.id!r}, {_described(key)} has several versions, of which the latest "
                f"decision counts and the others are in its metadata[{OTHER_VERSIONS!r}]"
            )
    labelled = [key for key, span in joined if key[2] and status_of(span) == "labelled"]
    remarks += [
        f"in sample {sample.id!r}, {_described(one)} and {_described(other)} come from different copies, "
        "and both are kept"
        for one, other in _rivals([key for key in labelled if len(holders[key]) < len(given)], codebook)
        if holders[one].isdisjoint(holders[other])
    ]
    return [span for _, span in joined]


def _text_order(record: tuple[SpanKey, int]) -> tuple[Any, ...]:
    (name, author, edges, settles), number = record
    return edges, name, author is None, author, settles, number


def _described(key: SpanKey) -> str:
    name, author, edges, _ = key
    place = f" at {edges[0]}:{edges[-1]}" if edges else ""
    return f"the span {name!r}{place}" + ("" if author is None else f" by {author!r}")


def _rivals(keys: list[SpanKey], codebook: Codebook | None) -> list[tuple[SpanKey, SpanKey]]:
    """Pairs of one author's spans of which one looks like an edit of the other. `keys` go by their start."""
    pairs = []
    still_open: dict[tuple[str | None, bool], list[SpanKey]] = defaultdict(list)
    for key in keys:
        name, author, edges, settles = key
        earlier = still_open[author, settles]
        earlier[:] = [other for other in earlier if other[2][-1] > edges[0]]
        for other in earlier:
            is_renamed = other[0] in codebook.excluded_by(name) if codebook else other[2] == edges
            if other[0] == name or is_renamed:
                pairs.append((other, key))
        earlier.append(key)
    return pairs


def _details(span: Span) -> dict[str, Any]:
    metadata = {key: value for key, value in span.metadata.items() if key != OTHER_VERSIONS}
    return {"tags": span.tags, "metadata": metadata, **span.__pydantic_extra__}


def _spelled(value: Any) -> str:
    return json.dumps(plain(value), sort_keys=True)


def _rank(span: Span) -> tuple[Any, ...]:
    """A decision beats a suggestion, then the later beats the earlier, and then the fuller the barer."""
    details = _details(span)
    time = str(span.metadata.get(AT) or "")
    return status_of(span) != "suggested", time, len(details["metadata"]), _spelled(details), span.positions


def _reconciled(versions: Versions) -> tuple[Span, bool]:
    """One new span that loses nothing, and whether the versions differ in a way that none had on record."""
    first = versions[0]
    is_agreed = all(it.positions == first.positions and _is_same(it, first) for it in versions[1:])
    best = first if is_agreed else max(versions, key=_rank)
    span = new_span(best.name, list(best.positions), list(best.tags), plain(best.metadata))
    if best.__pydantic_extra__:
        span.__pydantic_extra__.update(plain(best.__pydantic_extra__))
    if is_agreed:
        return span, False
    recorded = {_spelled(it): it for version in versions for it in _on_record(version)}
    others = {_spelled(it): it for it in map(_details, versions) if not _is_part(it, _details(best))}
    if kept := recorded | others:
        span.metadata[OTHER_VERSIONS] = plain([kept[spelling] for spelling in sorted(kept)])
    return span, len(kept) > len(recorded)


def _is_same(one: Span, other: Span) -> bool:
    return (
        one.tags == other.tags
        and same(one.metadata, other.metadata)
        and same(one.__pydantic_extra__, other.__pydantic_extra__)
    )


def _on_record(span: Span) -> list[Any]:
    found = span.metadata.get(OTHER_VERSIONS, [])
    return found if isinstance(found, list) else [found]


def _is_part(details: dict[str, Any], whole: dict[str, Any]) -> bool:
    """Whether a version says nothing that another does not. Two imports of one row differ only in time."""
    metadata = whole["metadata"]
    return same(details | {"metadata": None}, whole | {"metadata": None}) and all(
        key == AT or (key in metadata and same(value, metadata[key]))
        for key, value in details["metadata"].items()
    )
