"""The views of a store. The numbers are those of tests/widget/stores.py."""

import math
import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_page import serious_violations
from tests.widget.documents import cities
from tests.widget.stores import city_store


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return str(city_store(cities(), tmp_path_factory.mktemp("stores") / "cities").path)


@pytest.fixture
def view(notebook, path):
    return notebook.show(f"doc = cities(); w = Explorer(doc, store={path!r}); w")


def reads(view, position, text):
    view.token(position).hover()
    expect(view.root.locator(".inif-hints")).to_have_text(
        re.compile(re.escape(f" at {position}: {text}") + "$")
    )


def expect_filled(view, positions):
    filled = view.root.locator('[data-pos][style*="background"]')
    expect(filled).to_have_count(len(positions))
    assert filled.evaluate_all("all => all.map(it => Number(it.dataset.pos))") == list(positions)


def strength(view, position):
    return float(re.findall(r"[\d.]+", view.token(position).get_attribute("style"))[3])


def test_without_a_store_nothing_of_it_shows(notebook):
    view = notebook.show("w = Explorer(cities(), color_by='logprob'); w.selection = [(1, 2)]; w")
    expect(view.root.get_by_role("tab")).to_have_text(["Logit lens", "Matches", "Compare", "History"])
    expect(view.root.locator(".inif-slice, .inif-stored")).to_have_count(0)


def test_a_column_of_tokens_colours_the_text_and_one_of_layers_has_a_slider(notebook, view):
    view.choose("Colour by", "Colour: store.surprise")
    reads(view, 3, "4.5")
    expect_filled(view, range(1, 17))
    expect(view.root.locator(".inif-slice")).to_have_count(0)

    view.choose("Colour by", "Colour: store.norm")
    reads(view, 3, "1103")
    slider = view.root.get_by_role("slider", name="Layer")
    slider.press("ArrowLeft")
    reads(view, 4, "504")
    assert notebook.value("w.color_by") == "store.norm(5)"
    notebook.run("w.color_by = 'norm(-3)'; w.sample_id = 'louvre'")
    expect(slider).to_have_attribute("aria-valuetext", "0")
    expect_filled(view, [2, 3, 4])
    notebook.run("w.sample_id = 'prado'")
    expect(view.root.locator(".inif-legend")).to_have_text("none in this sample")


def test_a_prediction_is_drawn_on_the_token_that_it_is_about(notebook, view):
    view.choose("Colour by", "Colour: store.loss")
    reads(view, 3, "12")
    expect_filled(view, range(1, 17))
    assert notebook.value("w.color_by") == "prev(store.loss)"
    view.root.get_by_label("On the predicted token").uncheck()
    reads(view, 3, "13")
    expect_filled(view, range(17))


def test_pairs_light_the_sources_of_the_token_that_is_pointed_at(view):
    view.choose("Colour by", "Colour: store.attention")
    view.choose("Head", "Head: 2")
    view.root.get_by_role("slider", name="Layer").fill("0")
    expect_filled(view, [])
    view.token(4).hover()
    expect_filled(view, range(5))
    reads(view, 4, "41")
    strongest = view.root.get_by_role("list", name="Strongest sources").get_by_role("listitem")
    expect(strongest).to_have_text(["The 45", "Eiffel 44", "Tower 43", "is 42"])
    # The scale ends at the strongest source after the first token, which is 44.
    expected = [0.08 + 0.5 * min(weight / 44, 1) for weight in (45, 44, 43, 42, 41)]
    assert [strength(view, source) for source in range(5)] == pytest.approx(expected, abs=0.006)

    view.token(2).click()
    view.page.mouse.move(0, 0)
    view.press("Escape", "ArrowRight")
    expect_filled(view, range(4))


def test_latents_and_wide_axes_have_pickers(notebook, view):
    view.choose("Colour by", "Colour: store.latents")
    options = view.root.get_by_role("combobox", name="Latent").get_by_role("option")
    expect(options).to_have_text(["Latent: max", "Latent: 7 (peak 2)", "Latent: 4000 (peak 0.5)"])
    view.choose("Latent", "Latent: 4000 (peak 0.5)")
    reads(view, 2, "0.5")
    view.token(2).click()
    view.root.get_by_title("Colour by early #7").click()
    reads(view, 2, "2")
    view.choose("Hook", "Hook: late")
    view.root.get_by_label("Latent number").fill("9")
    reads(view, 3, "8")
    assert notebook.value("w.color_by") == 'store.latents("late", 9)'
    assert serious_violations(view) == []

    view.choose("Colour by", "Colour: store.states")
    reads(view, 3, "15")
    view.root.get_by_label("Width number").fill("299")
    reads(view, 3, "12")


def test_the_slice_that_is_drawn_is_the_one_that_is_named(notebook, view):
    notebook.run("w.color_by = 'attention(1, 2, 3)'")
    expect(view.root.get_by_label("Source number")).to_have_value("3")
    view.root.get_by_role("slider", name="Layer").fill("0")
    reads(view, 4, "42")
    assert notebook.value("w.color_by") == "store.attention(0, 2, 3)"
    view.button("Follow the pointer").click()
    reads(view, 4, "41")

    view.choose("Colour by", "Colour: store.states")
    width = view.root.get_by_label("Width number")
    width.press_sequentially("600")
    expect(view.root).to_contain_text("there is no width 600")
    expect(width).to_have_value("60")
    assert notebook.value("w.color_by") == "store.states(1, 60)"


def test_where_completes_and_searches_columns(view):
    view.search("surp", "Where")
    expect(view.root.get_by_role("option", name="surprise", exact=True)).to_be_visible()
    view.search("norm(5) == 503 and reward < 0.5")
    expect(view.root.locator(".inif-hit")).to_have_text([" is"])
    expect(view.root.locator(".inif-match")).to_have_count(1)


def test_a_real_run_shows_its_lens_and_its_attention(notebook, tmp_path):
    view = notebook.show(f"""
        from inif.analysis import run
        from inif.converters.text import from_texts
        doc = from_texts(["one, two, three, four, five"], SMALL_MODEL)
        ops = ["logprobs", "logit_lens", "attention"]
        store = run(doc, ops, SMALL_MODEL, {str(tmp_path / "store")!r}, progress=lambda *_: None)
        w = Explorer(doc, store=store, color_by="logprob"); w
    """)
    # The lens at 5 is about token 6, whose own log-probability is at 6.
    logprob = notebook.value("float(store.array('logprob', 0)[6])")
    expect(view.cell(5, 5)).to_have_text("four")
    expect(view.cell(5, "next")).to_have_text("four")
    view.token(5).click()
    expect(view.root.locator(".inif-predicts .inif-correct")).to_have_text(f"four{math.exp(logprob):.3g}")
    expect(view.root.locator(".inif-label").first).to_be_visible()
    reads(view, 6, f"−{-logprob:.4g}")
    view.choose("Colour by", "Colour: lens.target_prob")
    reads(view, 5, f"{math.exp(logprob):.4g}")

    view.choose("Colour by", "Colour: store.attention")
    view.root.get_by_role("slider", name="Layer").fill("1")
    view.choose("Head", "Head: 3")
    weight = notebook.value("float(store.array('attention', 0)[1, 3, 4, 4])")
    reads(view, 4, f"{weight:.4g}")
    expect_filled(view, range(5))
