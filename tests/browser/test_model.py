"""An explorer with a real model."""

from playwright.sync_api import expect

from tests.browser.charts import saved, texts_in


def test_the_model_computes_lenses_and_answers_prompts_one_undo_step_each(notebook):
    view = notebook.show("""
        from inif.converters.text import from_texts
        doc = from_texts(["The Eiffel Tower is in the city of Paris"], SMALL_MODEL)
        w = Explorer(doc, model=SMALL_MODEL); w
    """)
    view.drag(2, 3)
    view.button("Compute for the selection").click()
    expect(view.root.get_by_role("progressbar")).to_be_visible()
    expect(view.cell(3, 5)).to_have_attribute("data-state", "filled")
    expect(view.cell(4, 5)).to_have_attribute("data-state", "gap")
    view.press("Escape")
    view.button("Compute for the sample").click()
    expect(view.cell(4, 5)).to_have_attribute("data-state", "filled")
    top = notebook.value("w.sample.tokens[4].logit_lens['layer_5']['top_k'][0]['token']")
    expect(view.cell(4, 5)).to_have_text(top)

    box = view.root.get_by_role("textbox", name="Track a word")
    box.fill("Oslo")
    box.press("Enter")
    expect(view.root.locator(".inif-label", has_text="Oslo")).to_be_visible()
    expect(box).to_have_value("")
    expect(box).to_be_focused()
    view.choose("Colour cells by", "Cells: rank of “ Oslo”")
    rank = notebook.value("w.sample.tokens[4].logit_lens['layer_2']['tracking'][0]['rank']")
    expect(view.cell(4, 2)).to_have_text(str(rank))
    assert {str(rank), "rank of “ Oslo”"} <= set(texts_in(saved(view, "Lens grid")))
    view.button("Undo").click()
    expect(view.cell(4, 2)).to_have_attribute("data-state", "gap")

    box = view.root.get_by_role("textbox", name="Prompt")
    box.fill("one, two, three,")
    view.choose("Prompt format", "Chat")
    box.press("Enter")
    expect(view.alert).to_contain_text("has no chat template")
    view.choose("Prompt format", "Plain")
    view.choose("Continuation", "Continue: 1 token")
    view.button("Run").click()
    expect(view.root.get_by_role("option", name="prompt-1")).to_have_attribute("aria-selected", "true")
    expect(view.root.locator(".inif-predicts .inif-correct")).to_contain_text("four")
    expect(view.root.get_by_role("progressbar")).to_have_count(0)

    for samples, with_lens in [(1, 11), (1, 2), (1, 0)]:
        view.button("Undo").click()
        view.settle()
        counts = "len(doc.samples), int(doc.samples[0].get_extras('logit_lens').count())"
        assert notebook.value(counts) == (samples, with_lens)


def test_a_read_only_explorer_offers_no_model(notebook):
    view = notebook.show("Explorer(lensed(), model=SMALL_MODEL, read_only=True)")
    expect(view.cell(2, 3)).to_have_text("Rome")
    expect(view.root.locator(".inif-model")).to_have_count(0)


def test_a_lesson_starts_from_a_model_alone(notebook):
    view = notebook.show("w = Explorer(model=SMALL_MODEL); w")
    expect(view.root.get_by_role("tabpanel")).to_contain_text("Type a prompt")
    view.choose("Layers to keep", "Keep every 4th")
    view.root.get_by_role("textbox", name="Prompt").fill("one, two, three,")
    view.button("Run").click()
    expect(view.cell(5, 5)).to_have_text("four")
    assert notebook.value("list(w.sample.tokens[0].logit_lens)") == ["layer_0", "layer_4", "layer_5"]


def test_the_prompt_box_grows_and_prompts_wait_their_turn(notebook):
    view = notebook.show("w = Explorer(model=SMALL_MODEL); w")
    box = view.root.get_by_role("textbox", name="Prompt")
    one_line = box.bounding_box()["height"]
    box.fill("word " * 60)
    assert box.bounding_box()["height"] > 1.5 * one_line
    notebook.start("time.sleep(2)")
    for text in ("one, two", "red, green"):
        box.fill(text)
        box.press("Enter")
    notebook.finish()
    expect(view.root.locator(".inif-sample-preview")).to_have_text(["one, two", "red, green"])


def test_a_second_model_gets_a_lens_of_its_own_under_its_own_name(notebook):
    view = notebook.show("""
        from inif.converters.text import from_texts
        from inif.samples.provenance import Maker, record
        doc = from_texts(["one, two, three,"], SMALL_MODEL)
        doc.samples[0].set_extras("logit_lens", [{"layer_5": "theirs"}] * 6)
        record(doc.samples[0], "logit_lens", Maker("other", "logit_lens", weights="0"))
        Explorer(doc, model=SMALL_MODEL)
    """)
    expect(view.root.locator(".inif-tabs .inif-maker")).to_have_text("by other")
    view.button("Compute for the sample").click()
    expect(view.cell(5, 5)).to_have_text("four")
    menu = view.root.get_by_role("combobox", name="Lens", exact=True)
    expect(menu.locator(":checked")).to_contain_text("pythia-70m")
    view.choose("Lens", "logit_lens by other")
    expect(view.cell(5, 5)).to_have_text("theirs")


def test_a_followed_target_is_named_in_a_figure_and_compared_at_the_end_of_the_prompts(notebook):
    view = notebook.show("""
        from inif.analysis import add_logit_lens
        from inif.converters.text import from_texts
        facts = [{"text": "Rome is in", "target": "Italy"}, {"text": "New York is in", "target": "America"}]
        doc = from_texts(facts, SMALL_MODEL)
        doc.find(regex="Rome|New York").tag("subject")
        add_logit_lens(doc, SMALL_MODEL, track="target")
        Explorer(doc)
    """)
    view.choose("Colour cells by", "Cells: rank of the sample’s target")
    assert "The target is followed as “ Italy”." in texts_in(saved(view, "Lens grid"))
    view.tab("Compare").click()
    expect(view.root.locator(".inif-call code")).to_contain_text('"lens.prob(target)")')
    view.choose("Value", "Value: lens.rank(target)")
    ranks = notebook.value(
        "[it.tokens[-1].logit_lens['layer_5']['tracking'][0]['rank'] for it in doc.samples]"
    )
    expect(view.root.get_by_role("cell", name=f"{sum(ranks) / 2:g}", exact=True).first).to_be_visible()
