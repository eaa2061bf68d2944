"""Joining the copies of one sample."""

import copy
from typing import Any

import numpy as np

from inif.base import ranges as algebra
from inif.base.codebook import Codebook
from inif.base.records import SampleScore, Span, Text, TokenAnnotation
from inif.base.span_details import FINISHED_BY
from inif.base.values import plain
from inif.io.handed_in import Placed
from inif.merging.differences import CopyDifferences, Given, by_key, numbered
from inif.merging.spans import joined_spans
from inif.samples import provenance
from inif.samples.sample import Sample
from inif.samples.span_records import append_expanded
from inif.tokens.extra_column import NO_VALUES, Column
from inif.tokens.table import TABLE

_JOINED_APART = {"id", "tokens", "texts", "annotations", "spans", "scores"}


def token_misfit(copies: Given[Sample]) -> str | None:
    """Where the copies' tokens first differ, if they do."""
    (name, sample), *others = copies
    codes = sample.expanded_columns(extras=False).codes
    for other_name, other in others:
        if not np.array_equal(codes, theirs := other.expanded_columns(extras=False).codes):
            shared = min(len(codes), len(theirs))
            at = int(np.append(codes[:shared] != theirs[:shared], True).argmax())
            ours, other_token = (
                f"{TABLE.string(it[at])!r} (id {TABLE.ids(it[at])})" if at < len(it) else "missing"
                for it in (codes, theirs)
            )
            return f"token {at} of sample {sample.id!r} is {ours} in {name} and {other_token} in {other_name}"
    return None


def outline(copies: Given[Sample]) -> Sample:
    """A shallow copy, without spans, of the one that has expanded most. The others are joined onto it."""
    twin = copy.copy(_least_folded(copies))
    twin.spans.clear()
    return twin


def _least_folded(copies: Given[Sample]) -> Sample:
    return max((sample for _, sample in copies), key=_folding)


def _folding(sample: Sample) -> tuple[Any, ...]:
    stored = sample.tokens.columns(extras=False)
    return len(stored), list(stored.ref_slots), stored.ref_names()


