"""Chosen tokens as plain data, which outlives the hits that chose them."""

import hashlib
from collections.abc import Iterator
from typing import Any, cast

import msgspec
import numpy as np

from inif.analysis.chosen_tokens import Source, chosen_tokens
from inif.analysis.model.padding import padding_mask, without_padding
from inif.base.ranges import Mask, Range, checked, from_positions, spread, to_arrays, to_mask
from inif.samples.hits import Hits, TokenSelection
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.tokens.list import TokenList
from inif.tokens.table import TABLE


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class ChosenPlace(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Positions of one sample."""

    sample_id: str
    ranges: tuple[Range, ...]
    ids: tuple[int, ...]
    """The tokens there, by which it is noticed that they have moved."""
    may_be_stored: bool = False
    """A `TokenSelection` does not say whether its positions are stored or expanded ones."""

    def mask(self, sample: Sample, end: int | None = None) -> Mask:
        """The expanded positions. A branch shares only those before `end`."""
        ids = TABLE.ids(sample.expanded_columns(extras=False).codes)
        readings = {self.ranges}
        if self.may_be_stored and end is None and self.ranges[-1][1] <= len(sample.tokens):
            readings.add(tuple(sample.position_map().expand_ranges(list(self.ranges))))
        fitting = []
        for ranges in readings:
            positions = spread(*to_arrays(list(ranges)))
            positions = positions if end is None else positions[positions < end]
            if (positions < len(ids)).all() and tuple(ids[positions].tolist()) == self.ids[: len(positions)]:
                fitting.append(to_mask(positions, positions + 1, len(ids)))
        if not fitting:
            raise ValueError(
                f"sample {sample.id!r} has other tokens there than were chosen; choose them again"
            )
        if len(fitting) > 1:
            raise ValueError(
                f"sample {sample.id!r} has refs, so the selection could mean two places; pass hits from find"
            )
        return fitting[0]


def places_of(chosen: Any) -> tuple[ChosenPlace, ...]:
    """From hits, a selection, or places in their form for JSON."""
    if isinstance(chosen, Hits):
        places = tuple(_hit_places(chosen))
    elif isinstance(chosen, TokenSelection):
        places = tuple(_selected_places(chosen))
    else:
        places = _converted(chosen, ChosenPlace, "a tag, a span name, a where, hits or a selection")
    if not places or not all(place.ranges for place in places):
        raise ValueError(" ".join(["it matches no token.", *getattr(chosen, "notes", ())]))
    if len({place.sample_id for place in places}) < len(places):
        raise ValueError("it is in two samples that have the same id")
    if any(list(place.ranges) != checked(place.ranges, place.ranges[-1][1]) for place in places):
        raise ValueError("its ranges must be in order and apart")
    return places


def _hit_places(hits: Hits[Sample]) -> Iterator[ChosenPlace]:
    for sample, ranges in hits.checked_by_sample():
        codes = sample.expanded_columns(extras=False).codes[spread(*to_arrays(ranges))]
        yield ChosenPlace(sample.id, tuple(ranges), tuple(TABLE.ids(codes).tolist()))


def _selected_places(selection: TokenSelection) -> Iterator[ChosenPlace]:
    by_position = sorted(dict(zip(selection.positions, selection.tokens, strict=True)).items())
    ids = tuple(token.id for _, token in by_position)
    if None in ids:
        raise ValueError("the selection has a ref or a token without an id; select with expanded=True")
    ranges = from_positions(position for position, _ in by_position)
    yield ChosenPlace(selection.sample_id, tuple(ranges), cast("tuple[int, ...]", ids), may_be_stored=True)


class Excerpt(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """All that a model needs to compute the states of some tokens of a sample. It has no padding."""

    sample_id: str
    tokens: tuple[str, ...]
    ids: tuple[int, ...]
    ranges: tuple[Range, ...]
    keeps_positions: bool = False
    """Whether it is a whole sample, whose states belong at the same positions of another."""

    @property
    def count(self) -> int:
        return sum(end - start for start, end in self.ranges)

    def chosen(self) -> tuple[Sample, Mask]:
        sample = Sample(id=self.sample_id, tokens=TokenList(Columns.from_pairs(list(self.tokens), self.ids)))
        return sample, to_mask(*to_arrays(checked(self.ranges, len(self.ids))), len(self.ids))


def excerpts_of(source: Source | Any, *, keeps_positions: bool = False) -> tuple[Excerpt, ...]:
    """From a document, samples or hits, or from excerpts in their form for JSON."""
    if isinstance(source, list | tuple) and not any(isinstance(item, Sample) for item in source):
        excerpts = _converted(source, Excerpt, "a document, samples or hits")
    else:
        chosen = without_padding(chosen_tokens(source, None))
        excerpts = tuple(_excerpt(sample, mask, keeps_positions) for sample, mask in chosen)
    if not excerpts or not all(excerpt.ranges for excerpt in excerpts):
        raise ValueError(" ".join(["it has no token.", *getattr(source, "notes", ())]))
    return excerpts


def _excerpt(sample: Sample, mask: Mask, keeps_positions: bool) -> Excerpt:
    real = ~padding_mask(sample)
    positions = np.flatnonzero(mask[real])
    codes = sample.expanded_columns(extras=False).codes[real][: positions[-1] + 1]
    ids, ranges = TABLE.ids(codes).tolist(), from_positions(positions)
    return Excerpt(sample.id, tuple(TABLE.strings(codes)), tuple(ids), tuple(ranges), keeps_positions)


def _converted(given: Any, kind: Any, expected: str) -> tuple[Any, ...]:
    try:
        converted: tuple[Any, ...] = msgspec.convert(given, tuple[kind, ...])
    except msgspec.ValidationError:
        raise ValueError(f"expected {expected}, not this {type(given).__name__}") from None
    return converted
