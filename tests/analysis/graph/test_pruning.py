import dataclasses

import numpy as np
import pytest

from inif.analysis.graph import AttributionGraph
from tests.analysis.graph.graphs import random_graph

THRESHOLDS = [(0.8, 0.98), (0.5, 0.8), (0.95, 0.9), (0.3, 0.3), (0.0, 0.0)]


def assert_agrees(graph, tracer, thresholds):
    theirs = graph.to_circuit_tracer()
    for pair in thresholds:
        expected, found = tracer.prune_graph(theirs, *pair), graph.prune(*pair)
        assert found.node_mask.tolist() == expected.node_mask.tolist(), pair
        # It leaves marks on edges that weigh nothing, where nothing has any influence.
        assert (found.edge_mask == (expected.edge_mask.numpy() & (graph.adjacency_matrix != 0))).all(), pair


@pytest.mark.parametrize("seed", range(20))
def test_pruning_agrees_with_circuit_tracer(tracer, seed):
    assert_agrees(random_graph(seed, features=20 + 10 * seed, density=0.1 + seed / 25), tracer, THRESHOLDS)


@pytest.mark.parametrize("name", ["meow-clt", "bee-insect-clt"])
def test_real_graphs_are_pruned_as_by_circuit_tracer(tracer, shared_data, name):
    graph = AttributionGraph.from_neuronpedia(shared_data / "graphs" / f"{name}.json")
    assert_agrees(graph, tracer, [*THRESHOLDS, (1.0, 1.0)])


def test_influence_is_the_sum_over_all_paths():
    graph = random_graph(1)
    weights = np.abs(graph.adjacency_matrix.astype(float))
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    seeds = np.append(np.zeros(len(shares) - 3), graph.logit_probabilities)
    expected = seeds @ np.linalg.inv(np.eye(len(shares)) - shares) - seeds
    assert graph.influence() == pytest.approx(expected, abs=1e-6)


def test_kept_edges_have_their_signed_weights():
    graph = random_graph(2)
    pruned = graph.prune()
    assert (pruned.weights == graph.adjacency_matrix[pruned.edge_mask]).all()
    assert pruned.weights.min() < 0 < pruned.scores.min()


def test_a_graph_without_edges_keeps_only_tokens_and_logits():
    graph = random_graph(3, density=0)
    assert set(graph.nodes.kinds[graph.prune().node_mask]) == {"token", "logit"}


def test_a_cycle_and_a_wrong_threshold_are_refused():
    graph = random_graph(4)
    looped = graph.adjacency_matrix.copy()
    looped[0, 1] = looped[1, 0] = 1
    with pytest.raises(ValueError, match="has a cycle"):
        dataclasses.replace(graph, adjacency_matrix=looped).influence()
    with pytest.raises(ValueError, match="node_threshold is a share"):
        graph.prune(80)
