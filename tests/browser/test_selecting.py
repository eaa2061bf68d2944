import re

from playwright.sync_api import expect


def test_mouse_selects_extends_and_adds_ranges(notebook, view):
    view.token(1).click()
    assert notebook.value("w.selection") == [(1, 2)]
    view.token(4).click(modifiers=["Shift"])
    assert notebook.value("w.selection") == [(1, 5)]
    view.token(10).click(modifiers=["ControlOrMeta"])
    assert notebook.value("w.selection") == [(1, 5), (10, 11)]
    view.drag(6, 3)
    assert notebook.value("w.selected.texts") == [" is found in Paris"]
    view.text.click(position={"x": 300, "y": 300})
    assert notebook.value("w.selection") == []


def test_a_second_tap_extends_the_selection_and_one_inside_it_clears_it(notebook, view):
    # Turning touch emulation on would leave the shared page without hover, even once it is off again.
    browser = notebook.page.context.new_cdp_session(notebook.page)
    for position, selection in ((1, [(1, 2)]), (6, [(1, 7)]), (3, [])):
        box = view.token(position).bounding_box()
        touch = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        browser.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [touch]})
        browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(view.root.locator(".inif-selected")).to_have_count(sum(b - a for a, b in selection))
        assert notebook.value("w.selection") == selection


def test_double_click_selects_a_word_of_several_tokens(notebook):
    view = notebook.show("w = Explorer(sample_of('a', ['The', ' Col', 'osse', 'um', ',', ' Rome'])); w")
    view.token(2).dblclick()
    assert notebook.value("w.selection") == [(1, 4)]


def test_keys_select_tokens_lines_sentences_and_several_ranges(notebook, view):
    view.text.focus()
    view.press("ArrowRight", "ArrowRight", "Shift+ArrowRight")
    assert notebook.value("w.selection") == [(1, 3)]
    view.press("Space", "ArrowDown", "Home", "Shift+ArrowRight")
    assert notebook.value("w.selection") == [(1, 3), (9, 11)]
    view.press("Escape", ".")
    assert notebook.value("w.selected.texts") == ["From Paris it is 330 m up."]
    view.press(",")
    assert notebook.value("w.selection") == [(0, 8)]
    view.press("ControlOrMeta+a")
    assert notebook.value("w.selection") == [(0, 17)]


def test_dragging_past_the_edge_scrolls(notebook):
    view = notebook.show("w = Explorer(long_text(5000)); w")
    view.token(3).hover()
    notebook.page.mouse.down()
    box = view.text.bounding_box()
    notebook.page.mouse.move(box["x"] + 200, box["y"] + box["height"] + 60)
    expect(view.root.locator(".inif-selected-count")).to_contain_text(re.compile(r"\[3, \d{4}\)"))
    notebook.page.mouse.up()
    [(start, end)] = notebook.value("w.selection")
    assert start == 3
    assert end >= 1000


def test_python_sets_the_view_and_observes_the_browser(notebook, view):
    notebook.execute(
        "seen = []; w.observe(lambda change: seen.append(change.new), ['sample_id', 'color_by'])"
    )
    view.root.get_by_role("option", name="louvre").click()
    view.root.get_by_label("Colour by").select_option(label="Colour: logprob")
    assert notebook.value("seen") == ["louvre", "logprob"]

    notebook.execute("w.sample_id = 'prado'; w.selection = [(1, 3)]; w.query = '/M\\\\w+/'")
    expect(view.root.locator(".inif-selected")).to_have_text([" Prado", " is"])
    expect(view.root.locator(".inif-hit")).to_have_text([" Madrid"])
    expect(view.find).to_have_value(r"M\w+")
    expect(view.button("Regex")).to_have_attribute("aria-pressed", "true")


def test_messages_are_blocks_and_reasoning_folds(notebook):
    view = notebook.show("w = Explorer(chats()); w")
    expect(view.root.locator(".inif-role")).to_have_text(["system", "user", "assistant"])
    expect(view.root.locator(".inif-underline")).to_have_count(0)
    expect(view.root.locator(".inif-shared")).to_have_count(10)
    view.button("reasoning").click()
    expect(view.token(17)).to_have_count(0)
    expect(view.token(24)).to_be_visible()
    notebook.execute("w.selection = [(17, 18)]")
    expect(view.token(17)).to_be_visible()


def test_heat_map_has_a_legend_for_numbers_and_for_categories(notebook, view):
    notebook.execute("s.set_extras('pos', ['det', 'noun'], [0, 1]); w.color_by = 'logprob'")
    expect(view.root.get_by_role("img", name="Legend: from 0 to −8")).to_be_visible()
    expect(view.token(16)).to_have_css("background-color", "rgba(249, 140, 36, 0.58)")
    expect(view.token(0)).to_have_css("background-color", "rgba(249, 140, 36, 0.08)")
    view.root.get_by_label("Colour by").select_option(label="Colour: pos")
    expect(view.root.get_by_role("list", name="Legend").get_by_role("listitem")).to_have_text(["det", "noun"])
