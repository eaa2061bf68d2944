import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.test_sync import make_busy, release

TAGS = "{tag.name: tag.ranges for tag in s.annotations}"


def test_every_kind_of_edit_reaches_the_objects_and_the_saved_file(notebook):
    view = notebook.show("""
        cities().save("cities.inif.json")
        w = Explorer("cities.inif.json", predicates={"long": lambda token: len(token.token) > 6})
        s = w.sample
        w
    """)
    view.drag(1, 2)
    view.root.get_by_label("Tag name").click()
    view.enter("landmark")
    view.search(r"^ \d+$", "Token")
    view.root.get_by_label("Tag for all matches").fill("number")
    view.button("Tag all").click()
    view.root.get_by_label("Predicate").select_option(label="long")
    view.root.get_by_label("Tag for all matches").fill("long")
    view.settle()
    view.button("Tag all").click()
    view.token(6).click()
    view.press("e")
    view.enter("probe")
    view.enter("0.25")
    view.press("s")
    view.enter("answer")
    expect(view.status).to_contain_text("5 edits not saved")

    assert notebook.value(TAGS) == {"landmark": [(1, 3)], "number": [(13, 14)], "long": [(1, 2)]}
    assert notebook.value("s.tokens[6].probe, s.spans[0].name, s.spans[0].positions") == (0.25, "answer", [6])
    view.button("Save").click()
    expect(view.status).to_have_text("In sync with Python · saved to cities.inif.json")
    assert notebook.value("inif.InifDocument.load('cities.inif.json') == w.document")
    assert notebook.value("w.document.samples[1].annotation_ranges('number')") == [(8, 9)]


def test_number_keys_backspace_undo_and_redo(notebook, view):
    view.drag(3, 6)
    view.press("1", "2")
    assert notebook.value(TAGS) == {"city": [(3, 7)], "verb": [(3, 7)]}
    view.token(4).click()
    view.press("Backspace")
    assert notebook.value(TAGS) == {"city": [(3, 4), (5, 7)], "verb": [(3, 4), (5, 7)]}
    view.press("ControlOrMeta+z", "ControlOrMeta+z")
    assert notebook.value(TAGS) == {"city": [(3, 7)]}
    view.press("ControlOrMeta+Shift+z")
    view.button("Redo").click()
    view.button("Undo").click()
    assert notebook.value("w.annotations") == {"city": [(3, 7)], "verb": [(3, 7)]}
    expect(view.underlines("verb")).to_have_text(["verb"])


def test_an_armed_label_tags_each_new_selection(notebook, view):
    view.text.focus()
    view.press("1")
    expect(view.root).to_contain_text("city is armed")
    view.token(6).click()
    view.token(10).click()
    view.press("ArrowRight", "ArrowRight", "Enter", "Escape", "Escape")
    view.token(0).click()
    assert notebook.value(TAGS) == {"city": [(6, 7), (10, 11), (12, 13)]}


def test_an_armed_label_stays_armed_on_its_key_through_a_rename_and_its_undo(notebook, view):
    view.text.focus()
    view.press("1")
    view.token(6).click()
    view.button("Edit city").click()
    view.enter("place")
    view.token(10).click()
    view.press("ArrowRight", "1")
    assert notebook.value(TAGS) == {"place": [(6, 7), (10, 12)]}
    expect(view.root.locator(".inif-mark-name")).to_have_text(["1place", "2verb"])
    view.press(*["ControlOrMeta+z"] * 3)
    expect(view.root).to_contain_text("city is armed")


def test_chat_roles_are_neither_offered_nor_changed(notebook):
    view = notebook.show("doc = chats(); w = Explorer(doc, labels=['assistant', 'aside']); w")
    make_busy(notebook)
    view.status.click()
    view.token(12).click()
    view.press("t", "a")
    expect(view.root.get_by_role("listbox", name="Suggestions")).to_have_text("aside")
    view.enter("ssistant")
    expect(view.alert).to_contain_text("chat role")
    view.press("Escape", "ControlOrMeta+a", "Backspace")
    expect(view.root).to_contain_text("no tag to take off")
    expect(view.root.locator(".inif-underline, .inif-unconfirmed")).to_have_count(0)
    release(notebook)
    assert notebook.value("doc == chats()")


def test_the_tag_box_completes_names_but_keeps_what_was_typed(notebook, view):
    view.token(0).click()
    view.press("t", "v", "Tab", "Enter", "ArrowRight")
    view.tag("cit")
    view.press("ArrowRight", "t", "i", "ArrowDown", "Enter")
    assert notebook.value(TAGS) == {"verb": [(0, 1)], "cit": [(1, 2)], "city": [(2, 3)]}


def test_extras_are_typed_changed_and_removed(notebook, view):
    view.drag(1, 2)
    for key, text in {
        "n": "3",
        "x": "1.0",
        "yes": "true",
        "word": "[citation needed]",
        "data": '{"a": [1]}',
    }.items():
        view.press("e")
        view.enter(key)
        view.enter(text)
    view.press("e")
    view.enter("digits")
    notebook.page.keyboard.type("007")
    view.root.get_by_label("Extra type").select_option(label="Text")
    view.button("Set").click()
    expected = {
        "logprob": -0.5,
        "n": 3,
        "x": 1.0,
        "yes": True,
        "word": "[citation needed]",
        "data": {"a": [1]},
        "digits": "007",
    }
    assert repr(notebook.value("dict(s.tokens[1].extras)")) == repr(expected)

    assert repr(notebook.value("dict(s.tokens[2].extras)")) == repr(expected | {"logprob": -1.0})


