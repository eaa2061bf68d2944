"""The changes that edits are made of. Each is plain data about one sample, in expanded positions."""

from typing import Self

import numpy as np
from msgspec import field

from inif import Sample, TokenAnnotation
from inif.base.ranges import Range, from_positions, intersect, subtract
from inif.base.values import same
from inif.editor.edits.base_change import BaseChange
from inif.editor.edits.literals import literal, positions_code
from inif.editor.edits.sample_changes import InsertSample, RemoveSample, SetId, SetPlace, SetSampleMetadata
from inif.editor.edits.span_changes import InsertSpan, RemoveSpan, SetFinished
from inif.editor.edits.values import ExtraValues, from_text, only, positions_in, to_text
from inif.samples import provenance
from inif.tokens.columns import check_key
from inif.tokens.extra_column import NO_VALUES, Column


class Retag(BaseChange, frozen=True):
    name: str
    add: list[Range] = field(default_factory=list)
    remove: list[Range] = field(default_factory=list)
    fields: str = "{}"
    """If the tag has to be created, it gets these other fields and goes at `index`."""
    index: int | None = None
    keep_empty: bool = False
    was_empty: bool = False

    def covered(self) -> list[Range]:
        return self.add + self.remove

    def apply(self, sample: Sample, samples: list[Sample]) -> "Retag | None":
        name, old = self.name, sample.get_annotation(self.name)
        before = sample.annotation_ranges(name, expanded=True)
        added, removed = subtract(self.add, before), intersect(self.remove, before)
        has_ranges = bool(added) or removed != before
        remains = has_ranges or self.keep_empty
        if not added and not removed and remains == (old is not None):
            return None
        fields, index = self.fields, self.index
        if old and removed == before:
            fields, index = tag_fields(old), tag_index(sample, name)
        if not remains:
            sample.remove_annotation(name)
        elif removed:
            sample.unannotate(name, removed, expanded=True)
        if (
            remains
            and sample.get_annotation(name) is None
            and (fields != "{}" or index is not None or not added)
        ):
            created = TokenAnnotation.model_validate(from_text(fields) | {"name": name, "ranges": []})
            sample.annotations.insert(len(sample.annotations) if index is None else index, created)
        if added:
            sample.annotate(name, added, expanded=True)
        return Retag(
            name, added, removed, fields, index, remains and not has_ranges, bool(old) and not before
        )

    def inverted(self) -> "Retag":
        return Retag(
            self.name, self.remove, self.add, self.fields, self.index, self.was_empty, self.keep_empty
        )

    def finds_its_object(self, sample: Sample) -> bool:
        return not subtract(self.remove, sample.annotation_ranges(self.name, expanded=True))

    def code(self, sample: str) -> list[str]:
        name, metadata = literal(self.name), from_text(self.fields).get("metadata")
        given = f", {literal(metadata)}" if metadata else ""
        removing = [f"{sample}.unannotate({name}, {self.remove}, expanded=True)"] * bool(self.remove)
        return removing + [f"{sample}.annotate({name}, {self.add}{given}, expanded=True)"] * bool(self.add)


def tag_fields(tag: TokenAnnotation) -> str:
    return to_text(({"metadata": tag.metadata} if tag.metadata else {}) | (tag.model_extra or {}))


def tag_index(sample: Sample, name: str) -> int | None:
    return next((index for index, tag in enumerate(sample.annotations) if tag.name == name), None)


class SetTagMetadata(BaseChange, frozen=True):
    name: str
    before: str
    after: str

    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        tag = sample.get_annotation(self.name)
        if tag is None or not self._is(tag, self.before) or self._is(tag, self.after):
            return None
        tag.metadata = from_text(self.after)
        return self

    def inverted(self) -> "SetTagMetadata":
        return SetTagMetadata(self.name, self.after, self.before)

    def finds_its_object(self, sample: Sample) -> bool:
        tag = sample.get_annotation(self.name)
        return tag is not None and (self._is(tag, self.before) or self._is(tag, self.after))

    def code(self, sample: str) -> list[str]:
        return [f"{sample}.get_annotation({literal(self.name)}).metadata = {literal(from_text(self.after))}"]

    @staticmethod
    def _is(tag: TokenAnnotation, metadata: str) -> bool:
        return same(from_text(to_text(tag.metadata)), from_text(metadata))


class WriteExtra(BaseChange, frozen=True):
    """Makes `after` all that an extra holds in `ranges`, except where it does not hold `before`."""

    key: str
    ranges: list[Range]
    after: ExtraValues = ExtraValues()
    before: ExtraValues | None = None

    def covered(self) -> list[Range]:
        return self.ranges + self.after.ranges + (self.before.ranges if self.before else [])

    def apply(self, sample: Sample, samples: list[Sample]) -> "WriteExtra | None":
        current, values = self._current(sample), self.after.column()
        changing = np.sort(current.differences(values))
        if self.before is not None:
            changing = np.setdiff1d(changing, current.differences(self.before.column()))
        if not len(changing):
            return None
        written = only(values, changing)
        sample.write_extra(check_key(self.key), changing, written)
        after = self.after if len(written) == len(values) else ExtraValues.of(written)
        return WriteExtra(self.key, from_positions(changing), after, ExtraValues.of(only(current, changing)))

    def inverted(self) -> "WriteExtra":
        return WriteExtra(self.key, self.ranges, self.before or ExtraValues(), self.after)

    def finds_its_object(self, sample: Sample) -> bool:
        current = self._current(sample)
        before, after = (self.before or ExtraValues()).column(), self.after.column()
        return not len(np.intersect1d(current.differences(before), current.differences(after)))

    def code(self, sample: str) -> list[str]:
        key, lines = literal(self.key), []
        if removed := subtract(self.ranges, self.after.ranges):
            lines.append(f"{sample}.remove_extras({key}, {positions_code(removed)})")
        if ranges := self.after.ranges:
            values, size = from_text(self.after.values), sum(end - start for start, end in ranges)
            repeated = f" * {size}" * (len(values) < size)
            lines.append(f"{sample}.set_extras({key}, {literal(values)}{repeated}, {positions_code(ranges)})")
        return lines

    def _current(self, sample: Sample) -> Column:
        return only(sample.expanded_columns().extras.get(self.key, NO_VALUES), positions_in(self.ranges))


class SetMaker(BaseChange, frozen=True):
    """Records which model made an extra."""

    key: str
    before: provenance.Maker | None
    after: provenance.Maker | None

    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        if self.before == self.after or provenance.recorded(sample, self.key) != self.before:
            return None
        provenance.record(sample, self.key, self.after)
        return self

    def inverted(self) -> "SetMaker":
        return SetMaker(self.key, self.after, self.before)

    def finds_its_object(self, sample: Sample) -> bool:
        return provenance.recorded(sample, self.key) in (self.before, self.after)

    def code(self, sample: str) -> list[str]:
        return []


Change = (
    Retag
    | SetTagMetadata
    | WriteExtra
    | SetMaker
    | InsertSpan
    | RemoveSpan
    | SetFinished
    | InsertSample
    | RemoveSample
    | SetPlace
    | SetId
    | SetSampleMetadata
)
