import pytest

from inif import InifDocument, Span
from inif_widget import Explorer
from tests.widget.browser import Browser, Refused
from tests.widget.documents import cities, sample_of


def test_undo_keeps_what_python_added_to_the_same_tag(doc, explorer, browser):
    sample = doc.samples[0]
    sample.annotate("a", [(2, 3)])
    browser.tag("a", (1, 5))
    sample.annotate("a", [(5, 8)])
    explorer.undo()
    assert sample.annotation_ranges("a") == [(2, 3), (5, 8)]
    explorer.redo()
    assert sample.annotation_ranges("a") == [(1, 8)]


def test_undo_keeps_an_extra_that_python_has_since_set(doc, explorer, browser):
    sample = doc.samples[0]
    browser.request("set_extra", target=browser.place((1, 4)), key="logprob", type="text", text="edited")
    sample.tokens[2].set_extra("logprob", "python")
    explorer.undo()
    assert sample.get_extras("logprob")[1:4].tolist() == [-0.5, "python", -1.5]


def test_undo_finds_its_span_after_python_has_moved_it(doc, explorer, browser):
    sample = doc.samples[0]
    browser.request("add_span", target=browser.place((1, 3)), name="s")
    sample.spans.insert(0, Span(name="s", positions=[5]))
    explorer.undo()
    assert [span.positions for span in sample.spans] == [[5]]


def test_undo_leaves_replaced_tokens_alone_and_says_so(doc, browser):
    sample = doc.samples[0]
    sample.annotate("a", [(0, 2)])
    browser.request("delete_tag", sample=None, name="a")
    sample.tokens = sample_of("other", "Quite new words").tokens
    assert "except where Python" in browser.request("undo")
    assert sample.annotations == []


def test_undo_says_when_python_has_swapped_the_sample_for_a_copy(doc, browser):
    browser.tag("a", (0, 2))
    doc.samples = doc.deduplicate_sequences().samples
    assert "except where Python" in browser.request("undo")
    assert doc.samples[0].annotation_ranges("a") == [(0, 2)]


def test_an_edit_that_changes_nothing_is_not_a_step(browser):
    browser.tag("a", (0, 3))
    assert browser.tag("a", (1, 2)) == "Nothing needed changing."
    assert len(browser.part("history")["done"]) == 1


def test_a_bulk_edit_that_fails_halfway_changes_nothing(doc, browser, monkeypatch):
    write = type(doc.samples[0]).write_extra

    def failing(sample, *arguments):
        if sample.id == "prado":
            raise MemoryError("full")
        write(sample, *arguments)

    browser.search("The")
    monkeypatch.setattr(type(doc.samples[0]), "write_extra", failing)
    with pytest.raises(Refused, match="MemoryError"):
        browser.request("set_extra", target=browser.ticked(), key="k", type="number", text="1")
    monkeypatch.undo()
    assert doc == cities()


def test_unsaved_edits_are_counted_from_the_last_save(doc, tmp_path):
    explorer = Explorer(doc, save_to=tmp_path / "out.inif")
    browser = Browser(explorer)
    counts = []
    for action in (
        lambda: browser.tag("a", (0, 1)),
        explorer.save,
        explorer.undo,
        explorer.redo,
        explorer.undo,
    ):
        action()
        counts.append(browser.part("history")["unsaved"])
    browser.tag("b", (0, 1))
    assert [*counts, browser.part("history")["unsaved"]] == [1, 0, 1, 0, 1, 2]
    assert InifDocument.load(tmp_path / "out.inif").samples[0].annotations[0].name == "a"