class SampleJoin:
    """Fills in `merged`, which is a deep copy of the `outline` of `copies`. The copies stay as they are."""

    def __init__(self, merged: Sample, copies: Given[Sample], differences: CopyDifferences) -> None:
        self._merged, self._copies, self._differences = merged, copies, differences
        self._place = f"in sample {merged.id!r},"

    def join(self, handed: Given[Placed], finishers: list[str], codebook: Codebook | None) -> None:
        self._spans(handed, codebook)
        if len(self._copies) > 1:
            self._fields()
            self._scores()
            self._texts()
            self._tags()
            self._extras()
        for author in {*finishers, *(name for _, sample in self._copies for name in sample.finished_by)}:
            self._merged.finish(author)

    def _spans(self, handed: Given[Placed], codebook: Codebook | None) -> None:
        given = [(name, _expanded_spans(sample)) for name, sample in self._copies]
        given += [(name, placed.spans) for name, placed in handed if placed.spans]
        if any(spans != given[0][1] for _, spans in given[1:]):
            joined = joined_spans(self._merged, given, codebook, self._differences.remarks)
            append_expanded(self._merged, joined)
        elif _folding(self._merged) == _folding(base := _least_folded(self._copies)):
            self._merged.spans.extend(map(copy.deepcopy, base.spans))
        else:
            append_expanded(self._merged, list(map(copy.deepcopy, given[0][1])))

    def _fields(self) -> None:
        given = [(name, sample.model_dump(exclude=_JOINED_APART)) for name, sample in self._copies]
        for _, fields in given:
            fields["metadata"].pop(FINISHED_BY, None)
        # The parts of two models' records must not be mixed into one.
        makers = [(name, it["metadata"].pop(provenance.RECORD, None)) for name, it in given]
        for field, values in by_key(given).items():
            value = self._differences.joined(f"{self._place} {field}", values)
            if field == "metadata" and (kept := [(name, it) for name, it in makers if it is not None]):
                value[provenance.RECORD] = self._makers(kept)
            if field in Sample.model_fields:
                setattr(self._merged, field, value)
            else:
                self._merged.__pydantic_extra__[field] = plain(value)

    def _makers(self, given: Given[Any]) -> Any:
        if not all(isinstance(records, dict) for _, records in given):
            return self._differences.one_of(f"{self._place} metadata.{provenance.RECORD}", given)
        return {
            key: self._differences.one_of(f"{self._place} the model behind {key!r}", records)
            for key, records in by_key(given).items()
        }

    def _scores(self) -> None:
        given = [
            (name, numbered([it.scorer for it in sample.scores], [it.model_dump() for it in sample.scores]))
            for name, sample in self._copies
        ]
        self._merged.scores[:] = [
            SampleScore(**self._differences.one_of(f"{self._place} the score {scorer!r}", scores))
            for (scorer, _), scores in by_key(given).items()
        ]

    def _texts(self) -> None:
        given = [(name, _expanded_texts(sample)) for name, sample in self._copies]
        texts = self._differences.joined(f"{self._place} the list of texts", given)
        if texts != _expanded_texts(merged := self._merged):
            # Their edges may lie inside refs.
            merged.expand_touched([(0, merged.position_map().expanded_length)])
            merged.texts[:] = [Text(**text) for text in texts]

    def _tags(self) -> None:
        merged, joined = self._merged, self._differences.joined
        tags = by_key([(name, {tag.name: (it, tag) for tag in it.annotations}) for name, it in self._copies])
        for name, given in tags.items():
            place = f"{self._place} the tag {name!r}"
            ranges = [(source, it.annotation_ranges(name, expanded=True)) for source, (it, _) in given]
            if any(tag.is_role or tag.is_padding for _, (_, tag) in given):
                # A token has one role, so these cannot simply add up.
                wanted = joined(place, ranges)
                own = merged.annotation_ranges(name, expanded=True)
                merged.unannotate(name, algebra.subtract(own, wanted), expanded=True)
            else:
                wanted = algebra.fuse(pair for _, pairs in ranges for pair in pairs)
            if missing := algebra.subtract(wanted, merged.annotation_ranges(name, expanded=True)):
                merged.add_expanded_ranges(name, missing, {})
        fields = {
            name: joined(
                f"{self._place} {name!r}",
                [(it, tag.model_dump(exclude={"ranges"})) for it, (_, tag) in given],
            )
            for name, given in tags.items()
        }
        merged.annotations[:] = [
            TokenAnnotation(**own, ranges=merged.annotation_ranges(name)) for name, own in fields.items()
        ]

    def _extras(self) -> None:
        given = [(name, dict(sample.expanded_columns().extras)) for name, sample in self._copies]
        own = self._merged.expanded_columns().extras
        for key, columns in by_key(given).items():
            if (column := self._column(key, columns)) != (old := own.get(key, NO_VALUES)):
                self._merged.write_extra(key, np.union1d(old.positions, column.positions), column)

    def _column(self, key: str, given: Given[Column]) -> Column:
        """All copies' values, or the first's alone if they differ, so that two models' are never mixed."""
        (_, first), joined = given[0], NO_VALUES
        for number, (name, column) in enumerate(given):
            for earlier_name, earlier in given[:number]:
                both = np.intersect1d(earlier.positions, column.positions)
                if len(places := np.intersect1d(earlier.differences(column), both)):
                    self._differences.conflicts.append(
                        f"{self._place} the extra {key!r} of token {places[0]} differs between "
                        f"{earlier_name} and {name}"
                    )
                    return first
            joined = joined.updated(column)
        makers = {provenance.recorded(sample, key) for _, sample in self._copies} - {None}
        return joined if len(makers) <= 1 else first


def _expanded_spans(sample: Sample) -> list[Span]:
    positions = sample.position_map()
    return positions.moved([], [], sample.spans)["spans"] if positions.slots else sample.spans


def _expanded_texts(sample: Sample) -> list[dict[str, Any]]:
    return [text.model_dump() for text in sample.position_map().moved(sample.texts, [], [])["texts"]]
