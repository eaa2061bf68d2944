"""The heat map of one view, worked out again only when what it reads has changed."""

from inif.editor.sample_index import SampleEntry, SampleIndex
from inif.search.stored import Slice, Store
from inif.view.coloring import Coloring, ParsedColor
from inif.view.wire import Packet, encode


class ViewColoring:
    def __init__(self, index: SampleIndex, store: Store | None) -> None:
        self._index = index
        self._store = store
        self.key: str | None = None
        self.is_shared = False
        """Whether all samples are drawn on one scale."""
        self._coloring: Coloring | None = None
        self._mistake: str | None = None
        self._parsed_on: object = None
        self._drawn: tuple[object, Packet, Packet] | None = None

    def check(self, key: str | None) -> None:
        """Raises ValueError for a mistake in the value."""
        if key is not None:
            Coloring(key, self._index.samples, self._store)

    def slice_of(self, key: str | None) -> Slice | None:
        if key is None or self._store is None:
            return None
        coloring = self._current() if key == self.key else Coloring(key, self._index.samples, self._store)
        return coloring.slice if coloring else None

    def packets(self, shown: SampleEntry | None) -> tuple[Packet, Packet]:
        """The parsed key, and the sample's heat map."""
        coloring = self._current()
        situation = self._parsed_on, shown, self.is_shared
        if self._drawn is None or self._drawn[0] != situation:
            heat, note = None, self._mistake
            try:
                heat = coloring.heat(shown.sample, self.is_shared) if coloring and shown else None
            except ValueError as error:
                note = str(error)
            self._drawn = situation, encode(self._parsed(coloring, note)), encode(heat)
        return self._drawn[1:]

    def _parsed(self, coloring: Coloring | None, note: str | None) -> ParsedColor | None:
        if coloring:
            parsed = coloring.parsed()
            parsed["note"] = note or parsed["note"]
            return parsed
        if self.key is None:
            return None
        return {"key": self.key, "name": self.key, "layer": None, "slice": None, "extras": [], "note": note}

    def _current(self) -> Coloring | None:
        if self._parsed_on != self._inputs():
            try:
                self._coloring = (
                    None if self.key is None else Coloring(self.key, self._index.samples, self._store)
                )
                self._mistake = None
            except ValueError as error:
                # A key that was fine may be left over when its extra or tag has gone.
                self._coloring, self._mistake = None, str(error)
            self._parsed_on = self._inputs()
        return self._coloring

    def _inputs(self) -> object:
        versions = self._index.versions
        if self._coloring is None:
            return self.key, versions.total()
        return self.key, versions["tokens"], [versions[aspect] for aspect in sorted(self._coloring.reads)]
