"""The sample on screen. Its costly packets are kept for as long as they hold."""

from collections.abc import Iterator

import numpy as np

from inif.editor.analysis_results import AnalysisResults
from inif.editor.grids import Grids
from inif.editor.sample_index import SampleEntry
from inif.tokens.columns import Columns
from inif.view.annotations import Annotations, ranges_payload
from inif.view.inspector import inspected_payload
from inif.view.spans import unit_edges
from inif.view.spelling import Spelling
from inif.view.tokens import stamp_of, tokens_payload
from inif.view.wire import Packet, encode

_MAX_SPLIT_AT_ONCE = 20_000
"""In a sample with more tokens, finding the sentences would delay the first screen."""


class OpenSample:
    def __init__(
        self, entry: SampleEntry, results: AnalysisResults, spelling: Spelling, lens_versions: Iterator[int]
    ) -> None:
        self.entry = entry
        self.sample = entry.sample
        self.annotations = Annotations(self.sample)
        self.columns = self.sample.expanded_columns()
        self.stamp = stamp_of(entry.key, self.columns.codes)
        self._results = results
        self._spelling = spelling
        self._lens_versions = lens_versions
        self._version = entry.version
        self._tokens: Packet | None = None
        self._sentences: tuple[object, Packet] | None = None
        self._tags: tuple[Packet, Packet] | None = None
        self._inspected: tuple[Columns, int, Packet] | None = None
        self._lens: tuple[Grids, Packet] | None = None
        self._lens_checked = self._version

    def update(self) -> None:
        if self._version == self.entry.version:
            return
        self._version, self._tags = self.entry.version, None
        self.annotations.update()
        before, self.columns = self.columns.codes, self.sample.expanded_columns()
        if before is not self.columns.codes and not np.array_equal(before, self.columns.codes):
            self.stamp = stamp_of(self.entry.key, self.columns.codes)
            self._tokens = self._lens = None

    def tokens(self) -> Packet:
        if self._tokens is None:
            codes, spell = self.columns.codes, self._spelling.of
            self._tokens = encode(tokens_payload(self.entry.key, self.stamp, codes, spell=spell))
        return self._tokens

    def messages_and_annotations(self) -> tuple[Packet, Packet]:
        if self._tags is None:
            self._tags = encode(self.annotations.messages_payload()), encode(self.annotations.payload())
        return self._tags

    def sentences(self) -> Packet:
        if len(self.columns) > _MAX_SPLIT_AT_ONCE:
            return encode(None)
        basis = self.stamp, self.messages_and_annotations()[0], self.annotations.ranges.get("template")
        if self._sentences is None or self._sentences[0] != basis:
            self._sentences = basis, encode(ranges_payload(unit_edges(self.sample, "sentence")))
        return self._sentences[1]

    def inspected(self, position: int) -> Packet:
        """Kept, because a token's lens can take milliseconds to read."""
        known = self._inspected
        if known is None or known[0] is not self.columns or known[1] != position:
            known = self._inspected = (
                self.columns,
                position,
                encode(inspected_payload(self.columns, position)),
            )
        return known[2]

    def lens(self) -> Packet:
        """Only which lenses there are, with a number that tells the page when to fetch them anew."""
        return self._grids_and_note()[1]

    @property
    def grids(self) -> Grids:
        return self._grids_and_note()[0]

    def _grids_and_note(self) -> tuple[Grids, Packet]:
        if self._lens and self._lens_checked == self._version:
            return self._lens
        self._lens_checked = self._version
        grids = Grids(self.sample, self.columns, self._results)
        if self._lens is None or self._lens[0].basis != grids.basis:
            note = grids.note() | {"version": next(self._lens_versions)} if grids.basis else None
            self._lens = grids, encode(note)
        return self._lens
