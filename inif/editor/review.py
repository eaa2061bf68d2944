"""One author's review: the units of the shown sample, how far they have come, and where they stopped."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from inif import Sample
from inif.base.collected import Unit
from inif.base.ranges import Ints
from inif.base.records import Span
from inif.base.span_details import AT, FINISHED_BY, SETTLES
from inif.editor.editor import Editor
from inif.editor.open_sample import OpenSample
from inif.editor.sample_index import SampleEntry
from inif.samples.digests import digest_of
from inif.samples.units import units
from inif.search.names import Names
from inif.search.spans import LABELLED, SpanFilter, arrays_of
from inif.view.annotations import ranges_payload
from inif.view.spans import unit_edges
from inif.view.wire import Packet, encode

_NO_UNITS = np.zeros((0, 2), np.int64)


class _Work(NamedTuple):
    """What the author has done in one sample."""

    names: Counter[str]
    is_finished: bool


class Review:
    """A label costs the same however many spans the other samples have."""

    def __init__(self, editor: Editor, by: str, unit: Unit, within: str | None) -> None:
        self._editor, self._index = editor, editor.index
        self._by, self._unit, self._within = by, unit, within
        self._own = SpanFilter((by,))
        self._cursor: int | None = None
        self._work: dict[int, _Work] = {}
        self._totals: Counter[str] = Counter()
        self._version = 0
        """Goes up with every change but those to the shown sample's spans, which the page counts itself."""
        self._tallies: dict[int, tuple[int, tuple[int, int]]] = {}
        self._units: tuple[object, Ints] | None = None
        self._packet: tuple[object, Packet] | None = None
        samples = self._index.samples
        if within is not None and not any(map(self._has_part, samples)):
            Names(samples, None, "labelled").check_within(within)
            raise ValueError(f"no sample has a tag or span {within!r}, so there is nothing to review")

    def resuming_entry(self) -> SampleEntry | None:
        """The sample of the author's latest label or, once that is finished, the next that is not."""
        entries = self._index.entries
        times = (
            (str(span.metadata.get(AT, "")), entry.place)
            for entry in entries
            for span in self._labels(entry.sample)
        )
        _, place = max(times, default=("", 0))
        ahead = entries[place:] + entries[:place]
        waiting = (it for it in ahead if not self._has_finished(it.sample) and self._has_part(it.sample))
        return next(waiting, ahead[0] if ahead else None)

    def packet(self, shown: OpenSample | None) -> Packet:
        self._follow(shown.entry if shown else None)
        basis = self._basis(shown) if shown else None
        if self._units is None or self._units[0] != basis:
            self._units = basis, self._units_of(shown.sample) if shown else _NO_UNITS
            self._version += 1
        if self._packet is None or self._packet[0] != self._version:
            here = self._work.get(shown.entry.key) if shown else None
            payload = {
                "unit": self._unit,
                "within": self._within,
                "units": ranges_payload(self._units[1]),
                "finished": np.array([key for key, it in self._work.items() if it.is_finished], np.int32),
                "elsewhere": self._totals - here.names if here else +self._totals,
                "version": self._version,
            }
            self._packet = self._version, encode(payload)
        return self._packet[1]

    def tally(self, entry: SampleEntry) -> tuple[int, int]:
        """How many of a sample's units the author has labelled, and how many it has."""
        if (known := self._tallies.get(entry.key)) is None or known[0] != entry.version:
            sample, counts = entry.sample, (0, 0)
            if self._has_part(sample):
                # Imported late, as it would add a tenth of a second to every first explorer.
                from inif.analysis.labels.overlaps import UnitIndex

                found = units([sample], self._unit, self._within)
                labelled = UnitIndex(found).of_spans(arrays_of([sample], [self._labels(sample)])).units
                counts = len(set(labelled.tolist())), len(found)
            known = self._tallies[entry.key] = entry.version, counts
        return known[1]

    def _follow(self, shown: SampleEntry | None) -> None:
        changes = self._editor.log.since(self._cursor or 0, held=False)
        entries = [self._index.find(sample) for sample, _ in changes.samples]
        if self._cursor is None or changes.sample_list:
            self._work, self._totals, entries = {}, Counter(), list(self._index.entries)
            self._version += 1
        self._cursor = changes.cursor
        for entry in filter(None, entries):
            old = self._work.get(entry.key) or _Work(Counter(), False)
            new = _Work(
                Counter(it.name for it in self._labels(entry.sample)), self._has_finished(entry.sample)
            )
            self._totals.subtract(old.names)
            self._totals.update(new.names)
            self._work[entry.key] = new
            self._version += entry is not shown or old.is_finished != new.is_finished

    def _basis(self, shown: OpenSample) -> object:
        """All that the shown sample's units depend on."""
        sample = shown.sample
        parts = [] if self._within is None else LABELLED.among(sample.spans, self._within)
        return shown.stamp, digest_of([sample.annotations, sample.texts, parts])

    def _units_of(self, sample: Sample) -> Ints:
        return unit_edges(sample, self._unit, self._within) if self._has_part(sample) else _NO_UNITS

    def _has_part(self, sample: Sample) -> bool:
        name = self._within
        return name is None or bool(sample.get_annotation(name) or LABELLED.among(sample.spans, name))

    def _has_finished(self, sample: Sample) -> bool:
        return isinstance(names := sample.metadata.get(FINISHED_BY), list) and self._by in names

    def _labels(self, sample: Sample) -> list[Span]:
        return [span for span in self._own.among(sample.spans) if not span.metadata.get(SETTLES)]
