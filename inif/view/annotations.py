"""A sample's annotations, spans and messages in expanded positions."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Range
from inif.base.records import TokenAnnotation
from inif.samples.sample import Sample
from inif.view.inspector import as_json
from inif.view.spans import SpanRows
from inif.view.structure import MessageBlocks
from inif.view.wire import Payload, bounded, bounded_array, flat

_FIRST_EDGES = 1_000
_FIRST_BLOCKS = 100
NO_ANNOTATIONS: Payload = {"tags": [], "spans": [], "template": [], "shared": [], "padding": []}


def ranges_payload(ranges: list[Range] | NDArray[Any]) -> Any:
    edges = ranges.ravel() if isinstance(ranges, np.ndarray) else flat(ranges)
    return bounded_array(np.asarray(edges, np.int32), _FIRST_EDGES)


@dataclass
class _Tag:
    stored: list[Range]
    ranges: list[Range]
    payload: Any


class Annotations:
    """Remembers what it has converted, so that an edit to one tag costs nothing for the others."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._folding: object = None
        self._tags: dict[str, _Tag] = {}
        self._spans = SpanRows()
        self.update()

    def update(self) -> None:
        sample = self._sample
        self._positions = positions = sample.position_map()
        folding = (positions.stored_length, positions.slots, positions.widths)
        if folding != self._folding:
            self._folding, self._tags, self._spans = folding, {}, SpanRows()
        self._tags = {annotation.name: self._converted(annotation) for annotation in sample.annotations}
        self.ranges = {name: tag.ranges for name, tag in self._tags.items()}
        self.structure = MessageBlocks(sample, positions, self.ranges)
        self._spans.update(sample)

    def payload(self) -> Payload:
        tags = [
            {"name": tag.name, "ranges": self._tags[tag.name].payload, "metadata": as_json(tag.metadata, 2)}
            for tag in self._sample.annotations
            if self.is_underlined(tag)
        ]
        padding = (self._tags[tag.name].payload for tag in self._sample.annotations if tag.is_padding)
        has_template = "template" in self._tags and self.structure.shows("template")
        return {
            "tags": tags,
            "spans": self._spans.payload,
            "template": self._tags["template"].payload if has_template else [],
            "shared": ranges_payload(self._positions.ref_ranges),
            "padding": next(padding, []),
        }

    @property
    def span_rows(self) -> list[Payload]:
        return self._spans.rows

    def is_underlined(self, tag: TokenAnnotation) -> bool:
        """Messages and padding are drawn in ways of their own."""
        return bool(self.ranges.get(tag.name)) and not tag.is_padding and not self.structure.shows(tag.name)

    def messages_payload(self) -> Any:
        messages = self.structure.messages
        return bounded(len(messages), _FIRST_BLOCKS, lambda count: list(map(asdict, messages[:count])))

    def _converted(self, annotation: TokenAnnotation) -> _Tag:
        known = self._tags.get(annotation.name)
        if known and known.stored == annotation.ranges:
            return known
        ranges = self._sample.annotation_ranges(annotation.name, expanded=True)
        return _Tag(list(annotation.ranges), ranges, ranges_payload(ranges))
