"""The small file in which one author hands in spans, without the document that they are about."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from inif.base import ranges as algebra
from inif.base.collected import CollectedScope
from inif.base.errors import naming
from inif.base.records import Span
from inif.base.span_details import BY, SETTLES, checked_author, checked_name
from inif.base.values import plain
from inif.io.record_files import read_json
from inif.samples.fingerprint import fingerprint
from inif.samples.sample import Sample
from inif.samples.span_records import new_span
from inif.search.spans import SpanFilter, arrays_of

FORMAT = "inif-labels"
VERSION = 1

_SIGNATURE = re.compile(rb'"format"\s*:\s*"%b"' % FORMAT.encode())
_PEEKED_BYTES = 4096
# A range takes a few bytes in the file, and memory for each of its tokens once it is a span.
_MAX_SPANS_PER_TOKEN = 100


class HandedSpan(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    ranges: list[tuple[int, int]]
    """Half-open, in expanded positions."""
    tags: list[str] = []
    metadata: dict[str, Any] = {}


class HandedSample(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    fingerprint: str
    finished: bool = False
    spans: list[HandedSpan] = []


class Placed(NamedTuple):
    sample: Sample
    spans: list[Span]
    """New spans, in expanded positions."""
    finished: bool


class HandedTask(CollectedScope, kw_only=True):
    """What the page asked for."""

    codebook: list[Any]


class HandedIn(msgspec.Struct):
    by: str
    samples: list[HandedSample]
    task: HandedTask | None = None
    at: str = ""
    """When it was downloaded, in ISO 8601 and UTC."""
    browsers: frozenset[str] = frozenset()
    """A random mark for each browser that this work has been through, which tells namesakes apart."""

    def goes_on_in(self, later: "HandedIn") -> bool:
        return bool(self.browsers) and self.browsers <= later.browsers

    def placed(self, samples: Sequence[Sample]) -> list[Placed]:
        """Its work on these samples, which it leaves as they are. Any misfit is a ValueError."""
        by_id = defaultdict(list)
        for sample in samples:
            by_id[sample.id].append(sample)
        placed = []
        for entry in self.samples:
            with naming(f"sample {entry.id!r}"):
                fitting = [it for it in by_id[entry.id] if fingerprint(it) == entry.fingerprint]
                if not by_id[entry.id]:
                    raise ValueError("the document has no such sample")
                if not fitting:
                    raise ValueError("these labels were made on other tokens")
                if len(fitting) > 1:
                    raise ValueError("several samples have this id and these tokens")
                placed.append(Placed(fitting[0], self._spans(entry, fitting[0]), entry.finished))
        return placed

    def check_not_revising(self, work: Placed, held: Sample) -> None:
        """Refuse a page's work on a sample with other labels by its author, since both would count."""
        own = [it for it in SpanFilter.of(self.by).among(held.spans) if not it.metadata.get(SETTLES)]
        handed = arrays_of([work.sample], [work.spans], expand=False).keys
        if self.task and not set(arrays_of([held], [own]).keys) <= set(handed):
            raise ValueError(
                f"sample {held.id!r} already has labels by {self.by!r} that this file lacks, perhaps from an "
                "earlier one; use the document that the page was made from, or remove those labels first"
            )

    def _spans(self, entry: HandedSample, sample: Sample) -> list[Span]:
        length = sample.position_map().expanded_length
        covered = [algebra.checked(span.ranges, length) for span in entry.spans]
        if not all(covered):
            raise ValueError("a span has no tokens")
        if sum(end - start for ranges in covered for start, end in ranges) > _MAX_SPANS_PER_TOKEN * length:
            raise ValueError(f"its spans cover each token more than {_MAX_SPANS_PER_TOKEN} times")
        return [
            new_span(
                checked_name(span.name),
                algebra.to_positions(ranges),
                plain(span.tags),
                plain(span.metadata | {BY: self.by}),
            )
            for span, ranges in zip(entry.spans, covered, strict=True)
        ]


def is_handed_in(path: Path) -> bool:
    """Whether a file is one of these. A document may be far too large to parse only to find that out."""
    if path.suffix.lower() != ".json":
        return False
    with path.open("rb") as file:
        if not _SIGNATURE.search(file.read(_PEEKED_BYTES)):
            return False
    fields = read_json(path)
    return isinstance(fields, dict) and fields.get("format") == FORMAT


def read_handed_in(path: Path) -> HandedIn:
    fields = read_json(path)
    with naming(str(path)):
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise ValueError("it is no file of handed-in labels")
        if (version := fields.get("version")) != VERSION:
            raise ValueError(f"it has version {version!r}, and this inif-widget reads version {VERSION}")
        handed = msgspec.convert(fields, HandedIn)
        handed.by = checked_author(handed.by)
        return handed
