"""Named lenses, tracked tokens and numbers by layer in the grid. The widget has the same components."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.lab import View
from inif.analysis import ColCfg, write_store
from inif.samples import provenance
from tests.browser.charts import drawn
from tests.lens.made_up import add_lens, label, ranks_of
from tests.widget.documents import document_of, lensed, sample_of


def two_lenses(length=60):
    """The document, and the log-probabilities behind its logit lens and its tuned lens."""
    sample = sample_of("a", [f" t{at}" for at in range(length)])
    plain = add_lens(sample, track=[7])
    tuned = add_lens(sample, "tuned_lens", seed=1, layers=[1, 3], track=[7], target=4)
    provenance.record(sample, "logit_lens", provenance.Maker("tiny", "logit_lens"))
    provenance.record(sample, "tuned_lens", provenance.Maker("tiny", "logit_lens", lens="tuned"))
    return document_of(sample), plain, tuned


def test_one_lens_has_no_switch(opened):
    view = opened(lensed())
    expect(view.cell(2, 3)).to_be_visible()
    expect(view.root.get_by_label("Lens", exact=True)).to_have_count(0)


def test_the_chart_the_inspector_and_the_colours_follow_the_switch(opened):
    doc, _, tuned = two_lenses()
    view = opened(doc, color_by="lens.entropy(2)")
    view.token(2).click()
    view.choose("Lens", "tuned_lens by tiny through a tuned lens")
    expect(view.root.get_by_role("rowheader")).to_have_text(["token", "1", "3", "next"])
    expect(view.cell(2, 1)).to_have_text(label(tuned[2, 0].argmax()))
    expect(view.root.get_by_label("Colour by")).to_have_value('"tuned_lens.entropy"')
    predicts = view.root.locator(".inif-predicts")
    expect(predicts).to_contain_text(f"through a tuned lens{label(tuned[2, 1].argmax()).strip()}")
    view.choose("Plot", "rank")
    assert drawn(view, "#7", log=True) == ([1, 3], pytest.approx(ranks_of(tuned)[2, :, 7], rel=0.02))
    for option, token_id in (("the sample\u2019s target", 4), ("“ w7”", 7)):
        view.choose("Colour cells by", f"Cells: rank of {option}")
        cells = view.root.locator('[data-column="5"][data-state]')
        expect(cells).to_have_text(list(map(str, ranks_of(tuned)[5, :, token_id])))


def test_two_lenses_are_lined_up_and_move_together(opened):
    doc, plain, tuned = two_lenses()
    view = opened(doc)
    view.choose("Lens", "logit_lens beside tuned_lens")
    left, right = (View(view.root.locator(".inif-side").nth(side)) for side in (0, 1))
    for side in (left, right):
        expect(side.root.get_by_role("rowheader")).to_have_text(["token", "0", "1", "2", "3", "next"])
    for layer in (0, 2):
        expect(right.cell(1, layer)).to_have_attribute("data-state", "gap")
    right.cell(1, 1).click()
    view.press("End")
    expect(left.cell(59, 1)).to_have_text(label(plain[59, 1].argmax()))
    expect(right.cell(59, 1)).to_have_text(label(tuned[59, 0].argmax()))
    assert left.cell(59, 1).bounding_box()["y"] == right.cell(59, 1).bounding_box()["y"]
    expect(view.root.get_by_role("region", name="Trajectories")).to_contain_text("t59 tuned_lens")
    expect(view.root.get_by_role("list", name="Predicts next")).to_have_count(2)
    left.root.get_by_role("grid").evaluate("grid => grid.scrollTo(0, 0)")
    expect(right.cell(0, 3)).to_be_visible()


def test_signed_numbers_by_token_and_by_head(opened):
    sample = sample_of("a", [f" t{at}" for at in range(5_000)])
    effect = np.zeros((5_000, 30))
    effect[1, 0], effect[2, 1], effect[4_999, 29] = 1, -0.5, 0.25
    sample.set_extras("effect", effect.tolist())
    sample.set_extras("heads", [[[0, 0, 2], [0, -1, 0]], [[0, 0, 0], [1.5, 0, 0]]], [1, 2])
    view = opened(document_of(sample))
    view.tab("Lens").click()
    expect(view.root.get_by_role("img", name="Cells: from \u22121 to 1")).to_be_visible()
    expect(view.cell(1, 0)).to_have_css("background-color", re.compile(r"249, 140, 36, 0\.(69|7)"))
    expect(view.cell(2, 1)).to_have_css("background-color", "rgba(59, 130, 246, 0.4)")
    expect(view.cell(2, 1)).to_have_text("\u22120.50")
    view.cell(2, 1).click()
    expect(view.root.locator(".inif-status")).to_contain_text("[2, 3)")
    view.press("End", *["ArrowDown"] * 28)
    expect(view.cell(4_999, 29)).to_have_text("0.25")
    assert view.root.locator("*").count() < 3_000

    view.choose("Lens", "heads")
    for position, head, layer, text in ((1, 2, 0, "2.00"), (2, 0, 1, "1.50")):
        view.text.evaluate("text => text.scrollTo(0, 0)")
        view.token(position).click()
        expect(view.cell(head, layer)).to_have_text(text)
    expect(view.cell(0, 1)).to_have_attribute("title", "Layer 1, head 0: 1.5")


def test_a_stores_named_columns_are_drawn_under_their_labels(opened, tmp_path):
    doc = document_of(sample_of("a", "one two three"))
    labels = {"layer": ["in", "out"], "head": [3, 7]}
    schema = {
        "heads": ColCfg("float32", axes=["layer", "head"], labels=labels),
        "effect": ColCfg("float32", axes=["token", "layer"], labels={"layer": [4]}),
    }
    cells = {"positions": [1, 2], "heads": [[0, 1], [-1, 0]], "effect": [[0.5], [1]]}
    store = write_store(tmp_path / "store", schema, [(doc.samples[0], cells)])
    view = opened(doc, store=store, columns=["heads", "effect"])
    view.tab("Lens").click()
    expect(view.root.get_by_role("rowheader")).to_have_text(["head", "in", "out"])
    expect(view.cell(0, 1)).to_have_attribute("title", "Layer out, head 3: \u22121")
    view.choose("Lens", "store.effect")
    expect(view.root.locator('[data-layer="4"] [data-column]')).to_have_text(["", "0.50", "1.00"])
