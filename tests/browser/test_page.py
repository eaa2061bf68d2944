"""The explorer as a guest on a page: keys, themes, widths, shadow roots and accessibility."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "js" / "node_modules" / "axe-core" / "axe.min.js"
EXAMPLE = "w = Explorer(inif.example(), labels=['a'], color_by='logprob', save_to='example.json'); w"


def serious_violations(view):
    if not view.page.evaluate("'axe' in window"):
        view.page.evaluate(AXE.read_text(encoding="utf-8") + ";0")
    violations = view.root.evaluate("async root => (await axe.run(root)).violations")
    return [
        (violation["id"], node["html"], node["failureSummary"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


def test_keys_leave_the_notebook_unchanged(notebook, view):
    before = notebook.sources()
    keys = [
        "1",
        "a",
        "x",
        "d",
        "d",
        "z",
        "m",
        "b",
        "ControlOrMeta+z",
        "ArrowUp",
        "ArrowDown",
        "Shift+ArrowUp",
    ]
    view.token(3).click()
    view.press(*keys)
    view.root.get_by_role("option", name="louvre").click()
    view.press(*keys)
    view.root.locator(".inif-status").click()
    view.press(*keys)
    view.token(3).click()
    view.press("1")
    view.button("Undo").click()
    view.press(*keys)
    for opener in ("t", "e", "?", "/"):
        view.token(3).click()
        view.press(opener, *keys, "Escape", "Escape")
    view.root.get_by_label("Filter samples").click()
    view.press(*keys)
    assert notebook.sources() == before
    expect(view.root).to_be_visible()


def test_keys_stay_in_the_explorer_when_the_focused_control_goes_away(notebook, view):
    before = notebook.sources()
    view.search("Paris")
    view.root.get_by_label("Include match 1").click()
    notebook.execute("w.query = ''")
    expect(view.root.get_by_label("Include match 1")).to_have_count(0)
    view.press("d", "d")
    view.token(3).click()
    view.press("t")
    notebook.execute("w.selection = []")
    expect(view.root.get_by_label("Tag name")).to_have_count(0)
    view.press("d", "d", "Escape", "ArrowRight")
    assert notebook.sources() == before
    assert notebook.value("w.selection") != []


def test_control_s_still_saves_the_notebook_and_shift_enter_runs_the_cell(notebook):
    notebook.execute("runs = 0")
    view = notebook.show("runs += 1; Explorer(cities())")
    view.token(1).click()
    view.press("ControlOrMeta+s")
    notebook.page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
    view.press("Shift+Enter")
    expect(view.root.locator(".inif-selected")).to_have_count(0)
    assert notebook.value("runs") == 2


def test_both_themes_pass_axe_in_every_state(notebook):
    view = notebook.show(EXAMPLE)
    try:
        for theme, background in [("Light", "rgb(255, 255, 255)"), ("Dark", "rgb(17, 17, 17)")]:
            notebook.set_theme(theme)
            expect(view.root).to_have_css("background-color", background)
            view.search("city")
            view.drag(28, 30)
            view.press("1", "t")
            view.settle()
            assert serious_violations(view) == []
            view.press("Escape", "?")
            assert serious_violations(view) == []
            view.press("Escape")
            view.root.get_by_role("tab", name="History").click()
            view.button("Edit a").click()
            assert serious_violations(view) == []
            view.press("Escape", "e")
            assert serious_violations(view) == []
            view.press("Escape", "Escape", "Escape")
    finally:
        notebook.set_theme("Light")


def test_the_lens_and_comparisons_pass_axe_in_both_themes(notebook):
    view = notebook.show("w = Explorer(inif.example(), model='unused'); w.selection = [(98, 99)]; w")
    try:
        for theme in ("Dark", "Light"):
            notebook.set_theme(theme)
            view.cell(98, 29).click()
            expect(view.root.locator(".inif-label").first).to_be_visible()
            assert serious_violations(view) == []
            view.tab("Compare").click()
            for subject, part in [
                ("Groups", "td"),
                ("Two samples: text", "mark"),
                ("Two samples: lens", ".inif-correct"),
            ]:
                view.choose("What to compare", subject)
                expect(view.root.get_by_role("tabpanel").locator(part).first).to_be_visible()
                assert serious_violations(view) == []
            view.tab("Logit lens").click()
    finally:
        notebook.set_theme("Light")


@pytest.mark.parametrize("height", [640, 1_500])
def test_single_characters_with_dense_tags_keep_the_page_small(notebook, height):
    view = notebook.show(f"""
        doc = deep_lens(20, 80)
        s = doc.samples[0]
        s.tokens = s.tokens + sample_of("a", list("a b " * 5_000)).tokens
        s.annotate("odd", [(start, start + 1) for start in range(0, 20_000, 2)])
        doc.samples.append(sample_of("alike", list("a c " * 500)))
        doc.samples.extend(sample_of(str(number), "x") for number in range(100))
        Explorer(doc, height={height})
    """)
    expect(view.cell(0, 79)).to_have_text("0:79")
    with_lens = view.page.locator("*").count()
    view.button("Close the panel").click()
    expect(view.root.get_by_role("grid")).to_have_count(0)
    view.text.evaluate("it => it.scrollTop = 3_000")
    expect(view.token(0)).to_have_count(0)
    assert max(with_lens, view.page.locator("*").count()) < 5_000
    view.tab("Compare").click()
    view.choose("What to compare", "Two samples: text")
    expect(view.root.locator(".inif-lines").first).to_be_visible()
    assert view.page.locator("*").count() < 5_000


def test_side_panels_fold_away_at_600_pixels(notebook):
    view = notebook.show(EXAMPLE)
    view.root.evaluate("root => root.style.width = '600px'")
    samples, inspector = (
        view.root.get_by_role("listbox"),
        view.root.get_by_role("complementary", name="Inspector"),
    )
    expect(samples).to_be_hidden()
    expect(inspector).to_be_hidden()
    view.drag(28, 30)
    view.press("1")
    assert notebook.value("w.annotations['a']") == [(28, 31)]
    rights = view.root.locator("[data-pos], button").evaluate_all(
        "all => all.map(it => it.getBoundingClientRect().right)"
    )
    assert max(rights) <= view.root.bounding_box()["x"] + 600
    view.button("Inspector").click()
    expect(inspector).to_contain_text("Position 30")
    view.button("Samples and tags").click()
    expect(samples).to_be_visible()


def test_it_works_inside_a_shadow_root(notebook, view):
    view.root.evaluate("""root => {
      const element = root.parentElement;
      const host = document.createElement("div");
      element.replaceWith(host);
      host.attachShadow({ mode: "open" }).append(element);
    }""")
    expect(view.root).to_have_css("border-radius", "8px")
    before = notebook.sources()
    view.drag(1, 2)
    view.tag("added")
    view.press("d", "d")
    assert notebook.value("w.annotations") == {"added": [(1, 3)]}
    assert notebook.sources() == before


def test_a_widget_that_starts_with_no_size_draws_once_it_is_shown(notebook):
    notebook.run("""
        import ipywidgets
        tabs = ipywidgets.Tab([ipywidgets.Label("first"), Explorer(cities())]); tabs
    """)
    expect(notebook.page.locator(".inif-explorer")).to_be_attached()
    notebook.execute("tabs.selected_index = 1")
    expect(notebook.page.locator('[data-pos="6"]')).to_be_visible()
