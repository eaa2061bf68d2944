"""The two sources of hidden states: a model, and a store that has them."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from inif.analysis.chosen_tokens import chosen_tokens
from inif.analysis.labels.unit_states import candidate_layers, normalised
from inif.analysis.model.sample_jobs import SampleJobs
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.search.stored import checked_store

if TYPE_CHECKING:
    from inif.analysis.model.activations import Activations
    from inif.analysis.model.language_model import LanguageModel
    from inif.analysis.store.reading import AnalysisStore

Advance = Callable[[int], object]

_COLUMN = "hidden_states"


class ModelReader:
    def __init__(self, model: "LanguageModel", advance: Advance) -> None:
        self._model, self._advance = model, advance
        self.layers = candidate_layers(range(model.layer_count))

    def read(self, units: Hits[Sample]) -> Iterator[tuple[Sample, Any]]:
        jobs = SampleJobs(chosen_tokens(units, None), shift=0)
        for sample, column in jobs.run(self._model, self.layers, self._states, self._advance):
            yield sample, np.stack(column.values.tolist())

    def _states(self, activations: "Activations", _targets: Any) -> Any:
        return normalised(np.stack([activations.outputs[it].float().cpu().numpy() for it in self.layers], 1))


class StoreReader:
    def __init__(self, store: "AnalysisStore", advance: Advance) -> None:
        checked_store(store)
        self._store, self._advance = store, advance
        if not has_states(store):
            raise ValueError(
                f"the store has no column {_COLUMN!r} by token and layer; make one with "
                f'run(doc, "{_COLUMN}", model, path)'
            )
        labels = store.column(_COLUMN).labels.get("layer") or range(store.array(_COLUMN, 0).shape[1])
        self.layers = candidate_layers(list(map(int, labels)))

    def read(self, units: Hits[Sample]) -> Iterator[tuple[Sample, Any]]:
        for sample, ranges in units.by_sample():
            tokens = Hits.of_ranges(sample, ranges)
            layers = [self._store.select(tokens, None, _COLUMN, layer=it).values for it in self.layers]
            self._advance(len(layers[0]))
            yield sample, normalised(np.stack(layers, 1, dtype=np.float32))


def has_states(store: "AnalysisStore") -> bool:
    """Whether `suggest` can learn from this store."""
    return bool(len(store)) and _COLUMN in store and store.column(_COLUMN).axes[:2] == ("token", "layer")
