"""An export looks as the live view does, and says where its values come from."""

import random

import numpy as np
from playwright.sync_api import expect

from inif import SourceEval
from inif.base.records import PADDING_SOURCE
from inif.samples.provenance import Maker, record
from tests.widget.documents import cities, deep_lens, document_of, sample_of


def uneven():
    """Ranges that differ a thousandfold, 40 categories, and an extra that is text in one sample only."""
    rng = random.Random(0)
    samples = [sample_of(f"s{number}", [" w"] * 30) for number in range(10)]
    for number, sample in enumerate(samples):
        sample.set_extras("size", [rng.random() * 10 ** (number % 4) for _ in range(30)])
        sample.set_extras(
            "kind", [f"k{4 * number + rng.randrange(4 + 20 * (number == 3))}" for _ in range(30)]
        )
        sample.set_extras("mixed", [number, "text" if number == 2 else 2.5], [0, 1])
    return document_of(*samples)


def test_each_sample_has_its_own_scale_until_one_is_chosen_for_all(opened):
    doc = uneven()
    view = opened(doc, color_by="size")
    sizes = [[token.size for token in sample.tokens] for sample in doc.samples]
    own, shared = (float(f"{np.percentile(it, 98, method='nearest'):.2g}") for it in (sizes[0], sizes))
    legend = view.root.locator(".inif-toolbar .inif-legend")
    expect(legend).to_have_attribute("aria-label", f"Legend: from 0 to {own:g}")
    view.button("One scale for all samples").click()
    expect(legend).to_have_attribute("aria-label", f"Legend: from 0 to {shared:g}")
    view.button("One scale for all samples").click()
    view.choose("Colour by", "Colour: kind")
    expect(legend.get_by_role("listitem")).to_have_text(["k0", "k1", "k2", "k3"])


def test_each_lens_and_extra_names_the_model_that_made_it(opened):
    doc = deep_lens(4, 3)
    sample = doc.samples[0]
    sample.set_extras("small_lens", [{"layer_0": "other"}] * 4)
    sample.set_extras("logprob", [-1.0] * 4)
    record(sample, "small_lens", Maker("distilgpt2", "logit_lens"))
    record(sample, "logprob", Maker("pythia", "logprob"))
    view = opened(doc, color_by="logprob")
    maker = view.root.locator(".inif-toolbar .inif-maker")
    expect(maker).to_have_text("by pythia")
    expect(view.cell(1, 0)).to_have_text("1:0")
    view.choose("Lens", "small_lens by distilgpt2")
    expect(view.cell(1, 0)).to_have_text("other")
    view.choose("Colour by", "Colour: small_lens.top")
    expect(maker).to_have_text("by distilgpt2")
    view.token(0).click()
    view.press("i")
    expect(view.root.get_by_role("dialog")).to_contain_text("Computed by")
    expect(view.root.get_by_role("dialog")).not_to_contain_text("computed_by")


def test_padding_is_faint_and_is_no_tag(opened):
    doc = cities()
    doc.samples[0].annotate("padding", [(0, 2)], {"source": PADDING_SOURCE})
    view = opened(doc)
    expect(view.token(1)).to_have_css("opacity", "0.6")
    expect(view.token(2)).to_have_css("opacity", "1")
    expect(view.root).not_to_contain_text("padding")


def test_a_grade_does_not_read_as_a_choice(opened):
    scores = [{"scorer": "choice", "value": "C", "answer": "A"}]
    doc = document_of(sample_of("a", "Which?", target="A", scores=scores))
    doc.metadata.source_eval = SourceEval(framework="inspect_ai")
    view = opened(doc)
    expect(view.root.get_by_role("list", name="Sample")).to_contain_text("choicecorrecttargetA")
    view.press("i")
    expect(view.root.get_by_role("dialog")).to_contain_text('correct (stored as "C")')


def test_the_lens_keeps_its_place_in_a_like_sample(opened):
    doc = cities()
    for sample in doc.samples:
        sample.set_extras("logit_lens", [{"layer_0": "x"}] * len(sample.tokens))
    view = opened(doc)
    view.token(5).click()
    cursor = view.root.locator('[data-layer="token"] [data-cursor="true"]')
    for _ in range(2):
        view.press("j")
        expect(cursor).to_have_attribute("data-column", "3")
        expect(cursor).to_have_text("in")


def test_one_token_with_more_layers_leaves_no_gap_in_the_others(opened):
    doc = deep_lens(6, 24)
    sparse = {f"layer_{layer}": "x" for layer in (0, 4, 8, 12, 16, 20, 23)}
    doc.samples[0].set_extras("logit_lens", [sparse] * 5, range(1, 6))
    view = opened(doc)
    view.choose("Layers", "Layers: 4 of 24")
    expect(view.root.locator('[data-state][data-column="2"]')).to_have_text(["x"] * 4)


def test_doubts_about_a_sample_stand_beside_its_text(opened):
    doc = cities()
    doc.samples[0].metadata = {"invalidation": {"author": "QA", "reason": "bad target"}}
    view = opened(doc)
    expect(view.root.get_by_role("note")).to_contain_text("bad target")
    view.press("j")
    expect(view.root.get_by_role("note")).to_have_count(0)
