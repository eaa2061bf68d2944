"""Labels, notes and done marks, and what a review publishes."""

import gc
import json

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import inif
from inif.analysis import agreement
from inif.editor import exporting
from inif.view.export.page import whole_page
from tests.editor.page import Page, Refused
from tests.widget.documents import chats, document_of, flat, long_text, sample_of

CODEBOOK = {"plan": "States what to do", "check": "Tests a step", "odd": {"group": None}}
FIRST, SECOND, THIRD = (0, 3), (3, 6), (6, 9)


def traces():
    return document_of(*(sample_of(name, "One two. Three four. Five six.") for name in "abc"))


def reviewing(source, by="me", **options):
    return Page(source, by=by, codebook=CODEBOOK, **options)


def label(page, name, unit, **more):
    return page.request("label", target=page.place(unit), name=name, **more)


def edit(page, number, **changes):
    key = page.part("annotations")["spans"][number]["key"]
    return page.request("edit_span", sample=page.part("tokens")["sample"], key=key, **changes)


def records(sample):
    return [(it.name, it.metadata.get("by"), it.positions[0], it.positions[-1] + 1) for it in sample.spans]


def test_a_label_replaces_only_the_authors_own_that_it_excludes():
    doc = traces()
    sample, page = doc.samples[0], reviewing(doc)
    sample.add_span("plan", range(3), metadata={"by": "judge"})
    page.after_python()
    for name in ("plan", "odd"):
        label(page, name, FIRST)
    edit(page, 1, note=" unsure ")
    label(page, "check", FIRST)
    label(page, "check", SECOND)
    assert label(page, "check", SECOND) == "Nothing needed changing."
    assert records(sample) == [
        ("plan", "judge", 0, 3),
        ("odd", "me", 0, 3),
        ("check", "me", 0, 3),
        ("check", "me", 3, 6),
    ]
    assert sample.spans[2].metadata.keys() == {"by", "at", "note"}
    assert sample.spans[2].metadata["note"] == "unsure"
    page.request("unlabel", target=page.place(FIRST))
    assert records(sample) == [("plan", "judge", 0, 3), ("check", "me", 3, 6)]


def test_a_span_over_several_units_keeps_the_others():
    page = reviewing(doc := traces())
    page.request("add_span", target=page.place((0, 6)), name="plan")
    label(page, "check", SECOND)
    assert records(doc.samples[0]) == [("plan", "me", 0, 3), ("check", "me", 3, 6)]


def test_undo_leaves_another_authors_equal_span():
    page = reviewing(doc := traces())
    label(page, "plan", FIRST)
    doc.samples[0].spans.insert(0, inif.Span(name="plan", positions=[0, 1, 2], metadata={"by": "judge"}))
    page.after_python()
    page.request("undo")
    assert records(doc.samples[0]) == [("plan", "judge", 0, 3)]


def test_decisions_and_settlements_are_records_of_their_own():
    page = reviewing(doc := traces())
    spans = doc.samples[0].spans
    label(page, "plan", FIRST)
    label(page, "check", FIRST, status="rejected", source="suggest")
    page.request("settle", target=page.place(FIRST), names=[], disputed="plan")
    assert [(it.name, it.tags, it.metadata.get("settles"), it.metadata.get("source")) for it in spans] == [
        ("plan", [], None, None),
        ("check", ["rejected"], None, "suggest"),
        ("plan", ["rejected"], True, None),
    ]
    label(page, "check", FIRST)
    assert [(it.name, it.tags) for it in spans] == [("check", []), ("plan", ["rejected"])]


