"""Attribution graphs as rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from inif.analysis.graph import AttributionGraph
from inif.analysis.store.backends import GRAPH_SCHEMA, has_graphs, read_graph
from inif.analysis.store.reading import AnalysisStore
from inif.analysis.store.rows import token_ids
from inif.analysis.store.writing import write_store
from inif.io.formats import PathLike
from inif.samples.sample import Sample

__all__ = ["GRAPH_SCHEMA", "has_graphs", "read_graph", "write_graphs"]


def write_graphs(
    path: PathLike, graphs: Iterable[tuple[Sample, AttributionGraph]], *, overwrite: bool = False
) -> AnalysisStore:
    """Store attribution graphs, one for each sample.

    Args:
        path: The store's folder.
        graphs: Pairs of a sample and the graph of its first tokens, or of all of them.
        overwrite: Replace a store in that folder, once the new one is whole.

    Returns:
        The store, whose rows have a `graph`.

    Raises:
        ValueError: A graph has other token ids than its sample.
        FileExistsError: The folder is taken.
    """
    rows = ((sample, _values(sample, graph)) for sample, graph in graphs)
    return write_store(path, GRAPH_SCHEMA, rows, overwrite=overwrite)


def _values(sample: Sample, graph: AttributionGraph) -> dict[str, Any]:
    values = dict(graph.to_columns())
    theirs, ours = np.asarray(values["input_tokens"]), token_ids(sample)
    if len(theirs) > len(ours):
        raise ValueError(f"sample {sample.id!r} has {len(ours)} tokens, and its graph has {len(theirs)}")
    # A graph that was imported without a tokenizer has negative ids.
    if len(wrong := np.flatnonzero((theirs >= 0) & (theirs != ours[: len(theirs)]))):
        raise ValueError(
            f"sample {sample.id!r} has the id {ours[wrong[0]]} at position {wrong[0]}, "
            f"and its graph has {theirs[wrong[0]]}"
        )
    return values | {"positions": np.arange(len(theirs))}
