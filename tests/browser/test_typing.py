"""What is typed for a box never edits the document or the notebook, wherever the focus ends up."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_sync import make_busy, release

# As commands, these would tag, untag, make a span, and delete and convert cells.
TYPED = "1 dd2m test"


@pytest.fixture
def unchanged(notebook, view):
    cells = notebook.sources()
    yield
    view.settle()
    assert notebook.value("doc == cities()")
    assert notebook.sources()[: len(cells)] == cells


def stranded(view):
    return view.root.locator(".inif-stranded")


def test_find_and_tag_all_take_the_focus_after_a_click_or_a_drag(notebook, view, unchanged):
    tag_all = view.root.get_by_label("Tag for all matches")
    for select in (view.token(3).click, lambda: view.drag(1, 4)):
        for key, box in (("/", view.find), ("a", tag_all)):
            select()
            notebook.page.keyboard.type(key + TYPED)
            expect(box).to_have_value(TYPED)
            view.press("Escape", "Escape")


def test_a_key_during_a_drag_ends_it_and_keeps_its_box(notebook, view, unchanged):
    for key, label in (("/", "Find"), ("e", "Extra name")):
        view.token(1).hover()
        notebook.page.mouse.down()
        view.token(3).hover()
        view.press(key)
        notebook.page.mouse.move(0, 0)
        notebook.page.mouse.up()
        notebook.page.keyboard.type(TYPED)
        expect(view.root.get_by_label(label, exact=True)).to_have_value(TYPED)
        assert notebook.value("w.selection") == [(1, 4)]


def test_typing_for_a_box_that_is_refused_does_nothing_until_escape(notebook, view):
    view.token(3).click()
    view.enter("a" + TYPED)
    view.enter("0.1")
    expect(stranded(view)).to_contain_text("Search first")
    view.press("Escape", "Escape")
    view.enter("tw1")
    expect(stranded(view)).to_contain_text("Select some tokens first")
    assert notebook.value("doc == cities()")

    view.press("Escape", "t", "ArrowRight", "1")
    assert notebook.value("w.annotations") == {"city": [(4, 5)]}


@pytest.mark.parametrize(
    ("opener", "change"),
    [("t", "w.selection = [(8, 9)]"), ("e", "w.sample_id = 'louvre'"), ("fa", "w.query = ''")],
)
def test_typing_on_after_python_takes_the_box_away_does_nothing(notebook, view, unchanged, opener, change):
    view.token(3).click()
    notebook.page.keyboard.type(opener + "na")
    view.settle()
    notebook.execute(change)
    expect(stranded(view)).to_contain_text("has closed")
    view.enter("w" + TYPED)
    view.token(1).click()
    expect(stranded(view)).to_have_count(0)


def test_typing_on_after_a_box_is_folded_away_does_nothing(notebook, view, unchanged):
    view.token(3).click()
    view.root.get_by_label("Filter samples").click()
    view.root.evaluate("root => root.style.width = '360px'")
    expect(view.root.get_by_label("Filter samples")).to_be_hidden()
    view.enter(TYPED)
    expect(stranded(view)).to_be_visible()


def test_the_boxes_of_a_narrow_and_low_explorer_can_be_reached_and_read(notebook):
    view = notebook.show("doc = cities(); w = Explorer(doc, height=320); w")
    view.root.evaluate("root => root.style.width = '360px'")
    view.search('where token == " Paris" and not tagged("planet")')
    view.root.get_by_role("group", name="Matches").scroll_into_view_if_needed()
    view.root.get_by_label("Include match 1").uncheck()
    view.button("Samples and tags").click()
    view.enter("acity")
    assert notebook.value("w.annotations") == {"city": [(10, 11)]}
    view.button("Samples and tags").click()
    view.button("Edit city").click()
    assert view.root.get_by_label("New name").bounding_box()["width"] > 100


def test_a_box_keeps_the_typing_after_a_near_miss_or_a_tab(notebook, view, unchanged):
    view.token(3).click()
    view.root.locator(".inif-find > .inif-icon").click()
    notebook.page.keyboard.type(TYPED)
    expect(view.find).to_have_value(TYPED)
    view.press("Escape", "t", "q", "Tab", "1", "Space", "Backspace", "Escape")
    view.press("e", "q", "Enter", "Tab", "t")
    expect(view.root.get_by_label("Extra type")).to_have_value('"text"')


def test_escape_and_enter_belong_to_a_composition(notebook, view):
    browser = notebook.page.context.new_cdp_session(notebook.page)
    view.token(3).click()
    view.press("t")
    browser.send("Input.imeSetComposition", {"text": "とう", "selectionStart": 2, "selectionEnd": 2})
    for key in ("Escape", "Enter"):
        browser.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
        )
    browser.send("Input.insertText", {"text": "東"})
    view.enter("1")
    assert notebook.value("w.annotations") == {"東1": [(3, 4)]}


def test_an_edit_key_does_not_reach_the_old_selection_while_the_next_match_is_awaited(notebook, view):
    view.token(3).click()
    make_busy(notebook)
    view.status.click()
    view.enter("/Paris")
    view.press("1")
    expect(view.root).to_contain_text("has not found the next match")
    view.token(0).click()
    release(notebook)
    view.settle()
    assert notebook.value("doc == cities(), w.selection") == (True, [(0, 1)])
