"""What the grid can draw of a sample, from its extras and from the store: lenses, and numbers by layer."""

from typing import Any

from inif.editor.analysis_results import AnalysisResults
from inif.editor.protocol import grids as requests
from inif.lens.columns import lenses_in
from inif.lens.lens import KEY
from inif.lens.stored import StoredLens
from inif.lens.targets import current_targets
from inif.samples import provenance
from inif.samples.sample import Sample
from inif.search.stored import StoredColumn
from inif.tokens.columns import Columns
from inif.tokens.extra_column import NO_VALUES, Column
from inif.view.layer_arrays import LayerArray, extra_array, extras_by_layer, stored_array, stored_by_layer
from inif.view.lens import (
    TILE_POSITIONS,
    lens_names,
    looks_readable,
    outline_payload,
    prediction_payload,
    tile_payload,
)
from inif.view.wire import Payload


class Grids:
    """It holds for as long as the sample's `columns` do. Under one name, the store's lens comes first."""

    def __init__(self, sample: Sample, columns: Columns, results: AnalysisResults) -> None:
        self._columns, self._target = columns, sample.target
        self.stored_lenses: dict[str, StoredLens] = {}
        self._stored_arrays: dict[str, StoredColumn] = {}
        row, store = results.matching_row(sample), results.store
        self._row, self._first_stored = row or 0, 0
        if store is not None and row is not None and len(store.positions(row)):
            self.stored_lenses, self._first_stored = dict(store.lenses), int(store.positions(row)[0])
            self._stored_arrays = {it.reference: it for it in stored_by_layer(store, results.hidden)}
        lenses = dict.fromkeys(
            [*self.stored_lenses, *lens_names(columns.extras, provenance.lens_keys(sample))]
        )
        self._lenses = sorted(lenses, key=lambda name: name != KEY)
        extras = [key for key in extras_by_layer(columns) if key not in lenses]
        self._arrays = list(dict.fromkeys([*self._stored_arrays, *extras]))
        self._read: dict[str, LayerArray] = {}

    @property
    def basis(self) -> object:
        """All that it draws. While this is the same, the page can keep what it has fetched."""
        drawn = {name: self._columns.extras.get(name) for name in [*self._lenses, *self._arrays]}
        return (drawn, self._target) if drawn else None

    def note(self) -> Payload:
        own = (self._columns.extras.get(name, NO_VALUES) for name in self._lenses)
        return {
            "readable": bool(self.stored_lenses) or any(map(looks_readable, own)),
            "names": self._lenses,
            "arrays": self._arrays,
            "stored": [*self.stored_lenses, *self._stored_arrays],
            "targeted": list(filter(self._follows_target, self._lenses)),
        }

    def _follows_target(self, name: str) -> bool:
        """Judged from the first token that has the lens, so that opening a sample does not wait."""
        column = self._columns.extras.get(name, NO_VALUES)
        if stored := self.stored_lenses.get(name):
            column = stored.column(self._row, self._first_stored, self._first_stored + 1)
        first = Column(column.positions[:1], column.values[:1])
        return any(current_targets(lens, [self._target]).any() for lens in lenses_in(first))

    def answer(self, question: requests.GridQuestion) -> Any:
        name = question.name
        match question:
            case requests.AskOutline() if name in self._arrays:
                return self._array(name).outline(len(self._columns))
            case requests.AskOutline():
                return self._outline(name)
            case requests.AskValues():
                return self._array(name).tile(question.start)
            case requests.AskTile():
                columns = self._with_lens(name, question.start, TILE_POSITIONS)
                return tile_payload(columns, question.start, question.layers, question.tracked, self._target)
            case requests.AskPrediction():
                columns = self._with_lens(name, question.position, 1)
                return prediction_payload(columns, question.position, self._target)

    def _outline(self, name: str) -> Payload:
        own = self._columns.extras.get(name, NO_VALUES)
        if name not in self.stored_lenses:
            return outline_payload(own)
        stored = self.stored_lenses[name].lens([self._row], [0])
        return outline_payload(own.without(stored.positions), [stored])

    def _with_lens(self, name: str, start: int, count: int) -> Columns:
        column = self._columns.extras.get(name, NO_VALUES)
        if stored := self.stored_lenses.get(name):
            column = column.updated(stored.column(self._row, start, start + count))
        return Columns(self._columns.codes, {KEY: column})

    def _array(self, name: str) -> LayerArray:
        if name not in self._read:
            stored, own = self._stored_arrays.get(name), self._columns.extras.get(name, NO_VALUES)
            self._read[name] = stored_array(stored, self._row) if stored else extra_array(own)
        return self._read[name]
