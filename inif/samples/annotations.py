"""A sample's tags, which the format calls annotations."""

from collections.abc import Iterable
from typing import Any

from inif.base import ranges as algebra
from inif.base.completion import internal
from inif.base.ranges import Range
from inif.base.records import TokenAnnotation
from inif.samples.refs import Sequences, WithRefs
from inif.search.names import check_own_name
from inif.tokens.packed import exclusive


class WithAnnotations(WithRefs):
    def get_annotation(self, name: str) -> TokenAnnotation | None:
        """Find a tag by its name.

        Args:
            name: The tag's name.

        Returns:
            The live tag, or None if this sample has none of that name.
        """
        for annotation in self.annotations:
            if annotation.name == name:
                return annotation
        return None

    def annotation_ranges(self, name: str, *, expanded: bool = False) -> list[Range]:
        """List the ranges that a tag covers.

        Args:
            name: The tag's name.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.

        Returns:
            Ascending pairs of a start and an end that do not touch. There are none if the name is unknown.
        """
        annotation = self.get_annotation(name)
        stored = (
            algebra.intersect(algebra.fuse(annotation.ranges), [(0, len(self.tokens))]) if annotation else []
        )
        return (
            self.position_map().expand_ranges(stored) if expanded and stored and self._has_refs() else stored
        )

    def annotation_positions(self, name: str, *, expanded: bool = False) -> list[int]:
        """List the positions that a tag covers.

        Args:
            name: The tag's name.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.

        Returns:
            The positions in ascending order. There are none if the name is unknown.

        Raises:
            ValueError: If the name is a slip for that of another tag.
        """
        check_own_name(self, "tag", name)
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
        """Add ranges of tokens to a tag, and create the tag if need be.

        Args:
            name: The tag's name.
            ranges: Pairs of a start and an end, where the end is not included.
            metadata: What to record about the tag, if this creates it.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.
            keep_whole_refs: With `expanded`, a ref that the ranges cover whole is not expanded.

        Returns:
            The tag.

        Raises:
            ValueError: If a range is reversed or outside the tokens.

        Example:
            >>> sample = inif.example().samples[0]
            >>> sample.annotate("persona", [(6, 8)], expanded=True).ranges
            [(6, 8)]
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
        """Add single positions, in any order, to a tag.

        Args:
            name: The tag's name.
            positions: A list, array or tensor of positions, or of one boolean for each token.
            metadata: What to record about the tag, if this creates it.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.

        Returns:
            The tag.
        """
        return self.annotate(
            name, algebra.from_positions(self._listed(positions, expanded)), metadata, expanded=expanded
        )

    @exclusive
    def unannotate(self, name: str, ranges: Iterable[Range], *, expanded: bool = False) -> None:
        """Take a tag off some ranges. A tag with nothing left is removed.

        Args:
            name: The tag's name.
            ranges: Pairs of a start and an end, where the end is not included.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.
        """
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
        """Rename a tag, if there is one, merging it into `new` if that exists.

        Args:
            old: The tag's present name.
            new: Its new name.
        """
        annotation = self.get_annotation(old)
        if annotation is None or old == new:
            return
        if self.get_annotation(new):
            self.add_ranges(new, algebra.fuse(annotation.ranges), {})
            self.remove_annotation(old)
        else:
            annotation.name = new

    def remove_annotation(self, name: str) -> None:
        """Remove a tag, if there is one.

        Args:
            name: The tag's name.
        """
        self.annotations[:] = [annotation for annotation in self.annotations if annotation.name != name]

    @internal
    def add_expanded_ranges(
        self, name: str, ranges: list[Range], metadata: dict[str, Any], sequences: Sequences = None
    ) -> None:
        """`annotate` for a valid name and fused, valid expanded ranges."""
        with self.tokens._lock:
            self.add_ranges(name, self.expand_touched(ranges, sequences), metadata)

    @internal
    def add_ranges(self, name: str, stored: list[Range], metadata: dict[str, Any]) -> None:
        """`annotate` for a valid name and fused, valid stored ranges."""
        annotations = self.annotations
        for annotation in annotations:
            if annotation.name == name:
                algebra.merge_into(annotation.ranges, stored)
                return
        annotations.append(TokenAnnotation.assemble({"name": name, "ranges": stored, "metadata": metadata}))