def test_the_inspector_changes_only_the_token_that_it_shows(notebook, view):
    notebook.execute("s.annotate('city', [(1, 6)]); s.set_extras('n', [3] * 5, range(1, 6))")
    view.drag(1, 5)
    view.button("Remove logprob").click()
    view.button("Untag city").click()
    view.root.locator('[data-extra="n"] .inif-value').click()
    view.enter("4")
    assert notebook.value("[dict(token.extras) for token in s.tokens[4:6]]") == [
        {"logprob": -2.0, "n": 3},
        {"n": 4},
    ]
    assert notebook.value(TAGS) == {"city": [(1, 5)]}


@pytest.mark.parametrize(
    ("key", "text", "message"), [("id", "1", "another name"), ("k", '{"a": 1', "not JSON")]
)
def test_a_bad_extra_is_explained_and_changes_nothing(notebook, view, key, text, message):
    view.token(1).click()
    view.press("e")
    view.enter(key)
    view.enter(text)
    expect(view.alert).to_contain_text(message)
    expect(view.root.locator("[data-extra]")).to_have_count(1)
    assert notebook.value("doc == cities()")


def test_tags_are_hidden_described_renamed_and_deleted(notebook, view):
    notebook.execute("doc.find('Paris').tag('city')")
    view.button("Hide city").click()
    expect(view.underlines("city")).to_have_count(0)
    assert notebook.value("w.hidden_tags") == ["city"]
    view.button("Show city").click()

    view.button("Edit city").click()
    view.root.get_by_label("Metadata in this sample").fill('{"by": "me"}')
    view.button("Set metadata").click()
    view.button("Edit city").click()
    view.root.get_by_label("New name").fill("place")
    view.root.get_by_label("Apply to").select_option(label="In all samples")
    view.button("Rename").click()
    expect(view.underlines("place")).to_have_count(2)
    assert notebook.value("s.annotations[0].metadata") == {"by": "me"}

    view.button("Edit place").click()
    view.button("Delete").click()
    assert notebook.value("[[tag.name for tag in it.annotations] for it in doc.samples]") == [
        [],
        ["place"],
        [],
    ]


def test_spans_cover_several_ranges_and_can_be_deleted(notebook, view):
    view.token(1).click()
    view.token(6).click(modifiers=["ControlOrMeta"])
    view.button("Span").click()
    view.enter("pair")
    expect(view.root.locator(".inif-underline-span")).to_have_count(2)
    assert notebook.value("s.spans[0].positions") == [1, 6]
    view.button("Delete span pair").click()
    assert notebook.value("s.spans") == []


def test_history_lists_edits_and_copies_a_script_that_repeats_them(notebook, view):
    view.token(6).click()
    view.press("1", "f", "a")
    view.enter("capital")
    view.root.get_by_role("tab", name="History").click()
    expect(view.root.get_by_role("list", name="Edits").get_by_role("listitem")).to_have_text(
        ["Tag “Paris” in eiffel as city", "Tag 3 matches of “Paris” as capital"]
    )
    view.button("Copy as Python").click()
    expect(view.root).to_contain_text("Copied")
    script = notebook.page.evaluate("navigator.clipboard.readText()")
    assert 'doc.find("Paris").tag("capital")' in script
    assert notebook.execute(f"edited, doc = doc, cities()\n{script}", "doc == edited")


def test_save_asks_before_it_replaces_a_file_that_has_appeared(notebook):
    view = notebook.show("w = Explorer(cities(), save_to='guarded.json'); w")
    (notebook.root / "guarded.json").write_text("somebody else's")
    view.button("Save").click()
    expect(view.root).to_contain_text("guarded.json exists already, and this document did not come from it")
    assert (notebook.root / "guarded.json").read_text() == "somebody else's"


def test_read_only_offers_no_edits(notebook):
    view = notebook.show("doc = cities(); w = Explorer(doc, labels=['a'], read_only=True); w")
    view.token(1).click()
    view.press("1", "t")
    expect(view.root).to_contain_text("This explorer is read-only.")
    expect(view.button("Undo")).to_have_count(0)
    assert notebook.value("doc == cities(), w.selection") == (True, [(1, 2)])


@pytest.mark.parametrize("name", ["full", "deduplicated"])
def test_a_tag_in_a_shared_run_of_a_foreign_file_lands_on_the_right_tokens(notebook, shared_data, name):
    # A copy, because an edit leaves a journal beside its file.
    shutil.copyfile(shared_data / "inif" / f"{name}.inif.json", notebook.root / f"{name}.inif.json")
    view = notebook.show(f"w = Explorer('{name}.inif.json'); w")
    first = int(view.root.locator(".inif-shared").nth(3).get_attribute("data-pos"))
    shown = [view.token(position).text_content() for position in (first, first + 1)]
    view.drag(first, first + 1)
    view.tag("picked")
    assert (
        notebook.value("[token.token for token in w.sample.select_by_annotation('picked').tokens]") == shown
    )
    assert notebook.value("w.document.samples[1].get_annotation('picked')") is None
