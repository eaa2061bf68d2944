"""What an explorer shows from outside its document: an analysis store, or a lone attribution graph."""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from inif import InifDocument, Sample
from inif.lens.lens import KEY
from inif.search.lens_calls import completions
from inif.search.stored import PREFIX, StoredColumn, checked_store
from inif.tokens.table import Codes
from inif.view.graph import graph_payload, is_prompt_of
from inif.view.stored import model_name, views_payload
from inif.view.wire import Payload

if TYPE_CHECKING:
    from inif.analysis import AnalysisStore, AttributionGraph


class AnalysisResults:
    """Without a store, it loads nothing of `inif.analysis` and leaves every answer as it is."""

    def __init__(self, root: InifDocument | Sample, store: Any, graph: "AttributionGraph | None") -> None:
        self.store: AnalysisStore | None = None
        self.hidden: Collection[str] = ()
        """The columns that have a tab of their own."""
        self._lone_graph = graph
        self._has_graphs = graph is not None
        self._last_graph: tuple[int, AttributionGraph | None] | None = None
        if store is not None:
            self._open(store, root)

    def _open(self, store: Any, root: InifDocument | Sample) -> None:
        from inif.analysis import AnalysisStore
        from inif.analysis.store.graphs import GRAPH_SCHEMA, has_graphs

        self.store = AnalysisStore(store) if isinstance(store, str | os.PathLike) else store
        checked_store(self.store).check(root)
        self._has_graphs |= has_graphs(self.store)
        lenses = (name for lens in self.store.lenses.values() for name in lens.columns)
        self.hidden = {*lenses, *list(GRAPH_SCHEMA) * has_graphs(self.store)}

    @property
    def has_lens(self) -> bool:
        return self.store is not None and KEY in self.store.lenses

    def payload(self) -> Payload | None:
        if self.store is None and not self._has_graphs:
            return None
        views = [] if self.store is None else views_payload(self.store, self.hidden)
        return {
            "views": views,
            "lens": self.has_lens,
            "graphs": self._has_graphs,
            "model": model_name(self.store),
        }

    def where_names(self) -> list[str]:
        """For completion. Those that take picks end in a bracket."""
        if (store := self.store) is None:
            return []
        columns = [StoredColumn(store, name) for name in store.schema if name not in self.hidden]
        names = [it.name + "(" * bool(it.axes or it.is_pairs) for it in columns if it.name.isidentifier()]
        return [*names, *(PREFIX + name for name in names), *completions(store.lenses.keys() - {KEY})]

    def row_of(self, sample: Sample) -> int | None:
        """Raises ValueError if Python has changed the sample's tokens since the store was checked."""
        return None if self.store is None else self.store.row_of(sample)

    def matching_row(self, sample: Sample) -> int | None:
        """For drawing: a row of other tokens is left out, and the inspector says why."""
        try:
            return self.row_of(sample)
        except ValueError:
            return None

    def graph(self, sample: Sample, codes: Codes, threshold: float) -> Payload | None:
        if (graph := self._lone_graph) is not None:
            is_its_prompt = is_prompt_of(graph, codes)
            return graph_payload(graph, np.arange(len(codes)), codes, threshold) if is_its_prompt else None
        if self.store is None or not self._has_graphs or (row := self.row_of(sample)) is None:
            return None
        # Kept with its influence, for the next move of the slider.
        if self._last_graph is None or self._last_graph[0] != row:
            self._last_graph = row, self.store.graph_in(row)
        graph = self._last_graph[1]
        return None if graph is None else graph_payload(graph, self.store.positions(row), codes, threshold)
