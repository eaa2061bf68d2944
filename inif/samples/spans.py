"""A sample's spans: records over some tokens, which never merge."""

from collections.abc import Iterable
from typing import Any

from inif.base import ranges as algebra
from inif.base.records import Span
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

    def create_span_from_tag(self, tag: str, span_name: str) -> Span:
        """Append a span over every position that `tag` covers."""
        return self.add_span(span_name, self.annotation_positions(tag), tags=[tag])
