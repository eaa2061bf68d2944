"""What an explorer with a store sends, and what it refuses."""

import math

import pytest
from traitlets import TraitError

from inif.analysis import AttributionGraph, read_graph, write_graphs
from inif_widget import Explorer
from tests.analysis.graph.graphs import random_graph
from tests.widget.browser import Browser, Refused
from tests.widget.documents import cities, document_of, flat, sample_of
from tests.widget.stores import city_store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return city_store(cities(), tmp_path_factory.mktemp("stores") / 'the "cities"')


@pytest.fixture
def explorer(doc, store):
    return Explorer(doc, store=store.path)


def known(heat):
    return {position: value for position, value in enumerate(heat["values"]) if not math.isnan(value)}


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("surprise", {2: 3, 3: 4.5, 4: 6}),
        ("store.logprob", {2: 102, 3: 103, 4: 104}),
        ("norm", {2: 1102, 3: 1103, 4: 1104}),
        ("norm(5)", {2: 502, 3: 503, 4: 504}),
        ("states", {2: 10, 3: 15, 4: 20}),
        ("prev(loss)", {3: 12, 4: 13, 5: 14}),
        ("latents", {2: 2, 3: 0.5, 4: 0.5}),
        ("store.latents('late', 9)", {2: 0, 3: 8, 4: 0}),
        ("attention(0, 0, 3)", {2: 0, 3: 1, 4: 2}),
    ],
)
def test_a_key_colours_the_tokens_of_the_row(explorer, browser, key, expected):
    explorer.sample_id, explorer.color_by = "louvre", key
    assert known(browser.part("heat")) == expected
    explorer.sample_id = "prado"
    assert browser.part("heat") is None


def test_an_extra_comes_before_a_column_of_its_name(doc, explorer, browser):
    explorer.color_by = "logprob"
    assert known(browser.part("heat"))[2] == -1
    for sample in doc.samples:
        sample.remove_extras("logprob")
    explorer.refresh()
    assert known(browser.part("heat"))[2] == 102


def test_text_and_booleans_are_categories(explorer, browser):
    for key, categories in [("shape", ["lower", "upper"]), ("is odd", ["false", "true"])]:
        explorer.color_by = key
        assert browser.part("heat")["categories"] == categories


def test_only_one_token_s_sources_are_sent(explorer, browser):
    explorer.color_by = "attention"
    assert browser.part("heat") is None

    def sources(key, position):
        return browser.request("sources", sample=browser.key(1), key=key, position=position)

    heat = sources("attention(1, 2)", 3)
    assert (known(heat), heat["high"]) == ({0: 144, 1: 143, 2: 142, 3: 141}, 143)
    assert known(sources("near", 3)) == {2: 302, 3: 303, 4: 304}
    assert sources("attention", 0) is None


def test_the_inspector_lists_a_token_s_values_and_strongest_latents(browser):
    facts = browser.request("stored", sample=browser.key(0), key="store.norm(5)", position=2)
    assert {fact["label"]: fact["text"] for fact in facts} == {
        "surprise": "3",
        "logprob": "102",
        "prev(loss)": "11",
        "norm(5)": "502",
        "states(1, norm)": "10",
        "early #7": "2",
        "early #4000": "0.5",
        "shape": "upper",
        "is odd": "False",
        "reward": "0.25",
    }
    assert browser.request("latents", sample=browser.key(0), key="latents") == [[7, 2], [4000, 0.5]]


def test_a_script_repeats_a_search_of_the_store(doc, explorer, browser):
    assert browser.search("norm(5) < 504 and surprise > 2", "where")["count"] == 4
    browser.request("tag", target=browser.ticked([(browser.key(1), 2)]), name="found")
    script = explorer.to_script()
    assert "store=store).without([2])" in script
    names = {"doc": cities()}
    exec(script, names)
    assert flat(names["doc"]) == flat(doc) != flat(cities())


def test_a_wrong_store_or_slice_is_refused(doc, store, explorer, browser):
    with pytest.raises(ValueError, match="does not match the document"):
        Explorer(document_of(sample_of("eiffel", "Other words")), store=store)
    with pytest.raises(ValueError, match="must be an AnalysisStore"):
        Explorer(doc, store={})
    with pytest.raises(ValueError, match="there is no layer 4"):
        Explorer(doc, store=store, color_by="norm(4)")
    with pytest.raises(TraitError, match="did you mean"):
        explorer.color_by = "rewart"
    with pytest.raises(Refused, match="expected a number"):
        browser.request("color", key="norm(1 + 1)")
    assert explorer.color_by is None


def test_a_row_is_not_drawn_on_tokens_that_have_changed(doc, explorer, browser):
    explorer.color_by = "surprise"
    del doc.samples[0].tokens[0]
    explorer.refresh()
    assert browser.part("heat") is None
    with pytest.raises(Refused, match="'eiffel' has other tokens"):
        browser.request("stored", sample=browser.key(0), key=None, position=0)
    assert "has other tokens" in browser.search("surprise > 1", "where")["error"]["message"]


def test_a_graph_is_sent_pruned_from_a_store_or_by_itself(tmp_path):
    graph = random_graph(0)
    doc = graph.to_document()
    doc.samples.append(sample_of("bare", "No graph"))
    stored = Browser(Explorer(doc, store=write_graphs(tmp_path / "graphs", [(doc.samples[0], graph)])))
    assert stored.part("options")["store"] == {"views": [], "lens": False, "graphs": True, "model": None}
    assert stored.request("graph", sample=stored.key(1), threshold=0.6) is None
    sent = stored.request("graph", sample=stored.key(0), threshold=0.6)
    assert sent == Browser(Explorer(graph)).request("graph", sample=0, threshold=0.6)
    rows, pruned = [node["row"] for node in sent["nodes"]], graph.prune(0.6)
    assert rows == pruned.node_mask.nonzero()[0].tolist()
    assert sent["edgeCount"] == len(sent["weights"]) == len(pruned.weights)
    for source, target, weight in zip(sent["sources"], sent["targets"], sent["weights"], strict=True):
        assert graph.adjacency_matrix[rows[target], rows[source]] == weight
    assert sent["scores"] == sorted(sent["scores"], reverse=True)


def test_real_graphs_survive_a_trip_through_a_store(shared_data, tmp_path):
    graphs = list(map(AttributionGraph.from_neuronpedia, sorted(shared_data.glob("graphs/*.json"))))
    path = write_graphs(tmp_path / "graphs", [(graph.to_sample(), graph) for graph in graphs]).path
    store = Explorer(document_of(*(graph.to_sample() for graph in graphs)), store=path).store
    assert [read_graph(store, 0), read_graph(store, 1)] == graphs
    assert [row["graph"] for row in store] == graphs
