"""The spans of any number of samples as arrays, chosen by name, author and status."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple, Protocol

import numpy as np

from inif.base.ranges import Ints, offsets_of
from inif.base.records import Span
from inif.base.span_details import (
    OVERRULES,
    SETTLES,
    STATUSES,
    Authors,
    SpanKey,
    author_of,
    checked_author,
    status_of,
)
from inif.tokens.expansion import expansion_of
from inif.tokens.list import TokenList


class HasSpans(Protocol):
    @property
    def tokens(self) -> TokenList: ...

    @property
    def spans(self) -> list[Span]: ...


@dataclass(frozen=True)
class SpanFilter:
    """Which spans count. By default, those of any author that are neither suggested nor rejected."""

    authors: tuple[str, ...] | None = None
    status: str = "labelled"

    @classmethod
    def of(cls, by: Authors = None, status: str = "labelled") -> "SpanFilter":
        """From a verb's `by` and `status`."""
        if status not in (*STATUSES, "any"):
            raise ValueError(f"status must be 'labelled', 'suggested', 'rejected' or 'any', not {status!r}")
        listed = by if isinstance(by, Iterable) and not isinstance(by, str) else [by]
        return cls(None if by is None else tuple(map(checked_author, listed)), status)

    @property
    def admits_tags(self) -> bool:
        """A tag has no author, and is never suggested or rejected."""
        return self.authors is None and self.status in ("labelled", "any")

    def among(self, spans: list[Span], name: str | None = None) -> list[Span]:
        if name is not None:
            spans = [span for span in spans if span.name == name]
        if self.authors is not None:
            spans = [span for span in spans if author_of(span) in self.authors]
        return spans if self.status == "any" else [span for span in spans if status_of(span) == self.status]

    def standing(self, spans: list[Span], name: str | None = None) -> list[Span]:
        """`among` one sample's spans. Where everybody's labels count together, overruled ones do not.

        A span that a settlement overrules in part is given as a copy with its other tokens.
        """
        chosen = self.among(spans, name)
        if not chosen or self.authors is not None or self.status != "labelled":
            return chosen
        if not (overruled := _overruled(spans)):
            return chosen
        remaining = (_without(span, overruled.get(span.name)) for span in chosen)
        return [span for span in remaining if span is not None]

    def own(self, spans: list[Span]) -> list[Span]:
        """What an author has settled for everyone is not that author's own label."""
        return spans if self.authors is None else [it for it in spans if not it.metadata.get(SETTLES)]


def _overruled(spans: list[Span]) -> dict[str, set[int]]:
    """By name, the positions at which a settlement decides against it."""
    positions: dict[str, set[int]] = {}
    for span in (it for it in spans if OVERRULES in it.metadata):
        names = span.metadata[OVERRULES]
        if span.metadata.get(SETTLES) and isinstance(names, list) and status_of(span) != "suggested":
            for name in names:
                positions.setdefault(str(name), set()).update(span.positions)
    return positions


def _without(span: Span, overruled: set[int] | None) -> Span | None:
    if not overruled or span.metadata.get(SETTLES) or overruled.isdisjoint(span.positions):
        return span
    left = [position for position in span.positions if position not in overruled]
    return span.replaced(positions=left) if left else None


LABELLED = SpanFilter()
EVERY_SPAN = SpanFilter(status="any")


class Label(NamedTuple):
    """What a name in a query stands for: the tag and the spans that are called so."""

    name: str
    which: SpanFilter = LABELLED

    def spans_in(self, sample: HasSpans) -> list[Span]:
        return self.which.own(self.which.standing(sample.spans, self.name))


@dataclass(frozen=True, eq=False)
class SpanArrays:
    """Spans in the order of their samples and lists, as ascending ranges of expanded positions.

    A span is one range, or several if it has gaps, or none if it has no tokens.
    """

    spans: list[Span]
    numbers: Ints
    """For each span, the number of its sample."""
    owners: Ints
    """For each range, the index of its span."""
    starts: Ints
    ends: Ints

    @cached_property
    def keys(self) -> list[SpanKey]:
        """For each span, what makes it the record that it is."""
        edges = np.column_stack([self.starts, self.ends]).ravel().tolist()
        bounds = (2 * self.owners.searchsorted(np.arange(len(self.spans) + 1))).tolist()
        return [
            (span.name, author_of(span), tuple(edges[first:last]), bool(span.metadata.get(SETTLES)))
            for span, (first, last) in zip(self.spans, pairwise(bounds), strict=True)
        ]


def span_arrays(
    samples: Sequence[HasSpans], name: str | None = None, which: SpanFilter = LABELLED
) -> SpanArrays:
    """The spans that count, of one name or of all names."""
    return arrays_of(samples, [which.standing(sample.spans, name) for sample in samples])


def arrays_of(
    samples: Sequence[HasSpans], chosen: Sequence[list[Span]], *, expand: bool = True
) -> SpanArrays:
    """`span_arrays` for a list of spans for each sample. Without `expand`, positions stay as they are."""
    spans = list(chain.from_iterable(chosen))
    numbers = np.arange(len(chosen)).repeat(list(map(len, chosen)))
    owners, starts, ends = _runs([span.positions for span in spans])
    if expand and len(owners):
        bounds = owners.searchsorted(offsets_of(map(len, chosen))).tolist()
        for sample, (first, last) in zip(samples, pairwise(bounds), strict=True):
            if first < last:
                _expand(sample.tokens, starts[first:last], ends[first:last])
        kept = starts < ends
        owners, starts, ends = owners[kept], starts[kept], ends[kept]
    return SpanArrays(spans, numbers, owners, starts, ends)


def _runs(lists: list[list[int]]) -> tuple[Ints, Ints, Ints]:
    """The fused ranges of each list of positions, after the number of the list that each is from."""
    offsets = offsets_of(map(len, lists))
    positions = np.fromiter(chain.from_iterable(lists), np.int64, int(offsets[-1]))
    is_first = np.zeros(len(positions) + 1, np.bool_)
    is_first[offsets] = True
    steps = np.diff(positions)
    if ((steps < 0) & ~is_first[1:-1]).any():
        return _runs(list(map(sorted, lists)))
    is_first[1:-1] |= steps > 1
    edges = is_first.nonzero()[0]
    return offsets.searchsorted(edges[:-1], "right") - 1, positions[edges[:-1]], positions[edges[1:] - 1] + 1


def _expand(tokens: TokenList, *stored: Ints) -> None:
    """Turn edges into expanded ones in place. A span that was appended unchecked may reach too far."""
    has_refs = tokens.columns(extras=False).ref_slots
    for edges in stored:
        np.minimum(np.maximum(edges, 0), len(tokens), out=edges)
        if has_refs:
            edges[:] = expansion_of(tokens, skip_missing=True).positions.expand_all(edges)
