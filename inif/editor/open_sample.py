"""The sample on screen. Its costly payloads are kept for as long as they hold."""

from itertools import count

import numpy as np

from inif.editor.results import Results
from inif.editor.roster import Entry
from inif.search.stored import Slice
from inif.tokens.columns import Columns
from inif.tokens.extra_column import NO_VALUES, Column
from inif.view.annotations import Annotations
from inif.view.heat import heat_payload, heat_source, lens_heat_payload
from inif.view.inspector import inspected_payload
from inif.view.lens import lens_column, looks_readable
from inif.view.tokens import stamp_of, tokens_payload
from inif.view.wire import Packet, encode

_lens_versions = count()


class Shown:
    def __init__(self, entry: Entry, results: Results) -> None:
        self.entry = entry
        self._results = results
        self.sample = entry.sample
        self.annotations = Annotations(self.sample)
        self.columns = self.sample.expanded_columns()
        self.stamp = stamp_of(entry.key, self.columns.codes)
        self._token_changes = entry.token_changes
        self._tokens: Packet | None = None
        self._heat: tuple[str, bool, Column, Packet] | None = None
        self._inspected: tuple[Columns, int, Packet] | None = None
        self._lens: tuple[Column, Packet] | None = None
        self._row = self._results.matching_row(self.sample)

    def update(self) -> None:
        """Catch up with the entry, which the roster has just looked at."""
        self.annotations.update()
        if self._token_changes == self.entry.token_changes:
            return
        self._token_changes = self.entry.token_changes
        before, self.columns = self.columns.codes, self.sample.expanded_columns()
        if before is not self.columns.codes and not np.array_equal(before, self.columns.codes):
            self.stamp = stamp_of(self.entry.key, self.columns.codes)
            self._tokens = self._heat = self._lens = None
            self._row = self._results.matching_row(self.sample)

    def tokens(self) -> Packet:
        if self._tokens is None:
            self._tokens = encode(tokens_payload(self.entry.key, self.stamp, self.columns.codes))
        return self._tokens

    def heat(self, key: str | None, stored: Slice | None) -> Packet:
        """`stored` is the slice of the store that the key names, if it names one."""
        if key is None:
            return encode(None)
        source = heat_source(key, self.columns.extras)
        column = self.columns.extras.get(source, NO_VALUES)
        if self._heat is None or self._heat[:3] != (key, stored is None, column):
            length, row = len(self.columns), self._row
            if source != key:
                payload = lens_heat_payload(key, column, length, self._results.store, row)
            elif stored is None:
                payload = heat_payload(key, column, length) if len(column) else None
            else:
                values = NO_VALUES if row is None or stored.needs_a_token else stored.values(row, length)
                payload = heat_payload(key, values, length) if len(values) else None
            self._heat = key, stored is None, column, encode(payload)
        return self._heat[3]

    def inspected(self, position: int) -> Packet:
        """Kept, because a token's lens can take milliseconds to read."""
        if (
            self._inspected is None
            or self._inspected[0] is not self.columns
            or self._inspected[1] != position
        ):
            self._inspected = self.columns, position, encode(inspected_payload(self.columns, position))
        return self._inspected[2]

    def lens(self) -> Packet:
        """Only that there is one, with a number that tells the browser when to fetch it anew."""
        is_stored = self._row is not None and self._results.has_lens
        if not len(column := lens_column(self.columns)) and not is_stored:
            return encode(None)
        if self._lens is None or self._lens[0] != column:
            readable = is_stored or looks_readable(column)
            self._lens = column, encode({"version": next(_lens_versions), "readable": readable})
        return self._lens[1]
