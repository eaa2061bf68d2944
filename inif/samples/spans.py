"""A sample's spans: records over some tokens, which never merge."""

from collections.abc import Iterable
from typing import Any

from inif.base import ranges as algebra
from inif.base.records import Span
from inif.base.span_details import span_metadata, tags_for
from inif.samples.annotations import WithAnnotations
from inif.tokens.packed import exclusive


class WithSpans(WithAnnotations):
    @exclusive
    def add_span(
        self,
        name: str,
        positions: Iterable[int],
        tags: Iterable[str] = (),
        metadata: dict[str, Any] | None = None,
        *,
        expanded: bool = False,
        by: str | None = None,
        note: str | None = None,
    ) -> Span:
        """Append a span: one record over some tokens, which never merges with another.

        Args:
            name: The span's name. Names may repeat.
            positions: A list, array or tensor of positions, or of one boolean for each token.
            tags: Words that describe it. With `suggested` or `rejected`, it counts only if asked for.
            metadata: Anything else about it, as JSON values.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.
            by: Its author. With this or a note, it is stamped with the time too.
            note: A remark to keep with it.

        Returns:
            The new span.

        Raises:
            ValueError: If a position is outside the tokens.

        Example:
            >>> sample = inif.example().samples[0]
            >>> sample.add_span("persona", [6, 7], expanded=True).positions
            [6, 7]
        """
        if by is not None or note is not None:
            metadata = span_metadata(by, note, others=metadata)
        span = Span(name=name, tags=tags, metadata=metadata or {})
        listed = self._listed(positions, expanded)
        covered = self.checked_ranges(algebra.from_positions(listed), expanded=expanded)
        if expanded:
            self.expand_touched(covered)
            listed = self.position_map().fold_all(listed)
        span.positions = listed.tolist()
        self.spans.append(span)
        return span

    def create_span_from_tag(self, tag: str, span_name: str) -> Span:
        """Append a span over every position that a tag covers.

        Args:
            tag: The tag's name.
            span_name: The name of the span.

        Returns:
            The new span.
        """
        # A tag that happens to be called "rejected" must not make a span that counts nowhere.
        return self.add_span(span_name, self.annotation_positions(tag), tags=tags_for("labelled", [tag]))
