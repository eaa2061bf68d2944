import gc
import weakref

import ipywidgets
import pytest
from traitlets import TraitError

from inif_widget import Explorer
from tests.widget.browser import Browser, Refused
from tests.widget.documents import chats, cities, document_of, sample_of


def test_it_holds_the_very_objects_it_was_given(doc):
    explorer = Explorer(doc, sample_id="louvre")
    assert explorer.document is doc
    assert explorer.sample is doc.samples[1]
    Browser(Explorer(doc.samples[2])).tag("city", (4, 5))
    assert doc.samples[2].annotation_ranges("city") == [(4, 5)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": [1]}, "not a list"),
        ({"sample_id": "nowhere"}, "no sample with the id 'nowhere'"),
        ({"labels": [1]}, "labels must be names"),
        ({"predicates": {"a": 1}}, "functions of a token"),
        ({"color_by": 3}, "name of an extra"),
        ({"height": "tall"}, "number of pixels"),
        ({"save_to": "out.txt"}, r"\.inif"),
    ],
)
def test_bad_arguments_are_named(doc, arguments, message):
    with pytest.raises(ValueError, match=message):
        Explorer(**{"source": doc} | arguments)


def test_traits_refuse_what_does_not_fit_and_fuse_ranges(explorer):
    with pytest.raises(TraitError, match="no sample"):
        explorer.sample_id = "nowhere"
    with pytest.raises(TraitError, match="outside the 17 tokens"):
        explorer.selection = [(0, 99)]
    with pytest.raises(TraitError, match="read-only"):
        explorer.annotations = {}
    explorer.selection = [[3, 5], [1, 3]]
    assert (explorer.sample_id, explorer.selection) == ("eiffel", [(1, 5)])


def test_the_selection_tags_the_right_tokens_of_a_deduplicated_document():
    explorer = Explorer(chats())
    explorer.selection = [(2, 3), (12, 13)]
    explorer.selected.tag("x")
    assert [token.token for token in explorer.sample.select_by_annotation("x").tokens] == [
        " geography",
        " Peru",
    ]


def test_linked_explorers_follow_a_jump_to_a_longer_sample(doc):
    left, right = Explorer(doc, sample_id="prado"), Explorer(doc, sample_id="prado")
    for name in ("sample_id", "selection", "query"):
        ipywidgets.link((left, name), (right, name))
    browser = Browser(left)
    browser.request("show", sample=browser.key(0), ranges=[[13, 15]])
    assert (right.sample_id, right.selection) == ("eiffel", [(13, 15)])
    right.sample_id = "louvre"
    right.query = "where logprob < -4"
    assert (left.sample, left.selection) == (doc.samples[1], [])
    assert browser.part("hits")["count"] == 9


def test_an_observer_may_edit_the_document_and_set_other_traits(explorer, browser):
    def on_selection(change):
        explorer.selected.tag("seen")
        explorer.color_by = "logprob"

    explorer.observe(on_selection, "selection")
    browser.request("select", target=browser.place((1, 3)), cursor=2)
    assert explorer.annotations == {"seen": [(1, 3)]}
    assert browser.part("annotations")["tags"][0]["ranges"] == [1, 3]
    assert browser.part("heat")["key"] == "logprob"


def test_a_failing_observer_is_reported_and_the_edit_stands(explorer, browser):
    explorer.observe(lambda change: 1 / 0, "annotations")
    with pytest.raises(Refused, match="was made, but an observer of annotations failed: ZeroDivisionError"):
        browser.tag("a", (0, 1))
    assert explorer.last_edit["name"] == "a"
    assert browser.part("history")["unsaved"] == 1


def test_revision_counts_edits_and_changes_from_python(doc, explorer, browser):
    browser.tag("a", (0, 1))
    explorer.refresh()
    assert explorer.revision == 1
    assert explorer.last_edit == {
        "kind": "tag",
        "name": "a",
        "description": "Tag “The” in eiffel as a",
        "sample_ids": ["eiffel"],
        "revision": 1,
    }
    doc.samples[2].tokens[0].set_extra("note", 1)
    explorer.refresh()
    assert explorer.revision == 2


def test_samples_with_the_same_id_are_told_apart():
    doc = document_of(sample_of("q", "one"), sample_of("q", "two"))
    explorer = Explorer(doc)
    browser = Browser(explorer)
    browser.request("show", sample=browser.key(1), ranges=[])
    browser.tag("a", (0, 1))
    assert [len(sample.annotations) for sample in doc.samples] == [0, 1]
    assert "doc.samples[1].annotate" in explorer.to_script()
    explorer.sample = doc.samples[0]
    assert browser.part("tokens")["strings"] == ["one"]


def test_a_replaced_sample_stays_shown_and_a_changed_sequence_is_noticed():
    doc = chats()
    explorer = Explorer(doc, sample_id="chad")
    browser = Browser(explorer)
    doc.samples[:] = [sample.model_copy(deep=True) for sample in reversed(doc.samples)]
    doc.sequences[0].tokens[0].token = "Thou"
    explorer.refresh()
    assert explorer.sample is doc.samples[0]
    assert "Thou" in browser.part("tokens")["strings"]


def test_an_explorer_of_one_sample_updates_the_explorer_of_its_document(doc, explorer):
    Browser(Explorer(doc.samples[0])).tag("a", (0, 2))
    assert explorer.annotations == {"a": [(0, 2)]}


def test_the_display_has_a_preview_without_scripts():
    sample = sample_of("<b>", ["<script>", "x"])
    sample.annotate("<i>", [(1, 2)])
    html = Explorer(sample)._repr_mimebundle_()[0]["text/html"]
    assert all(text in html for text in ("&lt;script&gt;", ">x</b>", "[&lt;i&gt;]"))
    assert "<b>" not in html


def test_closing_lets_the_document_go():
    doc = cities()
    explorer, alive = Explorer(doc), weakref.ref(doc)
    explorer.close()
    del doc, explorer
    gc.collect()
    assert alive() is None
