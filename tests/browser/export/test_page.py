"""What an exported page offers, and what it leaves out."""

from urllib.parse import urljoin

from playwright.sync_api import expect

import inif
from benchmarks.lab import View
from tests.browser.test_page import serious_violations
from tests.widget.documents import chats, cities, document_of, lensed, sample_of

FILL = "token => getComputedStyle(token).background"


def listed(view):
    return view.root.locator(".inif-sample-id")


def shown(view):
    return view.root.get_by_role("option", selected=True).locator(".inif-sample-id")


def test_samples_are_filtered_sorted_and_coloured(opened):
    doc = cities()
    doc.tag_by_regex("Paris", "city")
    view = opened(doc, color_by="logprob")
    expect(view.underlines("city")).to_have_count(2)
    assert view.token(1).evaluate(FILL) != view.token(15).evaluate(FILL)
    view.button("Filter and sort").click()
    view.choose("Sort", "Shortest first")
    expect(listed(view)).to_have_text(["prado", "louvre", "eiffel"])
    view.choose("Filter by tag", "With city")
    expect(listed(view)).to_have_text(["louvre", "eiffel"])
    view.root.get_by_label("Filter samples").fill("OPENED in")
    expect(listed(view)).to_have_text(["louvre"])
    listed(view).click()
    view.root.get_by_role("list", name="Tags").get_by_text("city").click()
    expect(view.root.locator("[data-extra] .inif-value")).to_have_text("-2.0")


def test_find_is_literal_and_steps_through_samples(opened):
    view = opened(cities())
    view.find.fill("/Paris/")
    expect(view.alert).to_contain_text("finds plain text only")
    view.find.fill("IN par")
    expect(view.count).to_have_text("2 matches")
    view.press("Enter", "n")
    expect(shown(view)).to_have_text("louvre")
    expect(view.root.locator(".inif-selected-count")).to_contain_text("[3, 5)")
    view.choose("Search in", "This sample")
    expect(view.count).to_have_text("1 match")


def test_nothing_is_offered_that_needs_a_kernel(opened):
    view = opened(chats())
    expect(view.root.locator(".inif-role")).to_have_text(["system", "user", "assistant"])
    view.find.fill("lima")
    view.drag(10, 12)
    view.press("t", "1", "Backspace", "e", "a", "x", "l")
    expect(view.root.get_by_role("tab")).to_have_text(["Matches1"])
    expect(view.root.locator(".inif-bar, .inif-notice, .inif-modes, [type=checkbox]")).to_have_count(0)
    view.press("?")
    expect(view.root.get_by_role("dialog")).to_contain_text("Copy the text")
    for word in ("Python", "Undo", "Tag all", "ntick", "within"):
        expect(view.root).not_to_contain_text(word)
    expect(view.button("Save")).to_have_count(0)


def test_the_lens_is_drawn_and_a_value_of_another_shape_is_shown_as_json(opened):
    view = opened(lensed())
    view.cell(2, 3).click()
    expect(view.cell(2, 3)).to_have_text("Rome")
    expect(view.root.locator("[data-extra] .inif-value")).to_have_text("3 layers")
    expect(view.root.locator(".inif-label").first).to_be_visible()
    view.token(3).click()
    expect(view.root.locator(".inif-code")).to_have_text('{"weights": [1, 2]}')


def test_compact_folds_the_side_panels_until_they_are_asked_for(opened):
    view = opened(cities(), compact=True)
    for name in ("Samples and tags", "Inspector"):
        panel = view.root.get_by_role("complementary", name=name)
        expect(panel).to_be_hidden()
        view.button(name).click()
        expect(panel).to_be_visible()


def test_both_themes_follow_the_system_and_pass_axe(opened):
    view = opened(inif.example(), "#pos=98", color_by="logprob")
    for scheme, background in [("dark", "rgb(18, 18, 18)"), ("light", "rgb(255, 255, 255)")]:
        view.page.emulate_media(color_scheme=scheme)
        expect(view.root).to_have_css("background-color", background)
        assert serious_violations(view) == []
        view.find.fill("city")


def test_a_copied_link_leads_back_to_the_sample_the_selection_and_the_colour(opened, page):
    doc = cities()
    for sample in doc.samples[1:]:
        sample.id = "a&b=c #1+é%"
    view = opened(doc)
    view.press("j", "j")
    view.drag(1, 3)
    view.choose("Colour by", "Colour: logprob")
    view.button("Copy link").click()
    link = page.evaluate("navigator.clipboard.readText()")
    assert link.startswith("0.html#sample=")
    address = urljoin(page.url, link)
    expect(page).to_have_url(address)

    copy = opened(doc)
    copy.press("ControlOrMeta+v")
    expect(copy.root.locator(".inif-selected-count")).to_contain_text("[1, 4)")

    page.goto(address)
    expect(view.token(1)).to_have_text("Prado")
    expect(view.root.locator(".inif-selected-count")).to_contain_text("[1, 4)")
    expect(view.root.get_by_role("img", name="Legend")).to_be_visible()

    page.evaluate("location.hash = 'sample=eiffel&pos=6'")
    expect(view.root.locator(".inif-inspected")).to_contain_text("Paris")
    page.evaluate("location.hash = 'sample=gone'")
    expect(view.alert).to_contain_text("“gone”, which is not here")


def test_two_exports_share_a_page_and_leave_it_alone(opened, page):
    exports = cities().render_html() + chats().render_html()
    first = opened(f"<!DOCTYPE html><meta charset=utf-8><p>Before</p>{exports}", "#export=2&sample=chad")
    second = View(page.locator(".inif-explorer").nth(1))
    expect(shown(second)).to_have_text("chad")
    first.find.fill("Paris")
    expect(first.count).to_have_text("3 matches")
    expect(shown(first)).to_have_text("eiffel")
    expect(second.count).to_have_text("")
    assert second.root.bounding_box()["height"] == 640
    expect(page.locator("body")).to_have_css("margin", "8px")


def test_documents_and_samples_with_nothing_in_them_open(opened):
    expect(opened(document_of()).root).to_contain_text("This document has no samples.")
    view = opened(document_of(sample_of("empty", [])))
    view.find.fill("a")
    expect(view.root).to_contain_text("This sample has no tokens.")


def test_show_works_in_a_notebook_and_leaves_its_address_alone(notebook):
    address = notebook.page.url
    notebook.run("display(cities().show(), cities().show(title='Again'))")
    view = View(notebook.page.locator(".inif-explorer").nth(1))
    view.token(6).click()
    view.press("d", "d", "f")
    expect(view.count).to_have_text("3 matches")
    expect(view.button("Copy link")).to_have_count(0)
    assert notebook.page.url == address
