"""Samples laid end to end, so that one pass over arrays searches them all."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from inif.base.ranges import Ints, Mask, Range, offsets_of, to_arrays, to_mask
from inif.base.records import SampleScore, Span, TokenAnnotation
from inif.search.spans import Label, arrays_of
from inif.tokens.batches import batched
from inif.tokens.columns import Columns
from inif.tokens.list import TokenList
from inif.tokens.table import TABLE, Codes


class Searchable(Protocol):
    """What a search reads of one sample. All positions are expanded."""

    @property
    def tokens(self) -> TokenList: ...

    @property
    def annotations(self) -> list[TokenAnnotation]: ...

    @property
    def spans(self) -> list[Span]: ...

    @property
    def scores(self) -> list[SampleScore]: ...

    def expanded_columns(self, sequences: Any = None, *, extras: bool = True) -> Columns: ...

    def annotation_ranges(self, name: str, *, expanded: bool = False) -> list[Range]: ...


class Corpus:
    def __init__(self, sources: Sequence[Searchable], codes: Sequence[Codes], first: int) -> None:
        self.sources = sources
        self.first = first
        """The number of its first sample among all that are searched."""
        self.codes = np.concatenate(codes) if codes else np.zeros(0, np.int32)
        self.offsets = offsets_of(map(len, codes))

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def columns(self) -> Columns:
        parts = [source.expanded_columns() for source in self.sources]
        return parts[0] if len(parts) == 1 else Columns.join(parts)

    @cached_property
    def owners(self) -> Ints:
        """For each token, the number of its sample."""
        return np.arange(len(self.sources)).repeat(np.diff(self.offsets))

    @property
    def positions(self) -> Ints:
        """For each token, its position in its sample."""
        return np.arange(len(self)) - self.offsets[self.owners]

    @cached_property
    def is_ref(self) -> Mask:
        """Refs that could not be expanded. Nothing may match them."""
        return TABLE.is_ref(self.codes)

    @cached_property
    def is_padding(self) -> Mask:
        names = (next((tag.name for tag in it.annotations if tag.is_padding), None) for it in self.sources)
        return to_mask(*_tag_ranges(self.sources, self.offsets, names), len(self))

    def tag_ranges(self, name: str) -> tuple[Ints, Ints]:
        """The starts and ends of a tag's ranges."""
        return _tag_ranges(self.sources, self.offsets, [name] * len(self.sources))

    def tagged(self, name: str) -> Mask:
        return to_mask(*self.tag_ranges(name), len(self))

    def labelled(self, label: Label) -> Mask:
        """The tokens of a name's tag and spans."""
        return to_mask(*self.records(label)[1:], len(self))

    def records(self, label: Label) -> tuple[Ints, Ints, Ints]:
        return label_records(self.sources, self.offsets, label)

    def split(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints, Ints]:
        """Turn ranges of the corpus into sample numbers with ranges in those samples."""
        owners = self.offsets.searchsorted(starts, "right") - 1
        shifts = self.offsets[owners]
        return owners + self.first, starts - shifts, ends - shifts


def label_records(sources: Sequence[Searchable], offsets: Ints, label: Label) -> tuple[Ints, Ints, Ints]:
    """The ranges of a name in samples that start at `offsets`, after the number of the record of each.

    Each span is a record. So is each range of the tag, unless spans were made from it.
    """
    starts, ends = _tag_ranges(
        sources, offsets, [label.name if label.which.admits_tags else None] * len(sources)
    )
    if not any(source.spans for source in sources):
        return np.arange(len(starts)), starts, ends
    found = arrays_of(sources, [label.spans_in(source) for source in sources])
    shifts = offsets[found.numbers[found.owners]]
    firsts, lasts = found.starts + shifts, found.ends + shifts
    if len(starts) and len(firsts):
        uncovered = np.append(0, np.cumsum(~to_mask(firsts, lasts, int(offsets[-1]))))
        kept = uncovered[starts] < uncovered[ends]
        starts, ends = starts[kept], ends[kept]
    owners = np.append(found.owners, len(found.spans) + np.arange(len(starts)))
    return owners, np.append(firsts, starts), np.append(lasts, ends)


def _tag_ranges(
    sources: Sequence[Searchable], offsets: Ints, names: Iterable[str | None]
) -> tuple[Ints, Ints]:
    by_source = [
        [] if name is None else source.annotation_ranges(name, expanded=True)
        for source, name in zip(sources, names, strict=True)
    ]
    starts, ends = to_arrays([pair for ranges in by_source for pair in ranges])
    shifts = offsets[:-1].repeat(list(map(len, by_source)))
    return starts + shifts, ends + shifts


def batches(sources: Sequence[Searchable], sequences: Any = None) -> Iterator[Corpus]:
    """At least one corpus, so that a faulty query is noticed even where there is nothing to search."""
    if not sources:
        yield Corpus(sources, [], 0)
    first = 0
    for codes in batched(source.expanded_columns(sequences, extras=False).codes for source in sources):
        yield Corpus(sources[first : first + len(codes)], codes, first)
        first += len(codes)
