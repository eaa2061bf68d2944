import json
from math import isqrt

import numpy as np
import pytest

from inif.analysis.graph import AttributionGraph
from tests.analysis.graph.graphs import neuronpedia_file


@pytest.fixture
def read(tmp_path):
    def through_a_file(content, encoding="utf-8"):
        (tmp_path / "graph.json").write_text(json.dumps(content), encoding)
        return AttributionGraph.from_neuronpedia(tmp_path / "graph.json")

    return through_a_file


def edges(graph):
    nodes = graph.nodes
    names = [f"{kind} {layer}" for kind, layer in zip(nodes.kinds, nodes.layers, strict=True)]
    return {
        (names[source], names[target]): graph.adjacency_matrix[target, source]
        for target, source in np.argwhere(graph.adjacency_matrix)
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_becomes_columns_and_a_document(read, encoding):
    graph = read(neuronpedia_file(), encoding)
    assert graph.active_features.tolist() == [[0, 1, 90000], [1, 1, 3]]
    assert edges(graph) == {
        ("token -1", "feature 0"): 2,
        ("feature 0", "feature 1"): -1.5,
        ("feature 1", "logit 2"): 3,
        ("error 1", "logit 2"): 1,
    }
    assert (graph.nodes.labels[0], graph.logit_target_tokens) == ("pets", [' "sat"'])
    assert graph.metadata.cumulative_influence == {1: 0.4}
    document = graph.to_document()
    assert (document.metadata.model.name, document.samples[0].id) == ("tiny", "cat")
    assert [(token.token, token.id) for token in document.samples[0].tokens] == [("The", -1), (" cat", 7)]


def test_the_feature_number_is_unpaired_where_the_id_says_nothing(read):
    renamed = json.loads(json.dumps(neuronpedia_file()).replace("0_90000_1", "a").replace("1_3_1", "b"))
    assert read(renamed).active_features[:, 2].tolist() == [90000, 3]


def test_a_feature_and_an_error_with_one_id_keep_their_own_links(read):
    twins = json.loads(json.dumps(neuronpedia_file()).replace("0_90000_1", "0_1_1"))
    assert edges(read(twins)) == edges(read(neuronpedia_file()))
    del twins["links"][2]
    with pytest.warns(UserWarning, match="1 link of this graph may start at either"):
        read(twins)


def test_a_file_without_probabilities_opens_and_invents_none(read):
    file = neuronpedia_file()
    del file["nodes"][-1]["token_prob"]
    whole = read(neuronpedia_file())
    assert read(file) == whole
    file["nodes"][-1]["clerp"] = "sat"
    graph = read(file)
    assert np.isnan(graph.logit_probabilities).tolist() == [True]
    np.testing.assert_allclose(graph.influence(), whole.influence() / 0.5)
    assert graph.prune().sources.tolist() == whole.prune().sources.tolist()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.pop("links"), "not a Neuronpedia graph: .*`links`"),
        (lambda file: file["metadata"].clear(), "prompt_tokens"),
        (lambda file: file["nodes"][0].update(ctx_idx=2), "outside the prompt"),
        (lambda file: file["nodes"][0].update(layer="x"), "not a number"),
        (lambda file: file["nodes"][0].update(layer="99999"), "the limit is 32,768"),
        (lambda file: file["nodes"][0].update(node_id="1_3_1"), "two nodes have the id"),
        (lambda file: file["nodes"].pop(), "no logit"),
        (lambda file: file["nodes"][-1].update(token_prob=2), "outside 0 to 1"),
        (lambda file: file["links"][0].update(source="gone"), "'gone', which is not among"),
        (lambda file: file["links"][0].update(weight=1e99), "NaN or infinite"),
    ],
)
def test_a_damaged_file_is_refused_by_name(read, damage, message):
    file = neuronpedia_file()
    damage(file)
    with pytest.raises(ValueError, match=rf"graph\.json: .*{message}"):
        read(file)


@pytest.mark.parametrize(("name", "top"), [("meow-clt", " meow"), ("bee-insect-clt", " insect")])
def test_real_files_keep_every_feature_and_link(shared_data, name, top):
    path = shared_data / "graphs" / f"{name}.json"
    file, graph = json.loads(path.read_text()), AttributionGraph.from_neuronpedia(path)
    assert (graph.counts.layers, graph.logit_target_tokens[0]) == (26, top)
    weights = np.float32([link["weight"] for link in file["links"]])
    assert (graph.adjacency_matrix[graph.adjacency_matrix != 0] == weights).all()
    features = [node for node in file["nodes"] if node["feature_type"] == "cross layer transcoder"]
    for node, (layer, position, index) in zip(features, graph.active_features.tolist(), strict=True):
        assert (layer + index, position) == ((isqrt(8 * node["feature"] + 1) - 1) // 2, node["ctx_idx"])
    assert graph.nodes.labels[: len(features)] == [node["clerp"] for node in features]
