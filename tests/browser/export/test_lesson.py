"""An export that holds a whole lesson."""

import json

from playwright.sync_api import expect

from inif.analysis import AttributionGraph, compare
from inif_widget import Explorer
from tests.analysis.graph.graphs import neuronpedia_file
from tests.lens.made_up import add_lens, store_of
from tests.widget.documents import cities
from tests.widget.stores import city_store


def test_notes_charts_and_chosen_columns_are_in_one_file(opened, tmp_path):
    doc = cities()
    doc.find("Paris").tag("city"), doc.find("The").tag("article"), doc.find(" is").tag("verb")
    by_tag = compare(doc, "logprob", tags=["city", "article", "verb"])
    view = opened(
        doc,
        store=city_store(doc, tmp_path / "store"),
        color_by="norm(5)",
        columns=["norm", "attention(1, 2)", "attention(0, 1)", "abs(logprob)"],
        notes={"eiffel": "Where is <b>it</b>?", "prado": "And this?"},
        charts={"By tag": by_tag, "By verdict": compare(doc, "logprob", verdict=True)},
    )
    expect(view.root.get_by_role("note")).to_have_text("Where is <b>it</b>?")
    expect(view.root.locator(".inif-table td:first-child")).to_have_text([row["group"] for row in by_tag])
    view.choose("Second group", "verb")
    [row] = by_tag.difference("city", "verb")
    expect(view.root.locator(".inif-difference b").first).to_have_text(
        f"{row['difference']:.3g}".replace("-", "−")
    )
    view.choose("Chart", "By verdict")
    expect(view.root.locator(".inif-table td:first-child")).to_have_text(["fail", "pass"])

    stored = view.root.get_by_role("list", name="Store")
    view.token(3).click()
    expect(stored).to_have_text("norm(5)503")
    view.root.get_by_role("slider", name="Layer").fill("2")
    expect(stored).to_have_text("norm(11)1103")
    view.choose("Colour by", "Colour: store.attention")
    view.choose("Head", "Head: 1")
    view.token(3).hover()
    expect(view.root.get_by_role("list", name="Strongest sources").locator("li").first).to_contain_text("124")
    view.choose("Colour by", "Colour: abs(logprob)")
    view.token(3).hover()
    expect(view.root.locator(".inif-hints").last).to_have_text("abs(logprob) at 3: 1.5")
    view.token(3).click()
    view.press("j")
    expect(view.root.get_by_role("note")).to_have_count(0)


def test_a_graph_is_pruned_as_python_prunes_it(opened, tmp_path):
    (path := tmp_path / "cat.json").write_text(json.dumps(neuronpedia_file()))
    graph = AttributionGraph.from_neuronpedia(path)
    view = opened(graph.to_document(), graph=graph)
    for percent in (100, 30):
        view.root.get_by_role("slider", name="Threshold").fill(str(percent))
        pruned = graph.prune(percent / 100, max(percent / 100, 0.98))
        expect(view.root.locator(".inif-graph-size")).to_contain_text(f"{pruned.node_mask.sum()} nodes")


def test_the_export_of_an_explorer_opens_where_that_is_with_the_stored_lens(opened, tmp_path):
    doc = cities()
    for sample in doc.samples:
        add_lens(sample)
    explorer = Explorer(cities(), store=store_of(doc, tmp_path / "store", "logit_lens"), sample_id="louvre")
    explorer.selection = [(2, 4)]
    explorer.save_html(path := tmp_path / "page.html")
    explorer.close()
    view = opened(path.read_text("utf-8"))
    expect(view.root.locator('.inif-sample[aria-selected="true"]')).to_contain_text("louvre")
    expect(view.root.locator(".inif-selected-count")).to_contain_text("[2, 4)")
    expect(view.cell(2, 3)).to_have_text(doc.samples[1].tokens[2].logit_lens["layer_3"]["top_k"][0]["token"])