def test_a_span_is_edited_in_place_and_says_who_else_changed_it():
    doc = traces()
    doc.samples[0].add_span("plan", range(3), metadata={"by": "judge", "confidence": 0.5, "old": 1})
    page = reviewing(doc)
    edit(page, 0, name="check", target=page.place((1, 5)), metadata='{"confidence": 0.9}')
    [span] = doc.samples[0].spans
    assert records(doc.samples[0]) == [("check", "judge", 1, 5)]
    assert span.metadata | {"edited_at": 0} == {
        "by": "judge",
        "confidence": 0.9,
        "edited_by": "me",
        "edited_at": 0,
    }
    label(page, "plan", FIRST)
    label(page, "plan", SECOND)
    before = doc.to_dict()
    for changes, reason in [
        ({"metadata": "[1]"}, "JSON object"),
        ({"metadata": '{"by": "x"}'}, "'by' cannot be set"),
        ({"name": " "}, "not empty"),
        ({"target": page.place(SECOND)}, "same author already"),
    ]:
        with pytest.raises(Refused, match=reason):
            edit(page, 1, **changes)
    assert doc.to_dict() == before


@settings(max_examples=40, phases=[Phase.generate])
@given(st.data())
def test_any_labelling_is_repeated_by_its_script_and_undone(data):
    def original():
        doc = chats()
        doc.codebook = CODEBOOK
        doc.sentences().add_spans("plan", by="judge", metadata={"at": "then"})
        return doc

    def content(doc):
        return json.dumps(flat(doc).to_dict(), sort_keys=True)

    page, draw = Page(doc := original(), by="me"), data.draw
    for _ in range(draw(st.integers(2, 10))):
        start, name = draw(st.sampled_from([2, 15, 17])), draw(st.sampled_from(list(CODEBOOK)))
        unit, key = (start, start + draw(st.sampled_from([2, 6]))), page.part("tokens")["sample"]
        match draw(st.integers(0, 5)):
            case 0:
                page.request("unlabel", target=page.place(unit))
            case 1:
                page.request("finish", sample=key, finished=draw(st.booleans()))
            case 2:
                edit(page, -1, note=draw(st.sampled_from(["", 'a "b"\nc'])))
            case _:
                status = draw(st.sampled_from(["labelled", "labelled", "rejected"]))
                label(page, name, unit, status=status)
    exec(page.editor.script(), {"doc": (fresh := original())})
    assert content(fresh) == content(doc)
    for _ in page.part("history")["done"]:
        page.request("undo")
    assert content(doc) == content(original())


def test_unsaved_labels_come_back_and_the_review_reopens_where_it_stopped(tmp_path):
    traces().save(path := tmp_path / "traces.inif.json")
    page = reviewing(path)
    label(page, "plan", FIRST)
    edit(page, 0, note="hm")
    page.request("finish", sample=page.key(0), finished=True)
    before = page.document.to_dict()
    del page
    gc.collect()
    page = reviewing(path)
    assert page.document.to_dict() == before
    assert (page.part("saving")["restored"], page.part("details")["id"]) == (3, "b")
    assert reviewing(page.document, by="other").part("details")["id"] == "a"
    page.request("show", sample=page.key(2), ranges=[])
    label(page, "check", THIRD)
    assert reviewing(page.document).part("details")["id"] == "c"
    review = page.part("review")
    assert (review["finished"], review["elsewhere"]) == ([page.key(0)], {"plan": 1})
    assert page.request("tallies", samples=[page.key(it) for it in range(3)]) == [[1, 3], [0, 3], [1, 3]]


def test_a_cell_that_is_run_again_keeps_the_labels_and_saves_the_codebook(tmp_path):
    traces().save(path := tmp_path / "traces.inif.json")
    pages = []
    for unit in (FIRST, SECOND, THIRD):
        pages.append(reviewing(path))
        label(pages[-1], "plan", unit)
        if unit is SECOND:
            pages[-1].request("save")
    assert pages[-1].part("saving")["kept"] == []
    assert len(pages[-1].document.samples[0].spans) == 3
    assert list(inif.InifDocument.load(path).codebook) == list(CODEBOOK)


def test_a_lone_sample_and_a_read_only_view_have_the_codebook_without_storing_it():
    doc = traces()
    for page in (reviewing(doc.samples[0]), reviewing(doc, read_only=True)):
        assert len(page.part("codebook")) == 3
    assert doc.codebook is None


