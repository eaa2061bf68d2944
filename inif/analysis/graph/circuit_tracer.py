"""Passing graphs to and from circuit-tracer, which is imported only on the way out."""

import dataclasses
import importlib
import json
import math
from typing import Any

from inif.base.optional import require

_TENSORS = (
    *("input_tokens", "active_features", "adjacency_matrix"),
    *("selected_features", "activation_values", "logit_probabilities"),
)
_UNKNOWN_SIZES = dict.fromkeys(("d_model", "d_head", "n_heads", "d_mlp"), 0)
_UNKNOWN_NAMES = dict.fromkeys(("tokenizer_name", "model_name", "original_architecture"), "")


def to_columns(graph: Any) -> dict[str, Any]:
    if not all(hasattr(graph, name) for name in (*_TENSORS, "logit_targets", "cfg")):
        raise ValueError(f"expected a Graph of circuit-tracer 0.5 or later, not this {type(graph).__name__}")
    activations = graph.activation_values
    if len(graph.active_features) != len(activations) == len(graph.selected_features):
        # Its documentation allows values for only the selected features.
        unknown = activations.new_full([len(graph.active_features)], math.nan)
        activations = unknown.index_copy(0, graph.selected_features.to(unknown.device), activations)
    return {name: getattr(graph, name) for name in _TENSORS} | {
        "activation_values": activations,
        "input_string": graph.input_string,
        "logit_target_ids": [int(target.vocab_idx) for target in graph.logit_targets],
        "logit_target_tokens": [target.token_str for target in graph.logit_targets],
        "graph_cfg_json": json.dumps(vars(graph.cfg), default=str),
        "graph_scan_json": json.dumps(graph.scan),
        "graph_vocab_size": graph.vocab_size,
    }


def from_columns(columns: dict[str, Any], layers: int) -> Any:
    torch = require("torch", extra="models")
    try:
        tracer = importlib.import_module("circuit_tracer.graph")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}; install it with: pip install --no-deps circuit-tracer "
            "(its own requirements would replace transformers with an older one)",
            name=error.name,
        ) from None
    size = columns["graph_vocab_size"]
    stored = json.loads(columns["graph_cfg_json"])
    config = _UNKNOWN_SIZES | _UNKNOWN_NAMES | {"d_vocab": size} | stored | {"n_layers": layers}
    dtypes = {str(dtype): dtype for dtype in vars(torch).values() if isinstance(dtype, torch.dtype)}
    config["dtype"] = dtypes.get(str(config.get("dtype")))
    known = {field.name for field in dataclasses.fields(tracer.UnifiedConfig)}
    targets = columns["logit_target_tokens"], columns["logit_target_ids"].tolist()
    return tracer.Graph(
        input_string=columns["input_string"],
        cfg=tracer.UnifiedConfig(**{name: value for name, value in config.items() if name in known}),
        logit_targets=list(map(tracer.LogitTarget, *targets)),
        scan=json.loads(columns["graph_scan_json"]),
        vocab_size=size,
        **{name: torch.tensor(columns[name]) for name in _TENSORS},
    )
