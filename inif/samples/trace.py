"""The part of a sample that is tied to token positions, and the edits that keep it in step."""

import copy
from collections.abc import Iterable
from threading import RLock
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field

from inif.base import ranges as algebra
from inif.base.model import set_given
from inif.base.ranges import Ints, Range
from inif.base.records import SampleScore, Span, Text, TokenAnnotation, walk_texts
from inif.base.values import plain
from inif.samples.watched import Watched
from inif.tokens.arrays import MaskedArray, Positions, column_of, integers, masked_array, resolve_positions
from inif.tokens.columns import Columns, check_key
from inif.tokens.expansion import Expansion, expanded_columns, expansion_of
from inif.tokens.extra_column import NO_VALUES, Column
from inif.tokens.list import TokenList
from inif.tokens.packed import exclusive
from inif.tokens.positions import PositionMap
from inif.tokens.sequence import Sequence
from inif.tokens.splices import Splices
from inif.tokens.token import TokenOrSeqRef

Sequences = list[Sequence] | None

_MAX_SINGLE_EXPANSIONS = 64


def as_sample_id(value: Any) -> Any:
    """Sample ids are strings, and an integer stands for its digits."""
    value = plain(value)
    return str(value) if type(value) is int else value


class Trace(Watched):
    """Tokens with what points into them. Users meet it as `Sample`.

    A stored position indexes `tokens`, where a ref takes one slot; an expanded one counts real tokens.
    """

    id: Annotated[str, BeforeValidator(as_sample_id, json_schema_input_type=str | int)]
    tokens: TokenList = Field(default_factory=TokenList)
    texts: list[Text] = Field(default_factory=list)
    annotations: list[TokenAnnotation] = Field(default_factory=list)
    spans: list[Span] = Field(default_factory=list)
    scores: list[SampleScore] = Field(default_factory=list)

    def model_post_init(self, context: Any, /) -> None:
        if not isinstance(self.__dict__["tokens"], TokenList):  # From `model_construct`.
            self.__dict__["tokens"] = TokenList(self.tokens)
        self.check()
        self.tokens.belong_to(self)

    @classmethod
    def assemble(cls, fields: dict[str, Any], unknown: dict[str, Any] | None = None) -> Self:
        trace = super().assemble(fields, unknown)
        fields["tokens"].belong_to(trace)
        return trace

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        self.tokens.belong_to(self)

    @property
    def _lock(self) -> RLock:
        return self.tokens._lock

    def check(self) -> None:
        """Raise ValueError unless everything that points at tokens fits them."""
        fields = self.__dict__
        if fields["texts"] or fields["annotations"] or fields["spans"]:
            try:
                _check_fit(fields["texts"], fields["annotations"], fields["spans"], len(self.tokens))
            except ValueError as error:
                raise ValueError(f"sample {self.id!r}: {error}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "tokens":
            super().__setattr__(name, value)
        elif value is not self.tokens:
            old = self.tokens
            super().__setattr__(name, value)
            self.tokens.belong_to(self)
            self.tokens.succeed(old)
            if old.scope:
                self.tokens.enter(old.scope)

    def follow(self, splices: Splices) -> None:
        """Keep texts, tags and spans on their tokens, which have just been edited as a list."""
        if self.texts or self.annotations or self.spans:
            self._take(splices.moved(self.texts, self.annotations, self.spans))

    def _take(self, moved: dict[str, list[Any]]) -> None:
        for field, records in moved.items():
            getattr(self, field)[:] = records

    def __copy__(self) -> Self:
        # Tagging one copy may expand refs, so the two cannot share anything that holds positions.
        twin = self.replaced(
            tokens=copy.copy(self.tokens),
            texts=list(self.texts),
            annotations=[tag.replaced(ranges=list(tag.ranges)) for tag in self.annotations],
            spans=list(self.spans),
        )
        set_given(twin, set(self.model_fields_set))
        return twin

    def position_map(self, sequences: Sequences = None) -> PositionMap:
        """The map between this sample's stored and expanded positions."""
        return expansion_of(self.tokens, sequences, skip_missing=True).positions

    def expanded_columns(self, sequences: Sequences = None, *, extras: bool = True) -> Columns:
        """The real tokens in packed form."""
        return expanded_columns(self.tokens, sequences, extras=extras)

    def expanded(self, sequences: Sequences = None) -> Self:
        """A shallow copy with every ref expanded, so that its stored positions are expanded ones."""
        twin = copy.copy(self)
        if twin.tokens.columns(extras=False).ref_slots:
            expansion = expansion_of(twin.tokens, sequences, skip_missing=True)
            twin.expand_refs(expansion, range(len(expansion.names)))
        return twin

    def expand_refs(self, expansion: Expansion, numbers: Iterable[int]) -> None:
        """Replace the refs with these ascending numbers by their tokens."""
        numbers = list(numbers)
        if not numbers:
            return
        slots = [expansion.positions.slots[number] for number in numbers]
        runs = expansion.runs([expansion.names[number] for number in numbers])
        step = PositionMap(len(self.tokens), slots, list(map(len, runs)))
        moved = step.moved(self.texts, self.annotations, self.spans)
        self.tokens.expand_refs(slots, runs)
        self._take(moved)

    @exclusive
    def materialize_position(
        self, expanded_position: int, sequences: Sequences = None
    ) -> tuple[int, TokenOrSeqRef]:
        """Return the stored position and the live token at an expanded one, expanding its ref if need be."""
        expansion = expansion_of(self.tokens, sequences)
        positions = expansion.positions
        position = algebra.position_within(expanded_position, positions.expanded_length)
        stored = positions.fold(position)
        if (number := positions.ref_at(position)) is not None:
            self.expand_refs(expansion, self._refs_on_the_way(position, number, len(positions.slots)))
            stored = self.position_map(sequences).fold(position)
        return stored, self.tokens[stored]

    def _refs_on_the_way(self, position: int, number: int, total: int) -> range:
        """Just one, but for a long walk all that lie ahead, since each expanding moves the whole sample."""
        count, last = self.tokens.visits
        self.tokens.visits = count + 1, position
        if count < _MAX_SINGLE_EXPANSIONS:
            return range(number, number + 1)
        return range(number, total) if position > last else range(number + 1)

    def get_annotation(self, name: str) -> TokenAnnotation | None:
        for annotation in self.annotations:
            if annotation.name == name:
                return annotation
        return None

    def annotation_ranges(self, name: str, *, expanded: bool = False) -> list[Range]:
        """The fused ranges of a tag; none if the name is unknown."""
        annotation = self.get_annotation(name)
        stored = (
            algebra.intersect(algebra.fuse(annotation.ranges), [(0, len(self.tokens))]) if annotation else []
        )
        return self.position_map().expand_ranges(stored) if expanded and stored else stored

    def annotation_positions(self, name: str, *, expanded: bool = False) -> list[int]:
        """Every position that a tag covers, in order."""
        return algebra.to_positions(self.annotation_ranges(name, expanded=expanded))

    @exclusive
    def annotate(
        self,
        name: str,
        ranges: Iterable[Range],
        metadata: dict[str, Any] | None = None,
        *,
        expanded: bool = False,
        keep_whole_refs: bool = False,
    ) -> TokenAnnotation:
        """Add half-open ranges to the tag `name`. `metadata` counts only when that creates the tag.

        With `expanded`, refs that the ranges touch are expanded. `keep_whole_refs` spares whole ones.
        """
        new = TokenAnnotation(name=name, metadata=metadata or {})
        stored = self.checked_ranges(ranges, expanded=expanded)
        if expanded:
            stored = self.expand_touched(stored, keep_whole_refs=keep_whole_refs)
        if stored:
            self.add_ranges(name, stored, new.metadata)
        return self.get_annotation(name) or new

    def annotate_positions(
        self,
        name: str,
        positions: Iterable[int],
        metadata: dict[str, Any] | None = None,
        *,
        expanded: bool = False,
    ) -> TokenAnnotation:
        """`annotate` for single positions, in any order."""
        return self.annotate(
            name, algebra.from_positions(self._listed(positions, expanded)), metadata, expanded=expanded
        )

    @exclusive
    def unannotate(self, name: str, ranges: Iterable[Range], *, expanded: bool = False) -> None:
        """Take the tag `name` off these ranges. A tag with nothing left is removed."""
        removed = algebra.intersect(
            self.checked_ranges(ranges, expanded=expanded), self.annotation_ranges(name, expanded=expanded)
        )
        if expanded:
            removed = self.expand_touched(removed, keep_whole_refs=True)
        if removed and (annotation := self.get_annotation(name)):
            annotation.ranges[:] = algebra.subtract(algebra.fuse(annotation.ranges), removed)
            if not annotation.ranges:
                self.remove_annotation(name)

    def rename_annotation(self, old: str, new: str) -> None:
        """Rename the tag `old`, if there is one, merging it into `new` if that exists."""
        annotation = self.get_annotation(old)
        if annotation is None or old == new:
            return
        if self.get_annotation(new):
            self.add_ranges(new, algebra.fuse(annotation.ranges), {})
            self.remove_annotation(old)
        else:
            annotation.name = new

    def remove_annotation(self, name: str) -> None:
        """Remove the tag `name`, if there is one."""
        self.annotations[:] = [annotation for annotation in self.annotations if annotation.name != name]

    @exclusive
    def add_span(
        self,
        name: str,
        positions: Iterable[int],
        tags: Iterable[str] = (),
        metadata: dict[str, Any] | None = None,
        *,
        expanded: bool = False,
    ) -> Span:
        """Append a span over these positions, in the order given."""
        span = Span(name=name, tags=tags, metadata=metadata or {})
        listed = self._listed(positions, expanded)
        covered = self.checked_ranges(algebra.from_positions(listed), expanded=expanded)
        if expanded:
            self.expand_touched(covered)
            listed = self.position_map().fold_all(listed)
        span.positions = listed.tolist()
        self.spans.append(span)
        return span

    def get_extras(self, key: str, *, numeric: bool = False) -> MaskedArray:
        """One extra by expanded position, masked where absent: floats if all values are, or else objects.

        With `numeric` it is always floats, and masked also where a value is not a number.
        """
        columns = self.expanded_columns()
        column = columns.extras.get(key, NO_VALUES)
        return masked_array(column.numbers() if numeric else column, len(columns))

    def set_extras(self, key: str, values: Any, positions: Positions = None) -> None:
        """Set one extra from a list, array or tensor: on every token, or at these expanded positions.

        A masked entry removes the extra from its token.
        """
        chosen = resolve_positions(positions, self.position_map().expanded_length)
        self.write_extra(check_key(key), chosen, column_of(values, chosen))

    def remove_extras(self, key: str, positions: Positions = None) -> None:
        """Remove one extra from every token, or from those at these expanded positions."""
        self.write_extra(
            check_key(key), resolve_positions(positions, self.position_map().expanded_length), NO_VALUES
        )

    @exclusive
    def write_extra(self, key: str, positions: Ints, values: Column) -> None:
        """Make `values` all that an extra holds at valid expanded `positions`."""
        if self.tokens.columns(extras=False).ref_slots:
            # Only a value that really changes is a reason to expand a ref.
            before = self.expanded_columns().extras.get(key, NO_VALUES)
            changed = before.differences(before.without(positions).updated(values))
            values = values.where(np.isin(values.positions, changed))
            self.expand_touched(algebra.from_positions(changed))
            stored = self.position_map()
            positions, values = (
                stored.fold_all(changed),
                Column(stored.fold_all(values.positions), values.values),
            )
        self.tokens.write_extra(key, positions, values)

    def expand_touched(
        self, ranges: list[Range], sequences: Sequences = None, *, keep_whole_refs: bool = False
    ) -> list[Range]:
        """Expand the refs that fused expanded ranges touch, and return the ranges in stored positions."""
        if not self.tokens.columns(extras=False).ref_slots:
            return ranges
        expansion = expansion_of(self.tokens, sequences, skip_missing=True)
        if touched := expansion.positions.refs_touched(ranges, partly=keep_whole_refs):
            self.expand_refs(expansion, touched)
            return self.position_map(sequences).fold_ranges(ranges)
        return expansion.positions.fold_ranges(ranges)

    @exclusive
    def add_expanded_ranges(
        self, name: str, ranges: list[Range], metadata: dict[str, Any], sequences: Sequences = None
    ) -> None:
        """`annotate` for a valid name and fused, valid expanded ranges."""
        self.add_ranges(name, self.expand_touched(ranges, sequences), metadata)

    def add_ranges(self, name: str, stored: list[Range], metadata: dict[str, Any]) -> None:
        """`annotate` for a valid name and fused, valid stored ranges."""
        if annotation := self.get_annotation(name):
            algebra.merge_into(annotation.ranges, stored)
        else:
            self.annotations.append(
                TokenAnnotation.assemble({"name": name, "ranges": stored, "metadata": metadata})
            )

    def _length(self, expanded: bool) -> int:
        return self.position_map().expanded_length if expanded else len(self.tokens)

    def checked_ranges(self, ranges: Iterable[Range], *, expanded: bool) -> list[Range]:
        """Fuse a user's ranges, or raise ValueError if they do not fit."""
        return algebra.checked(ranges, self._length(expanded))

    def _listed(self, positions: Iterable[int], expanded: bool) -> Ints:
        listed = integers(positions)
        return resolve_positions(listed, self._length(expanded)) if listed.dtype.kind == "b" else listed


def _check_fit(texts: list[Text], annotations: list[TokenAnnotation], spans: list[Span], length: int) -> None:
    for text in walk_texts(texts):
        text.check()
        if text.end is not None and text.end > length:
            raise ValueError(f"text {text.name!r} ends at {text.end}, past the {length} tokens")
    names = set()
    for annotation in annotations:
        if annotation.name in names:
            raise ValueError(f"two annotations are named {annotation.name!r}")
        names.add(annotation.name)
        for start, end in annotation.ranges:
            if not 0 <= start < end <= length:
                raise ValueError(
                    f"range ({start}, {end}) of {annotation.name!r} does not fit the {length} tokens"
                )
    for span in spans:
        for position in (min(span.positions), max(span.positions)) if span.positions else ():
            if not 0 <= position < length:
                raise ValueError(f"position {position} of span {span.name!r} is outside the {length} tokens")
