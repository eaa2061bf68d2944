"""A pruned attribution graph, as the Graph tab draws it."""

import math
from typing import Any

import numpy as np

from inif.base.ranges import Ints
from inif.tokens.table import TABLE, Codes
from inif.view.inspector import shortened
from inif.view.wire import Payload

_MAX_EDGES = 50_000
_MAX_LABEL_CHARS = 200
_EDGE_THRESHOLD = 0.98


def is_prompt_of(graph: Any, codes: Codes) -> bool:
    """Whether a sample with these tokens begins with the graph's."""
    return np.array_equal(TABLE.ids(codes[: graph.counts.tokens]), graph.input_tokens)


def graph_payload(graph: Any, positions: Ints, codes: Codes, threshold: float) -> Payload:
    """`graph` is an `AttributionGraph`. Its token i is at `positions[i]` among the sample's `codes`."""
    counts, nodes, influences = graph.counts, graph.nodes, graph.influence()
    if len(positions) < counts.tokens:
        raise ValueError(f"the graph has {counts.tokens} tokens, and its row only {len(positions)}")
    pruned = graph.prune(threshold, max(threshold, _EDGE_THRESHOLD))
    rows = pruned.node_mask.nonzero()[0]
    strongest = np.arange(len(pruned.scores))
    if len(strongest) > _MAX_EDGES:
        strongest = np.argpartition(-pruned.scores, _MAX_EDGES)[:_MAX_EDGES]
    strongest = strongest[np.argsort(-pruned.scores[strongest], kind="stable")]

    values = np.full(counts.total, np.nan)
    values[: counts.features] = graph.activation_values[graph.selected_features]
    values[counts.first_logit :] = graph.logit_probabilities
    labels = list(nodes.labels)
    labels[counts.first_token : counts.first_logit] = TABLE.strings(codes[positions[: counts.tokens]])
    return {
        "nodes": [
            {
                "row": row,
                "kind": str(nodes.kinds[row]),
                "layer": int(nodes.layers[row]),
                "position": int(positions[nodes.positions[row]]),
                "label": shortened(labels[row], _MAX_LABEL_CHARS),
                "id": str(nodes.ids[row]),
                "value": _finite(values[row]),
                "influence": float(influences[row]),
                "imported": _finite(graph.metadata.cumulative_influence.get(row, math.nan)),
            }
            for row in rows.tolist()
        ],
        "sources": rows.searchsorted(pruned.sources[strongest]).astype(np.int32),
        "targets": rows.searchsorted(pruned.targets[strongest]).astype(np.int32),
        "weights": pruned.weights[strongest],
        "scores": pruned.scores[strongest].astype(np.float32),
        "edgeCount": len(pruned.scores),
    }


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