def test_units_follow_the_options_and_the_documents_own_codebook_is_used():
    doc = chats()
    assert reviewing(doc, within="reasoning").part("review")["units"] == [15, 17, 17, 23]
    page = Page(doc, by="other", unit="word", within="reasoning")
    assert page.part("review")["units"][:4] == [15, 16, 16, 17]
    assert [code["key"] for code in page.part("codebook")] == ["1", "2", "3"]
    assert Page(doc).part("review") is Page(traces(), by="me").part("review") is None


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"by": "me", "codebook": {"new": "", "plan": "Something else"}}, "codebooks clash.*'plan'"),
        ({"codebook": ["new"]}, "by="),
        ({"by": " ", "codebook": ["new"]}, "author's name"),
        ({"by": "me", "codebook": ["new"], "unit": "line"}, "unit must be"),
        ({"by": "me", "codebook": ["new"], "within": "reasonng"}, "reasoning"),
        ({"by": "me", "codebook": ["new"], "within": "absent"}, "nothing to review"),
        ({"by": "me", "codebook": ["new"], "sample_id": "absent"}, "no sample"),
    ],
)
def test_bad_options_are_refused_and_change_nothing(options, reason):
    doc = chats()
    doc.codebook = CODEBOOK
    before = doc.to_dict()
    with pytest.raises(ValueError, match=reason):
        Page(doc, **options)
    assert doc.to_dict() == before


def test_the_page_gets_pythons_sentences_and_asks_for_those_of_a_long_sample():
    assert Page(traces()).part("sentences") == [*FIRST, *SECOND, *THIRD]
    page = Page(long_text(30_000))
    assert page.part("sentences") is None
    assert page.request("sentences", sample=page.key(0)) == [0, 30_000]


def reviewed(by, **options):
    """A copy of the chats, with this author's one label."""
    doc = chats()
    page = reviewing(doc, by, **options)
    label(page, "plan", (15, 17) if by == "ann" else (17, 23))
    return doc


def figures(result):
    return result.n_units, result.n_disputed, result.alpha


def test_agreement_of_merged_reviews_is_of_the_part_that_was_reviewed():
    copies = [reviewed(by, within="reasoning") for by in ("ann", "bob")]
    doc = inif.merge(copies)
    assert doc.metadata == inif.merge([*copies[::-1], doc]).metadata
    asked = figures(agreement(doc, within="reasoning"))
    assert asked[:2] == (2, 2)
    assert figures(agreement(doc)) == figures(agreement(doc.samples[0])) == asked
    assert agreement(doc, within=None).n_units > 2
    assert figures(agreement(inif.merge([copies[0], reviewed("bob")]))) == asked
    adjudicator = Page(doc, by="eve")
    assert adjudicator.part("options")["collected"] == {"unit": "sentence", "within": "reasoning"}
    assert adjudicator.part("review")["within"] is None


def test_reviews_of_different_parts_merge_and_agreement_asks_which_is_meant():
    doc = inif.merge([reviewed("ann", within="reasoning", unit="word"), reviewed("bob", unit="word")])
    reviewing(doc, "onlooker", within="user")
    assert figures(agreement(doc)) == figures(agreement(doc, "word", within="reasoning"))
    doc = inif.merge([doc, reviewed("eve", within="assistant")])
    with pytest.raises(ValueError, match="'ann' within 'reasoning'; 'eve' within 'assistant'"):
        agreement(doc)
    assert agreement(doc, by=["ann", "bob"]).n_units == agreement(doc, "word", within="reasoning").n_units


def test_the_explorer_gives_no_agreement_of_different_parts_until_one_is_chosen(monkeypatch, tmp_path):
    doc = inif.merge([reviewed("ann", within="reasoning"), reviewed("eve", within="assistant")])
    page, looks = Page(doc), []
    monkeypatch.setattr(exporting, "whole_page", lambda *given: looks.append(given[-1]) or whole_page(*given))

    def exported():
        exporting.save_view(page.connection.view, tmp_path / "page.html", None, False, {})
        return looks[-1].lesson.get("agreement")

    assert exported() is None
    with pytest.raises(Refused, match="different parts were labelled"):
        page.request("disputes", unit="sentence", within=None, known=None, update=False)
    answer = page.request("disputes", unit="sentence", within="reasoning", known=None, update=False)
    assert answer["measurement"]["units"] == exported().n_units == 2
