"""Graphs made up for tests."""

import json

import numpy as np

from inif.analysis.graph import AttributionGraph


def random_graph(seed, *, features=40, layers=4, tokens=5, logits=3, density=0.4):
    """Edges run up the layers and never back along the text, as in a transformer."""
    rng = np.random.default_rng(seed)
    active = np.column_stack([rng.integers(0, size, features * 2) for size in (layers, tokens, 2**40)])
    total = features + (layers + 1) * tokens + logits
    columns = {
        "input_string": "".join(f" w{position}" for position in range(tokens)),
        "input_tokens": rng.integers(0, 1000, tokens),
        "active_features": active,
        "adjacency_matrix": np.zeros((total, total), np.float32),
        "selected_features": rng.permutation(len(active))[:features],
        "activation_values": rng.random(len(active)),
        "logit_target_ids": np.arange(logits),
        "logit_target_tokens": [f" out{rank}" for rank in range(logits)],
        "logit_probabilities": np.sort(rng.dirichlet(np.ones(logits + 1)))[:0:-1],
        "graph_vocab_size": 1000,
        "graph_metadata": json.dumps({"tokens": [f" w{position}" for position in range(tokens)]}),
    }
    nodes = AttributionGraph(**columns).nodes
    possible = (nodes.layers[:, None] > nodes.layers) & (nodes.positions[:, None] >= nodes.positions)
    possible &= np.isin(nodes.kinds, ["feature", "logit"])[:, None] & (rng.random((total, total)) < density)
    return AttributionGraph(**columns | {"adjacency_matrix": possible * rng.normal(size=(total, total)) ** 3})


def neuronpedia_file():
    """ "The cat" in two layers: "cat" feeds two features in turn, which feed " sat" with an error."""

    def node(node_id, kind, layer, position, **more):
        return {"node_id": node_id, "feature_type": kind, "layer": layer, "ctx_idx": position} | more

    links = [
        ("E_7_1", "0_90000_1", 2),
        ("0_90000_1", "1_3_1", -1.5),
        ("1_3_1", "3_9_1", 3),
        ("0_1_1", "3_9_1", 1),
    ]
    return {
        "metadata": {"slug": "cat", "scan": "tiny", "prompt_tokens": ["The", " cat"], "prompt": "The cat"},
        "nodes": [
            node(
                "0_90000_1", "cross layer transcoder", "0", 1, feature=4050135000, clerp="pets", activation=2
            ),
            node("1_3_1", "cross layer transcoder", "1", 1, feature=13, clerp="", influence=0.4),
            node("0_1_1", "mlp reconstruction error", "1", 1, feature=-1),
            node("E_7_1", "embedding", "E", 1, feature=1),
            node("3_9_1", "logit", "3", 1, feature=9, token_prob=0.5, clerp='Output " "sat"" (p=0.500)'),
        ],
        "links": [dict(zip(("source", "target", "weight"), link, strict=True)) for link in links],
    }
