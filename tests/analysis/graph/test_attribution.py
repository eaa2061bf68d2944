import dataclasses
import json

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from inif.analysis.graph import COLUMNS, AttributionGraph
from tests.analysis.graph.graphs import random_graph
from tests.widget.documents import SMALL_MODEL


@pytest.mark.parametrize("features", [0, 40])
@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, torch.tensor])
def test_columns_come_back_from_arrays_lists_and_tensors(convert, features):
    graph = random_graph(0, features=features)
    columns = graph.to_columns()
    assert len(columns) == len(COLUMNS) == 13
    row = {name: convert(cell) if isinstance(cell, np.ndarray) else cell for name, cell in columns.items()}
    assert AttributionGraph.from_columns(row | {"sample_id": "a"}) == graph != random_graph(1)


def test_nodes_are_features_errors_tokens_and_logits():
    graph = random_graph(0, features=2, layers=2, tokens=2, logits=1)
    nodes = graph.nodes
    assert nodes.kinds.tolist() == [*["feature"] * 2, *["error"] * 4, "token", "token", "logit"]
    assert (nodes.layers[2:].tolist(), nodes.positions[2:].tolist()) == (
        [0, 0, 1, 1, -1, -1, 2],
        [0, 1, 0, 1, 0, 1, 1],
    )
    first = graph.active_features[graph.selected_features[0]].tolist()
    assert [nodes.layers[0], nodes.positions[0], nodes.ids[0]] == first
    assert nodes.labels[-3:] == [" w0", " w1", " out0"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"adjacency_matrix": np.zeros((69, 69))}, r"shape \(69, 69\), but must be square"),
        ({"adjacency_matrix": np.full((68, 68), np.nan)}, "adjacency_matrix holds NaN"),
        ({"input_tokens": [0.5] * 5}, "input_tokens: expected int64, not float64"),
        ({"input_tokens": []}, "at least one"),
        ({"selected_features": np.full(40, 80)}, "must be rows of the 80"),
        ({"activation_values": np.zeros(40)}, "for each of activation_values"),
        ({"active_features": np.full((80, 3), 4)}, "leave the 4 layers"),
        ({"logit_target_tokens": []}, "differ in length"),
        ({"input_string": None}, "lacks input_string"),
    ],
)
def test_columns_that_do_not_fit_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        AttributionGraph.from_columns(random_graph(0).to_columns() | change)


def test_a_graph_passes_through_circuit_tracer(tracer, tmp_path):
    graph = dataclasses.replace(random_graph(0), graph_scan_json='["a", "b"]')
    theirs = graph.to_circuit_tracer()
    theirs.cfg.dtype, theirs.cfg.d_model = torch.bfloat16, 64
    theirs.to_pt(tmp_path / "graph.pt")
    back = AttributionGraph.from_circuit_tracer(tracer.Graph.from_pt(tmp_path / "graph.pt"))
    assert back == dataclasses.replace(graph, graph_cfg_json=back.graph_cfg_json, graph_metadata="{}")
    assert json.loads(back.graph_cfg_json)["n_layers"] == 4
    assert back.to_circuit_tracer().cfg == theirs.cfg
    with pytest.raises(ValueError, match="give from_circuit_tracer a tokenizer"):
        back.to_document()


def test_a_tokenizer_and_the_selected_activations_complete_a_circuit_tracer_graph(tracer):
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    theirs = random_graph(0).to_circuit_tracer()
    theirs.input_tokens = torch.tensor(tokenizer.encode("One two three four five"))
    theirs.activation_values = theirs.activation_values[theirs.selected_features].bfloat16()
    graph = AttributionGraph.from_circuit_tracer(theirs, tokenizer)
    assert graph.to_document().find("two three").texts == [" two three"]
    assert graph.activation_values[graph.selected_features].tolist() == theirs.activation_values.tolist()
