"""Backends, which build richer objects from the primitive values of a row as it is read."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from inif.analysis.graph import AttributionGraph
from inif.analysis.store.schema import ColCfg, OpSchema

if TYPE_CHECKING:
    from inif.analysis.store.table import Table  # It needs pyarrow, which a plain install lacks.

GRAPH = "graph"
GRAPH_SCHEMA = OpSchema(
    input_string=ColCfg("string"),
    input_tokens=ColCfg("int64", sequence_type=True),
    active_features=ColCfg("int64", array_shape=(None, 3)),
    adjacency_matrix=ColCfg("float32", array_shape=(None, None)),
    selected_features=ColCfg("int64", sequence_type=True),
    activation_values=ColCfg("float32", sequence_type=True),
    logit_target_ids=ColCfg("int64", sequence_type=True),
    logit_target_tokens=ColCfg("string", sequence_type=True),
    logit_probabilities=ColCfg("float32", sequence_type=True),
    graph_cfg_json=ColCfg("string"),
    graph_scan_json=ColCfg("string"),
    graph_vocab_size=ColCfg("int64", non_tensor=True),
    graph_metadata=ColCfg("string", default="{}"),
)


class AnalysisBackend:
    """The base of classes that add objects to rows as they are read. Whoever opens a store chooses one."""

    capabilities: Collection[str] = ()
    """What it offers to ops, beside what the model does."""

    def hydrate(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Build objects from a row's plain values.

        Args:
            row: A formatted row, which may lack columns that were not chosen.

        Returns:
            The objects to add to it, by name.
        """
        return {}


class GraphBackend(AnalysisBackend):
    """Adds `graph`, an `AttributionGraph`, to rows that have its columns."""

    def hydrate(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Build the graph of a row.

        Args:
            row: A formatted row.

        Returns:
            `{"graph": graph}`, or nothing if the row lacks a graph's columns.
        """
        if not all(name in row for name in GRAPH_SCHEMA):
            return {}
        if row["adjacency_matrix"] is None:
            return {GRAPH: None}
        return {GRAPH: AttributionGraph.from_columns(row)}


def default_backend(schema: OpSchema) -> AnalysisBackend | None:
    return GraphBackend() if GRAPH_SCHEMA.keys() <= schema.keys() else None


def has_graphs(store: "Table") -> bool:
    return GRAPH_SCHEMA.keys() <= store.schema.keys()


def read_graph(store: "Table", row: int) -> AttributionGraph | None:
    """Read one row's graph, over views of the file. It needs no torch.

    Args:
        store: A store that `write_graphs` made.
        row: The row's number.

    Returns:
        The graph, or None if the row has none.
    """
    values = {name: store.array(name, row) for name in GRAPH_SCHEMA}
    graph: AttributionGraph | None = GraphBackend().hydrate(values)[GRAPH]
    return graph
