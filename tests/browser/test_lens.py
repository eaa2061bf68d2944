"""The lens tab: what its grid, its chart and the inspector draw."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.charts import drawn

ROME, PARIS, LOWER = "#9", "#3", "#8"


@pytest.fixture
def view(notebook):
    return notebook.show("doc = lensed(); w = Explorer(doc); w")


def column(view, position):
    return view.root.locator(f'[data-column="{position}"]')


def series(view, key):
    return view.root.locator(f'[data-series="{key}"]')


def strength(cell):
    return float(re.findall(r"[\d.]+", cell.evaluate("it => getComputedStyle(it).backgroundColor"))[3])


def test_a_column_is_a_token_and_its_cells_predict_the_next_one(view):
    expect(view.tab("Logit lens")).to_have_attribute("aria-selected", "true")
    expect(column(view, 2)).to_have_text(["in", "paris", "Rome", "Paris", "Paris"])
    expect(view.root.locator(".inif-grid .inif-correct")).to_have_text(["in", "Paris"])
    expect(view.cell(4, "next")).to_have_text("")
    numbers = "Layer 3:  Rome\nprobability 0.8\nentropy 0.5\nKL 2\ntarget rank 2"
    expect(view.cell(2, 3)).to_have_attribute("title", numbers)

    view.token(2).click()
    predicts = view.root.get_by_role("list", name="Predicts next").get_by_role("listitem")
    expect(predicts).to_have_text(["Paris0.5", "paris0.25"])
    expect(view.root.get_by_title("The actual next token")).to_have_text("Paris0.5")
    expect(view.root.get_by_role("list", name="Actual next token")).to_have_count(0)
    expect(view.root.locator('[data-extra="logit_lens"]')).to_contain_text("3 layers")
    view.cell(2, 0).click()
    expect(predicts).to_have_text(["paris0.2", "Rome0.1"])
    expect(view.root.locator(".inif-predicts")).to_contain_text("Actual next token, rank 900Paris0.001")
    view.choose("Layer of the prediction", "Layer 3")
    expect(predicts).to_have_text(["Rome0.8", "Paris0.1"])


def test_each_measure_colours_the_cells_and_a_gap_is_not_a_zero(view):
    expect(view.cell(2, 3)).to_have_text("Rome")
    for name, shares in [
        ("probability", [0.2, 0.8, 0.5]),
        ("entropy", [0.2, 0.95, 0.85]),
        ("KL", [0.4, 0.8, 1]),
        ("target rank", [0.015, 0.9, 1]),
    ]:
        view.choose("Colour cells by", f"Cells: {name}")
        expected = [0.1 + 0.7 * share for share in shares]
        assert [strength(view.cell(2, layer)) for layer in (0, 3, 7)] == pytest.approx(expected, abs=0.01)
        for position, layer in [(0, 7), (1, 0), (1, 3)]:
            expect(view.cell(position, layer)).to_have_attribute("data-state", "gap")


def test_trajectories_are_previewed_pinned_grouped_and_ranked(view):
    view.cell(2, 3).hover()
    expect(series(view, ROME)).to_have_attribute("data-look", "strong")
    assert drawn(view, ROME) == ([0, 3, 7], pytest.approx([0.1, 0.8, 0.125], abs=0.005))
    view.cell(2, 7).click()
    view.cell(2, 0).click()
    view.button("Group").click()
    assert drawn(view, f"{PARIS}+{LOWER}") == ([0, 3, 7], pytest.approx([0.201, 0.11, 0.75], abs=0.005))
    view.button("Ungroup").click()
    view.choose("Plot", "log probability")
    assert drawn(view, PARIS, log=True) == ([0, 3, 7], pytest.approx([0.001, 0.1, 0.5], rel=0.02))
    view.choose("Plot", "rank")
    assert drawn(view, PARIS, log=True) == ([0, 3, 7], pytest.approx([900, 2, 1], rel=0.02))
    assert drawn(view, ROME, log=True) == ([0, 3], pytest.approx([2, 1], rel=0.02))
    expect(series(view, LOWER).locator(".inif-curve")).to_have_attribute("d", re.compile(r"^M[^L]+M[^L]+$"))


def test_the_keys_work_the_grid_and_leave_the_notebook_alone(notebook, view):
    before = notebook.sources()
    view.token(1).click()
    view.press("l")
    expect(view.root.get_by_role("grid")).to_be_focused()
    view.press("ArrowRight", "ArrowUp", "d", "d")
    expect(view.root.get_by_role("grid")).to_have_attribute(
        "aria-activedescendant", view.cell(2, 3).get_attribute("id")
    )
    view.press("Enter")
    expect(view.root.locator('.inif-label [aria-pressed="true"]')).to_have_text("Rome0.8")
    view.press("Escape")
    expect(view.text).to_be_focused()
    assert (notebook.value("w.selection"), notebook.sources()) == ([(2, 3)], before)


def test_odd_values_missing_lenses_and_changes_in_python(notebook, view):
    view.token(3).click()
    expect(view.root.get_by_role("region", name="Trajectories")).to_contain_text('{"weights": [1, 2]}')
    notebook.execute("w.sample.set_extras('logit_lens', [{'layer_9': 'new'}], [3])")
    expect(view.cell(3, 9)).to_have_text("new")
    notebook.execute("w.sample.set_extras('logit_lens', [[0.5]] * 5)")
    expect(view.root.get_by_role("tabpanel")).to_have_text("[0.5]")
    view.press("j")
    expect(view.root.get_by_role("tabpanel")).to_contain_text("add_logit_lens")
    expect(view.alert).to_have_count(0)


def test_awkward_tokens_are_visible_distinct_and_text(notebook):
    markup = ["<|endoftext|>", "<s>", "<!--", "</script>", "<img src=x onerror=alert(1)>"]
    blanks = [" ", "\n\n", "\t", "", "\u200b"]
    view = notebook.show(f"""
        s = sample_of("a", {blanks + markup!r})
        s.set_extras("logit_lens", [{{"layer_0": token.token}} for token in s.tokens])
        Explorer(s)
    """)
    for position, signs in enumerate(["·", "↵↵", "⇥", "∅", "200B"]):
        for row in ("token", 0):
            found = view.cell(position, row).locator("[data-sign]")
            expect(found.first).to_be_visible()
            assert found.evaluate_all("all => all.map(it => it.dataset.sign).join('')") == signs
    view.token(9).click()
    for position, text in enumerate(markup, len(blanks)):
        expect(view.cell(position, 0)).to_have_text(text)
    expect(view.root.locator(".inif-label")).to_have_text([re.compile(re.escape(markup[-1]))])
    expect(view.root.locator("img, s, script")).to_have_count(0)


def test_a_large_lens_follows_the_selection_and_scrolls_both_ways(notebook):
    view = notebook.show("w = Explorer(deep_lens(2_000, 80)); w")
    expect(view.cell(0, 79)).to_have_text("0:79")
    notebook.execute("w.selection = [(1_500, 1_501)]")
    expect(view.cell(1_500, 0)).to_have_text("1500:0")
    view.choose("Layers", "Layers: 4 of 80")
    expect(view.root.get_by_role("rowheader")).to_have_text(["token", "0", "26", "53", "79", "next"])
    view.choose("Layers", "Layers: all 80")
    expect(view.cell(1_500, 1)).to_have_text("1500:1")
    expect(view.cell(1_500, 79)).to_be_in_viewport(ratio=1)
    view.root.get_by_role("grid").evaluate("grid => grid.scrollTo(1e9, 1e9)")
    expect(view.cell(1_999, 78)).to_have_text("1999:78")
    expect(view.cell(1_998, "next")).to_have_text("w1999")
    for pinned in (1, 0):
        view.cell(1_999, 78).click()
        expect(view.root.locator('.inif-label [aria-pressed="true"]')).to_have_count(pinned)
    assert view.page.locator("*").count() < 5_000


def test_lens_values_colour_the_text_and_complete_in_where(notebook, view):
    view.choose("Colour by", "Colour: lens.entropy")
    view.choose("Layer of the colour", "Layer 3")
    view.token(2).hover()
    expect(view.root.locator(".inif-status")).to_contain_text("lens.entropy(3) at 2: 0.5")
    assert notebook.value("w.color_by") == "lens.entropy(3)"
    view.button("Where").click()
    view.page.keyboard.type("lens.ra")
    view.press("Tab")
    view.page.keyboard.type("0) > 100")
    expect(view.count).to_have_text("1 match")
    view.search("")
    expect(view.tab("Logit lens")).to_have_attribute("aria-selected", "true")


def test_the_panel_is_resized_by_mouse_and_keys(view):
    panel, grip = view.root.locator(".inif-drawer"), view.root.get_by_role("separator")
    before = panel.bounding_box()
    grip.hover()
    view.page.mouse.down()
    view.page.mouse.move(before["x"] + 50, before["y"] - 100)
    view.page.mouse.up()
    assert panel.bounding_box()["height"] == pytest.approx(before["height"] + 100, abs=2)
    grip.press("ArrowDown")
    assert panel.bounding_box()["height"] == pytest.approx(before["height"] + 68, abs=2)
    grip.dblclick()
    assert panel.bounding_box()["height"] == before["height"]


def test_the_grid_opens_on_the_first_token_that_has_a_lens(notebook):
    view = notebook.show("w = Explorer(inif.example()); w")
    first = notebook.value("int(w.sample.get_extras('logit_lens').mask.argmin())")
    column = view.root.locator('[data-layer="token"] [data-column]').first
    expect(column).to_have_attribute("data-column", str(first))
