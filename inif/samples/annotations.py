"""A sample's tags, which the format calls annotations."""

from collections.abc import Iterable
from typing import Any

from inif.base import ranges as algebra
from inif.base.completion import internal
from inif.base.ranges import Range
from inif.base.records import TokenAnnotation
from inif.samples.refs import Sequences, WithRefs
from inif.tokens.packed import exclusive


class WithAnnotations(WithRefs):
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
    @internal
    def add_expanded_ranges(
        self, name: str, ranges: list[Range], metadata: dict[str, Any], sequences: Sequences = None
    ) -> None:
        """`annotate` for a valid name and fused, valid expanded ranges."""
        self.add_ranges(name, self.expand_touched(ranges, sequences), metadata)

    @internal
    def add_ranges(self, name: str, stored: list[Range], metadata: dict[str, Any]) -> None:
        """`annotate` for a valid name and fused, valid stored ranges."""
        if annotation := self.get_annotation(name):
            algebra.merge_into(annotation.ranges, stored)
        else:
            self.annotations.append(
                TokenAnnotation.assemble({"name": name, "ranges": stored, "metadata": metadata})
            )
