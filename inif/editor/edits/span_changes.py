"""The changes to a sample's spans and done marks."""

from itertools import chain
from typing import Self

import msgspec
from msgspec.structs import replace

from inif import Sample, Span
from inif.base.ranges import Range, from_positions
from inif.base.span_details import SETTLES, author_of
from inif.editor.edits.base_change import BaseChange
from inif.editor.edits.literals import literal, positions_code
from inif.editor.edits.values import from_text, positions_in, to_text
from inif.search.spans import arrays_of


class _SpanChange(BaseChange, frozen=True):
    name: str
    positions: list[int]
    index: int
    fields: str = "{}"
    twins: int = 0
    """How many other spans are the same record. It keeps a replay from adding one twice."""
    by: str | None = None
    settles: bool = False
    is_last: bool = True
    """Whether it is at the end of the list. Applying the change fills it in."""

    @classmethod
    def of(cls, expanded: Span, index: int, twins: int = 0) -> Self:
        by, settles = author_of(expanded), bool(expanded.metadata.get(SETTLES))
        return cls(expanded.name, expanded.positions, index, _span_fields(expanded), twins, by, settles)

    def covered(self) -> list[Range]:
        return [(min(self.positions), max(self.positions) + 1)] if self.positions else []

    def matches(self, sample: Sample) -> list[int]:
        """The indices of the spans that are this record."""
        named = [
            index
            for index, span in enumerate(sample.spans)
            if span.name == self.name and author_of(span) == self.by
        ]
        keys = arrays_of([sample], [[sample.spans[index] for index in named]]).keys
        record = self.name, self.by, tuple(chain(*from_positions(self.positions))), self.settles
        return [index for index, key in zip(named, keys, strict=True) if key == record]


def _span_fields(span: Span) -> str:
    return to_text(span.model_dump(exclude={"name", "positions"}, exclude_defaults=True))


class InsertSpan(_SpanChange, frozen=True):
    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        if len(self.matches(sample)) > self.twins:
            return None
        span = Span.model_validate(from_text(self.fields) | {"name": self.name})
        span.positions = sample.add_span(self.name, self.positions, expanded=True).positions
        sample.spans.pop()
        sample.spans.insert(self.index, span)
        return replace(self, is_last=sample.spans[-1] is span)

    def inverted(self) -> "RemoveSpan":
        return RemoveSpan(*msgspec.structs.astuple(self))

    def code(self, sample: str) -> list[str]:
        ranges, fields = from_positions(self.positions), from_text(self.fields)
        is_in_order = ranges and positions_in(ranges).tolist() == self.positions
        positions = positions_code(ranges) if is_in_order else self.positions
        given = "".join(f", {it}={literal(fields[it])}" for it in ("tags", "metadata") if fields.get(it))
        added = f"{sample}.add_span({literal(self.name)}, {positions}{given}, expanded=True)"
        return [added] + [f"{sample}.spans.insert({self.index}, {sample}.spans.pop())"] * (not self.is_last)


class RemoveSpan(_SpanChange, frozen=True):
    """Of several equal spans, it removes the one that is nearest to `index`."""

    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        if not (found := self.matches(sample)):
            return None
        index = min(found, key=lambda it: abs(it - self.index))
        return replace(self, index=index, fields=_span_fields(sample.spans.pop(index)), twins=len(found) - 1)

    def inverted(self) -> InsertSpan:
        return InsertSpan(*msgspec.structs.astuple(self))

    def finds_its_object(self, sample: Sample) -> bool:
        return len(self.matches(sample)) > self.twins

    def code(self, sample: str) -> list[str]:
        return [f"del {sample}.spans[{self.index}]"]


class SetFinished(BaseChange, frozen=True):
    by: str
    finished: bool

    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        if (self.by in sample.finished_by) == self.finished:
            return None
        sample.finish(self.by, self.finished)
        return self

    def inverted(self) -> "SetFinished":
        return SetFinished(self.by, not self.finished)

    def code(self, sample: str) -> list[str]:
        return [f"{sample}.finish({literal(self.by)}{', finished=False' * (not self.finished)})"]
