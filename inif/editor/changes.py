"""Changes to one sample. Applying one returns the change that takes back exactly what it did.

All positions are expanded, so a change stays valid while refs fold and expand.
"""

import zlib
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from inif import InifDocument, Sample, Span, TokenAnnotation
from inif.base.ranges import Ints, Range, intersect, subtract
from inif.base.values import plain, same
from inif.tokens.extra_column import NO_VALUES, Column
from inif.view.annotations import expanded_span


class Change(Protocol):
    @property
    def sample(self) -> Sample: ...

    @property
    def extent(self) -> Range:
        """From the first token that it touches to the last."""

    def apply(self) -> "Change | None":
        """Returns None if there was nothing to do."""


def fingerprint(change: Change) -> int:
    """Of the tokens that a change touches, to tell whether they are still the same ones."""
    start, end = change.extent
    return zlib.crc32(change.sample.expanded_columns(extras=False).codes[start:end].tobytes())


@dataclass(frozen=True)
class Retag:
    sample: Sample
    name: str
    add: list[Range] = field(default_factory=list)
    remove: list[Range] = field(default_factory=list)
    like: TokenAnnotation | None = None
    """If the annotation has to be created, it gets the other fields of this one, and goes at `index`."""
    index: int | None = None
    keep_empty: bool = False

    @property
    def extent(self) -> Range:
        ranges = self.add + self.remove
        return (min(ranges)[0], max(ranges)[1]) if ranges else (0, 0)

    def apply(self) -> "Retag | None":
        sample, name = self.sample, self.name
        old = sample.get_annotation(name)
        index = annotation_index(sample, name)
        before = sample.annotation_ranges(name, expanded=True)
        added, removed = subtract(self.add, before), intersect(self.remove, before)
        remains = bool(added) or removed != before or self.keep_empty
        if not added and not removed and remains == (old is not None):
            return None
        inverse = Retag(
            sample, name, removed, added, old and _emptied(old, name), index, bool(old) and not before
        )
        if removed and remains:
            sample.unannotate(name, removed, expanded=True)
        if not remains:
            sample.remove_annotation(name)
        elif sample.get_annotation(name) is None:
            like, place = (old, index) if old else (self.like, self.index)
            created = _emptied(like, name) if like else TokenAnnotation(name=name)
            sample.annotations.insert(len(sample.annotations) if place is None else place, created)
        if added:
            sample.annotate(name, added, expanded=True)
        return inverse


def annotation_index(sample: Sample, name: str) -> int | None:
    return next((index for index, tag in enumerate(sample.annotations) if tag.name == name), None)


def _emptied(annotation: TokenAnnotation, name: str) -> TokenAnnotation:
    return annotation.replaced(name=name, ranges=[]).model_copy(deep=True)


@dataclass(frozen=True)
class Describe:
    """Sets a tag's metadata, unless that is no longer what was `expected`."""

    sample: Sample
    name: str
    metadata: dict[str, Any]
    expected: dict[str, Any] | None = None
    extent: Range = (0, 0)

    def apply(self) -> "Describe | None":
        annotation = self.sample.get_annotation(self.name)
        if annotation is None:
            return None
        before = plain(annotation.metadata)
        if same(before, self.metadata) or not (self.expected is None or same(before, self.expected)):
            return None
        annotation.metadata = self.metadata
        return Describe(self.sample, self.name, before, self.metadata)


@dataclass(frozen=True)
class WriteExtra:
    """Makes `values` all that an extra holds at `positions`, except where it is not as `expected`."""

    sample: Sample
    key: str
    positions: Ints
    values: Column
    expected: Column | None = None

    @property
    def extent(self) -> Range:
        return int(self.positions[0]), int(self.positions[-1]) + 1

    def apply(self) -> "WriteExtra | None":
        current = only(self.sample.expanded_columns().extras.get(self.key, NO_VALUES), self.positions)
        changing = np.sort(current.differences(self.values))
        if self.expected is not None:
            changing = np.setdiff1d(changing, current.differences(self.expected))
        if not len(changing):
            return None
        values = only(self.values, changing)
        self.sample.write_extra(self.key, changing, values)
        return WriteExtra(self.sample, self.key, changing, only(current, changing), values)


def only(column: Column, positions: Ints) -> Column:
    found, where = column.locate(positions)
    return Column(positions[found], column.values[where])


@dataclass(frozen=True)
class _SpanChange:
    sample: Sample
    span: Span
    index: int

    @property
    def extent(self) -> Range:
        positions = self.span.positions
        return (min(positions), max(positions) + 1) if positions else (0, 0)


class InsertSpan(_SpanChange):
    def apply(self) -> "RemoveSpan":
        stored = self.sample.add_span(self.span.name, self.span.positions, expanded=True).positions
        self.sample.spans.pop()
        self.sample.spans.insert(self.index, self.span.model_copy(deep=True).replaced(positions=stored))
        return RemoveSpan(self.sample, self.span, self.index)


class RemoveSpan(_SpanChange):
    """Removes the span with this name and these positions that is nearest to `index`."""

    def apply(self) -> InsertSpan | None:
        spans, positions = self.sample.spans, self.sample.position_map()
        namesakes = [index for index, span in enumerate(spans) if span.name == self.span.name]
        for index in sorted(namesakes, key=lambda index: abs(index - self.index)):
            found = expanded_span(spans[index], positions)
            if found.positions == self.span.positions:
                del spans[index]
                return InsertSpan(self.sample, found, index)
        return None


@dataclass(frozen=True)
class _SampleChange:
    sample: Sample
    document: InifDocument
    index: int

    @property
    def extent(self) -> Range:
        return 0, self.sample.position_map().expanded_length

    def _found_at(self) -> int | None:
        return next((index for index, it in enumerate(self.document.samples) if it is self.sample), None)


class InsertSample(_SampleChange):
    def apply(self) -> "RemoveSample | None":
        if self._found_at() is not None:
            return None
        self.document.samples.insert(self.index, self.sample)
        return RemoveSample(self.sample, self.document, self.index)


class RemoveSample(_SampleChange):
    def apply(self) -> InsertSample | None:
        if (index := self._found_at()) is None:
            return None
        del self.document.samples[index]
        return InsertSample(self.sample, self.document, index)
