"""A sample's refs: reading through them, and replacing them by their tokens."""

import copy
from collections.abc import Iterable
from typing import Self

from inif.base import ranges as algebra
from inif.base.completion import internal
from inif.base.ranges import Ints, Range
from inif.samples.token_edits import WithTokenEdits
from inif.tokens.arrays import integers, resolve_positions
from inif.tokens.columns import Columns
from inif.tokens.expansion import Expansion, expanded_columns, expansion_of
from inif.tokens.packed import exclusive
from inif.tokens.positions import PositionMap
from inif.tokens.sequence import Sequence
from inif.tokens.token import TokenOrSeqRef

Sequences = list[Sequence] | None


class WithRefs(WithTokenEdits):
    @internal
    def position_map(self, sequences: Sequences = None) -> PositionMap:
        """The map between this sample's stored and expanded positions."""
        return expansion_of(self.tokens, sequences, skip_missing=True).positions

    @internal
    def expanded_columns(self, sequences: Sequences = None, *, extras: bool = True) -> Columns:
        """The real tokens in packed form."""
        if extras and self.tokens.spellings is not None:
            self.settle_texts()
        return expanded_columns(self.tokens, sequences, extras=extras)

    @internal
    def expanded(self, sequences: Sequences = None) -> Self:
        """A shallow copy with every ref expanded, so that its stored positions are expanded ones."""
        twin = copy.copy(self)
        if self._has_refs():
            expansion = expansion_of(self.tokens, sequences, skip_missing=True)
            twin.expand_refs(expansion, range(len(expansion.names)))
        return twin

    @internal
    def expand_refs(self, expansion: Expansion, numbers: Iterable[int]) -> None:
        """Replace the refs with these ascending numbers by their tokens."""
        numbers = list(numbers)
        if not numbers:
            return
        tokens = self.tokens
        is_edited = tokens.spellings is not None or tokens.runs_seen
        if is_edited or (tokens.scope and expansion.differs(tokens.scope.first_seen)):
            self.settle_texts()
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
        """Get a token that can be written to, expanding the ref that holds it if there is one.

        Each expansion moves all that follows. To visit thousands of refs, call `expand_sequences` first.

        Args:
            expanded_position: The position among the real tokens. A negative one counts from the end.
            sequences: The sequences that refs name. Only a sample that is in no document needs them.

        Returns:
            The token's stored position, and the live token.

        Raises:
            IndexError: If the position is outside the tokens.

        Example:
            >>> sample = inif.example().samples[0]
            >>> position, token = sample.materialize_position(6)
            >>> token.set_extra("probe", 0.42)
        """
        expansion = expansion_of(self.tokens, sequences)
        positions = expansion.positions
        position = algebra.position_within(expanded_position, positions.expanded_length)
        stored = positions.fold(position)
        if (number := positions.ref_at(position)) is not None:
            self.expand_refs(expansion, [number])
            stored += position - positions.starts[number]
        return stored, self.tokens[stored]

    @internal
    def expand_touched(
        self, ranges: list[Range], sequences: Sequences = None, *, keep_whole_refs: bool = False
    ) -> list[Range]:
        """Expand the refs that fused expanded ranges touch, and return the ranges in stored positions."""
        if not self.tokens.columns(extras=False).ref_slots:
            return ranges
        expansion = expansion_of(self.tokens, sequences, skip_missing=True)
        if touched := expansion.positions.refs_touched(ranges, partly=keep_whole_refs):
            self.expand_refs(expansion, touched)
            return self.position_map(sequences).fold_ranges(ranges) if self._has_refs() else ranges
        return expansion.positions.fold_ranges(ranges)

    def _length(self, expanded: bool) -> int:
        return self.position_map().expanded_length if expanded and self._has_refs() else len(self.tokens)

    def _has_refs(self) -> bool:
        return bool(self.tokens.columns(extras=False).ref_slots)

    @internal
    def checked_ranges(self, ranges: Iterable[Range], *, expanded: bool) -> list[Range]:
        """Fuse a user's ranges, or raise ValueError if they do not fit."""
        return algebra.checked(ranges, self._length(expanded))

    def _listed(self, positions: Iterable[int], expanded: bool) -> Ints:
        listed = integers(positions)
        return resolve_positions(listed, self._length(expanded)) if listed.dtype.kind == "b" else listed
