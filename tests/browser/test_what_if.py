"""The what-if controls with distilgpt2, against the numbers of the Python API."""

from playwright.sync_api import expect

from tests.browser.charts import saved, texts_in
from tests.browser.test_narrow import check

SETUP = """
from inif.analysis import *
from inif.converters.text import from_texts
model = load_model("distilbert/distilgpt2")
texts = ["The capital of France is", "The capital of Italy is", "We flew from Paris to Rome"]
doc = from_texts(texts, model.tokenizer, ["clean", "corrupted", "trip"])
doc.find(regex="Paris|Rome").tag("city")
clean, s, _ = doc.samples
s.find("capital").add_spans("seat", by="judge")
add_logit_lens(s, model)

def top(*interventions):
    add_logit_lens(twin := s.expanded(), model.with_interventions(*interventions), name="oracle")
    best = twin.tokens[-1].oracle["layer_5"]["top_k"][0]
    return best["token"].strip(), f"{best['prob']:.3f}"

w = Explorer(doc, model=model, sample_id="corrupted", height=780); w
"""


def expect_top(notebook, view, interventions):
    token, prob = notebook.value(f"top({interventions})")
    first = view.root.locator('.inif-odds [aria-busy="false"] li').first
    expect(first.locator("b")).to_have_text(prob)
    expect(first).to_contain_text(token)
    return token


def test_ablating_steering_and_branching(notebook):
    view = notebook.show(SETUP)
    view.token(3).click()
    view.button("What if").click()
    view.choose("What", "MLP")
    view.choose("Layer", "Layer 0")
    view.button("Apply").click()
    token = expect_top(notebook, view, "Ablate(layer=0, part='mlp', at=s.find('Italy'))")
    expect(view.root.locator('[data-side="after"] [data-layer="5"] [data-column="4"]')).to_have_text(token)
    expect(view.root.get_by_role("note")).to_contain_text("1 intervention on")
    view.root.get_by_role("checkbox", name="Ablate MLP 0").click()
    expect(view.root.locator(".inif-odds, .inif-banner, .inif-panes")).to_have_count(0)

    view.text.focus()
    view.press("b")
    view.choose("Intervention", "Steer")
    view.choose("Layer", "Layer 3")
    view.choose("Where", "At seat")
    view.choose("Where", "Everywhere")
    view.button("Apply").click()
    steer = "Steer(direction(doc, 'city', layer=3, model=model), layer=3, scale={})"
    expect_top(notebook, view, steer.format(2))
    slider = view.root.get_by_role("slider")
    slider.hover()
    box = slider.bounding_box()
    view.page.mouse.down()
    view.page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 10, steps=12)
    expect_top(notebook, view, steer.format(slider.input_value()))
    view.page.mouse.up()
    expect(view.tab("History")).to_contain_text("4")
    view.press("Control+z")
    expect(slider).to_have_value("2")
    view.page.keyboard.down("ArrowRight")
    view.page.keyboard.down("ArrowRight")
    view.page.keyboard.up("ArrowRight")
    token = expect_top(notebook, view, steer.format(2.5))
    script = notebook.value("w.to_script()")
    assert (script.count("# Steer"), script.count("Steer(")) == (2, 1)

    view.root.locator(".inif-odds button").first.click()
    ids = view.root.locator(".inif-sample-id")
    expect(ids).to_have_text(["clean", "corrupted", "what-if-at-5", "trip"])
    assert notebook.value("w.selected.texts[0].strip()") == token
    ids.nth(1).click()
    view.root.get_by_role("checkbox", name="Steer").click()
    view.token(2).click()
    view.root.locator(".inif-brancher").first.click()
    expect(view.root.locator('[data-branch="true"]').last).to_contain_text("branch-at-3")


def test_patching(notebook):
    view = notebook.show(SETUP)
    view.tab("Patching").click()
    view.choose("Clean sample", "trip")
    view.button("Run").click()
    expect(view.root.get_by_role("tabpanel").get_by_role("alert")).to_contain_text("equally long")
    view.choose("Clean sample", "clean")
    view.root.get_by_label("Answer").fill(" Ouagadougou")
    view.press("Enter")
    expect(view.alert).to_contain_text("not one token")
    view.root.get_by_label("Answer").fill(" Paris")
    view.root.get_by_label("against").fill(" Rome")
    view.press("Enter")
    notebook.execute("e = patch(clean, s, model, answer=' Paris', against=' Rome')")
    share, before, after = notebook.value("float(e.values[3, 3]), e.corrupted, e.clean")
    cell = view.root.locator('.inif-token-pane [data-layer="3"] [data-column="3"]')
    expect(cell).to_have_text(f"{share:.2f}")
    cell.click()
    expect(view.root.locator(".inif-sentence")).to_contain_text(f"Layer 3 at “ Italy” restores {share:.0%}")
    shift = f"{before:.2f} → {before + share * (after - before):.2f}".replace("-", "−")
    expect(view.root.locator(".inif-metric")).to_contain_text(shift)
    token = expect_top(notebook, view, "Patch(clean, layer=3, at=s.find('Italy'))")
    expect(view.root.locator('.inif-lens-pane [data-layer="5"] [data-column="1"]')).to_have_text(token)
    view.button("Colour the text").click()
    view.settle()
    view.root.locator('.inif-token-pane [data-layer="1"] [data-column="3"]').click()
    expect(view.root.get_by_label("Colour by").locator(":checked")).to_contain_text("patch(1)")
    assert f"{share:.2f}" in texts_in(saved(view, "Layer by token"))
    view.choose("Clean sample", "trip")
    expect(view.root.get_by_label("Answer")).to_have_value("")
    view.root.evaluate("root => root.style.width = '360px'")
    check(view)


def test_no_control_shows_without_a_model_or_in_a_read_only_view(notebook):
    for options in ("", "model=SMALL_MODEL, read_only=True"):
        view = notebook.show(f"""
            doc = lensed()
            doc.samples[0].metadata["what_if"] = [{{"action": "ablate", "id": "ablate-1"}}]
            doc.samples.append(sample_of("other", "Another one."))
            Explorer(doc, {options})
        """)
        view.token(2).click()
        expect(view.root.locator(".inif-predicts")).to_be_visible()
        controls = view.root.locator(".inif-brancher, .inif-interventions, .inif-banner")
        expect(controls.or_(view.tab("Patching")).or_(view.button("What if"))).to_have_count(0)
