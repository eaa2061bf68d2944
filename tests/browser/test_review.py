"""Labelling sentence by sentence, by keys alone."""

import pytest
from playwright.sync_api import expect

from benchmarks.lab import View
from tests.browser.test_narrow import check

STUDY = """
text = "One two. Three four. Five six."
doc = document_of(*(sample_of(name, text) for name in "abc"))
doc.codebook = {"plan": {"definition": "Says what is next", "color": "#010203"}, "check": "Tests a step"}
doc.sentences().add_spans("check", by="judge", note="secret")
s = doc.samples[0]
def own(sample):
    return [(it.name, it.positions[0]) for it in sample.spans if it.metadata["by"] == "me" and not it.tags]
"""


@pytest.fixture
def review(notebook):
    notebook.execute(STUDY)
    view = notebook.show("w = Explorer(doc, by='me'); w")
    view.text.focus()
    return view


def chips(view):
    return view.root.locator(".inif-unit .inif-chip")


def place(view):
    return view.root.locator(".inif-selected-count")


def test_a_corpus_is_labelled_by_keys_and_reopens_where_it_stopped(notebook, review):
    review.press("1", "1", "Backspace", "2", "m")
    review.enter("1 doubt, d")
    review.press("ArrowDown", "1", "2")
    expect(chips(review)).to_have_text(["plan", "check", "plan"])
    review.press("d")
    expect(place(review)).to_have_text("Sentence 1 of 3")
    review.press("Backspace", "2")
    review.settle()
    assert notebook.value("[own(it) for it in doc.samples]") == [
        [("plan", 0), ("check", 3), ("plan", 6)],
        [("check", 0)],
        [],
    ]
    assert notebook.value("s.spans[4].metadata['note'], s.finished_by") == ("1 doubt, d", ["me"])
    assert notebook.value("len(doc.find_spans(by='judge'))") == 9

    again = notebook.show("Explorer(doc, by='me')")
    expect(place(again)).to_have_text("Sentence 2 of 3")
    expect(again.root.locator(".inif-tally")).to_have_text(["3 / 3", "1 / 3", "0 / 3"])
    expect(again.root.locator(".inif-done")).to_have_text("1 done")
    expect(again.root.locator(".inif-sidebar .inif-code-row .inif-number")).to_have_text(["2", "2"])

    review.text.focus()
    review.press("ControlOrMeta+z", "ControlOrMeta+z")
    review.settle()
    assert notebook.value("w.sample_id, s.finished_by, own(doc.samples[1])") == ("a", [], [])


def test_labels_and_notes_do_not_wait_for_a_busy_kernel(notebook, review):
    notebook.start("with w._view.editor.lock: time.sleep(4)")
    review.text.focus()
    review.press("1", "m")
    review.enter("kept")
    review.press("2", "2", "1")
    expect(chips(review)).to_have_text(["check", "check", "plan"])
    expect(review.root.locator(".inif-unit-note")).to_have_text("kept")
    notebook.finish()
    review.settle()
    expect(review.alert).to_have_count(0)
    assert notebook.value("own(s), s.spans[3].metadata['note']") == (
        [("check", 0), ("check", 3), ("plan", 6)],
        "kept",
    )


def test_a_note_without_a_label_is_refused_and_its_text_edits_nothing(notebook, review):
    review.press("m")
    review.enter("1 doubt")
    expect(review.root.locator(".inif-stranded")).to_contain_text("label this one first")
    review.press("Escape", "2")
    review.settle()
    assert notebook.value("own(s), s.finished_by") == ([("check", 0)], [])


def test_others_labels_are_hidden_in_both_views_until_asked_for(notebook, review):
    notebook.run("s.annotate('check', [(0, 3)])")
    review.text.focus()
    review.press("2", "1", "ArrowUp")
    for _ in range(2):
        assert not {"judge", "secret"} & set(review.root.inner_text().split())
        review.press("v")
    review.press("h")
    expect(review.root.locator(".inif-unit-others")).to_have_text(["judge agrees", *["judge check"] * 2])
    expect(review.root.get_by_role("list", name="Labels here")).to_contain_text("secret")
    review.press("v")
    expect(review.root.locator(".inif-underline-span").first).to_have_text("check judge, me")
    review.press("h")
    expect(review.root.locator(".inif-underline")).to_have_text(["check", "plan"])
    other = notebook.show("Explorer(doc, by='other')")
    other.tab("History").click()
    expect(other.root.get_by_role("tabpanel").get_by_role("listitem")).to_have_text(["An edit by me"] * 2)


def test_a_suggestion_counts_only_once_it_is_accepted(notebook):
    notebook.execute(STUDY + "s.sentences().add_spans('plan', by='probe', status='suggested')")
    view = notebook.show("Explorer(doc, by='me')")
    view.text.focus()
    view.press("h")
    expect(view.root.locator(".inif-tally").first).to_have_text("0 / 3")
    view.press("Enter", "x")
    view.settle()
    assert chips(view).evaluate_all("all => all.map(it => it.dataset.status)") == [
        None,
        "rejected",
        "suggested",
    ]
    assert notebook.value("own(s), s.spans[-1].tags") == ([("plan", 0)], ["rejected"])


def test_the_inspector_edits_a_span_outside_a_review(notebook):
    notebook.execute(STUDY)
    view = notebook.show("Explorer(doc)")
    expect(view.root.locator(".inif-codebook, .inif-switch")).to_have_count(0)
    view.token(1).click()
    expect(view.root.locator(".inif-span-card")).to_contain_text("judge")
    view.button("Edit span check").click()
    for label, text in [("note", "fine"), ("metadata", '{"sure": 1}'), ("end", "5"), ("name", "plan")]:
        view.root.get_by_label(f"Span {label}").fill(text)
        view.press("Enter")
    view.settle()
    assert notebook.value("s.spans[0].name, s.spans[0].positions") == ("plan", [0, 1, 2, 3, 4])
    assert notebook.value("[s.spans[0].metadata[key] for key in ('by', 'note', 'sure')]") == [
        "judge",
        "fine",
        1,
    ]
    expect(view.underlines("plan")).to_have_css("border-bottom-color", "rgb(1, 2, 3)")


def test_an_export_has_the_codebooks_colours_and_pythons_sentences(notebook):
    notebook.execute("""
        doc = document_of(sample_of("a", "First."), sample_of("b", "Ask Dr. Who now. Then go."))
        doc.codebook = {"plan": {"color": "#010203"}}
        doc.find("go").add_spans("plan")
    """)
    notebook.run("doc.show()")
    view = View(notebook.page.locator(".inif-explorer").first)
    view.text.focus()
    view.press("j", ".")
    expect(place(view)).to_contain_text("[0, 6)")
    expect(view.underlines("plan")).to_have_css("border-bottom-color", "rgb(1, 2, 3)")


def test_a_narrow_review_keeps_the_codebook_in_view(review):
    review.root.evaluate("root => root.style.width = '360px'")
    review.press("1", "h")
    expect(review.root.locator(".inif-stage .inif-code-row").first).to_be_visible()
    check(review)
    review.press("ArrowUp")
    review.button("Inspector").click()
    review.button("Edit span plan").click()
    check(review)
