"""The Graph tab."""

import itertools
import json
import re

import pytest
from playwright.sync_api import expect

from inif.analysis import AttributionGraph
from tests.analysis.graph.graphs import neuronpedia_file
from tests.browser.charts import saved, texts_in
from tests.browser.test_page import serious_violations

IMPORTS = "from inif.analysis import AttributionGraph, write_graphs\n"
DRAWN = "all => all.map(it => it.getBoundingClientRect().toJSON())"
HOSTILE = "<img src=x onerror=a()>"


@pytest.fixture
def view(notebook, tmp_path):
    (path := tmp_path / "cat.json").write_text(json.dumps(neuronpedia_file()).replace("pets", HOSTILE))
    view = notebook.show(f"{IMPORTS}w = Explorer(AttributionGraph.from_neuronpedia({str(path)!r})); w")
    view.root.get_by_role("slider", name="Threshold").fill("100")
    expect(view.root.locator(".inif-graph-size")).to_have_text("6 nodes, 4 edges")
    return view


def node(view, name):
    return view.root.locator(".inif-nodes").get_by_role("button", name=name)


def lit_weights(view):
    paths = view.root.locator(".inif-edges.inif-lit path")
    return sorted(paths.evaluate_all("all => all.map(it => Number(it.dataset.weight))"))


def test_a_node_lights_its_edges_and_its_token(view):
    expect(view.tab("Graph")).to_have_attribute("aria-selected", "true")
    expect(node(view, "layer 0")).to_have_text(HOSTILE)
    node(view, "layer 0").hover()
    expect(view.root.locator(".inif-token.inif-lit")).to_have_text(" cat")
    assert lit_weights(view) == [-1.5, 2]
    facts = view.root.get_by_role("list", name="Node").get_by_role("listitem")
    expect(facts).to_have_text(["index 90000", "activation 2", "influence 0.375"])
    expect(view.root.get_by_role("list", name="Inputs")).to_have_text("cat2")
    expect(view.root.get_by_role("list", name="Outputs")).to_have_text("#3L1−1.5")

    heights = [node(view, name).bounding_box()["y"] for name in ("logit", "#3", "layer 0", "token cat")]
    assert heights == sorted(heights)
    view.page.mouse.move(0, 0)
    expect(view.root.locator(".inif-token.inif-lit")).to_have_count(0)

    # The error has a tenth of the influence.
    view.root.get_by_role("slider", name="Threshold").fill("80")
    expect(view.root.locator(".inif-graph-size")).to_have_text("5 nodes, 3 edges")
    expect(node(view, "error, layer")).to_have_count(0)


def test_a_saved_graph_has_its_key_and_its_names_as_text(view):
    texts = texts_in(saved(view, "Graph"))
    assert {"raises", "lowers", "feature"} <= set(texts)
    assert any(text.startswith(HOSTILE[:5]) for text in texts)


def test_the_keyboard_walks_the_graph(notebook, view):
    view.button("Close the panel").focus()
    view.press("Tab")
    expect(node(view, "logit")).to_be_focused()
    assert lit_weights(view) == [1, 3]
    view.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowLeft")
    expect(node(view, "token The")).to_be_focused()
    expect(view.root.locator(".inif-token.inif-lit")).to_have_text("The")
    view.press("ArrowRight", "Enter")
    view.settle()
    assert notebook.value("w.selection") == [(1, 2)]
    view.root.get_by_role("list", name="Outputs").get_by_role("button").press("Enter")
    expect(node(view, "layer 0")).to_be_focused()
    view.press("Escape")
    expect(view.text).to_be_focused()
    assert lit_weights(view) == []


def test_real_graphs_from_a_store_are_legible_in_both_themes(notebook, shared_data, tmp_path):
    paths = sorted(map(str, shared_data.glob("graphs/*.json")))
    view = notebook.show(
        f"{IMPORTS}graphs = list(map(AttributionGraph.from_neuronpedia, {paths}))\n"
        "doc = document_of(*(graph.to_sample() for graph in graphs), sample_of('bare', 'No graph'))\n"
        f"w = Explorer(doc, store=write_graphs({str(tmp_path / 'store')!r}, zip(doc.samples, graphs))); w"
    )
    try:
        for number, (path, theme) in enumerate(zip(paths, ("Dark", "Light"), strict=True)):
            notebook.set_theme(theme)
            notebook.execute(f"w.sample = doc.samples[{number}]")
            graph = AttributionGraph.from_neuronpedia(path)
            pruned, nodes = graph.prune(), view.root.locator("[data-node]")
            expect(nodes).to_have_count(int(pruned.node_mask.sum()))
            boxes = nodes.evaluate_all(DRAWN)
            assert not [pair for pair in itertools.combinations(boxes, 2) if overlap(*pair)]
            frame = view.root.locator(".inif-graph-view")
            assert frame.evaluate(
                "it => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight"
            )
            features = view.root.locator('[data-kind="feature"]')
            assert features.locator("text").count() > 0.9 * features.count()
            assert serious_violations(view) == []

            node(view, re.compile(f"^logit {graph.logit_target_tokens[0].strip()},")).hover()
            expect(view.root.get_by_role("list", name="Inputs")).to_be_visible()
            assert lit_weights(view) == sorted(pruned.weights[pruned.targets == graph.counts.first_logit])
            view.page.mouse.move(0, 0)
    finally:
        notebook.set_theme("Light")
    notebook.execute("w.sample_id = 'bare'")
    expect(view.root.get_by_role("tabpanel")).to_have_text("This sample has no graph.")


def overlap(one, other):
    """By more than the two pixels at which boxes may touch."""
    across = min(one["right"], other["right"]) - max(one["left"], other["left"])
    return min(across, min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])) > 2
