"""Renaming, moving and deleting samples."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.editor.page import Page, Refused
from tests.editor.test_journal import after_a_crash
from tests.editor.test_script import AWKWARD, content, original
from tests.widget.documents import cities, flat
from tests.widget.stores import city_store


def ids(page):
    assert page.part("samples")["ids"] == [sample.id for sample in page.document.samples]
    return page.part("samples")["ids"]


def test_each_edit_is_one_step_in_every_view(doc):
    page, other = Page(doc), Page(doc, sample_id="louvre")
    eiffel, louvre, prado = map(page.key, range(3))
    page.request("rename_sample", sample=louvre, to="museum")
    page.request("move_sample", sample=eiffel, side="after", other=prado)
    assert (ids(other), other.part("details")["id"]) == (["museum", "prado", "eiffel"], "museum")
    assert page.request("delete_sample", sample=louvre) == "Deleted museum. Undo brings it back."
    assert (ids(other), other.part("details")["id"]) == (["prado", "eiffel"], "prado")
    for expected in (["museum", "prado", "eiffel"], ["eiffel", "museum", "prado"]):
        other.request("undo")
        assert ids(page) == expected
    other.request("undo")
    assert doc == cities()


def test_a_taken_id_a_lone_sample_and_a_read_only_view_are_refused(doc):
    page = Page(doc)
    with pytest.raises(Refused, match="already a sample with the id 'prado'"):
        page.request("rename_sample", sample=page.key(0), to="prado")
    for refusing, reason in [(Page(doc.samples[0]), "lone sample"), (Page(doc, read_only=True), "read-only")]:
        with pytest.raises(Refused, match=reason):
            refusing.request("delete_sample", sample=refusing.key(0))
    assert doc == cities()


def test_a_branch_follows_its_renamed_origin_and_outlasts_it(doc):
    doc.samples[2].metadata["origin"] = {"sample": "eiffel", "position": 3}
    doc.samples[1].metadata["origin"] = {"sample": "gone", "origin": {"sample": "eiffel"}}
    page = Page(doc)
    page.request("rename_sample", sample=page.key(0), to="tower")
    assert doc.samples[2].metadata["origin"] == {"sample": "tower", "position": 3}
    assert doc.samples[1].metadata["origin"] == {"sample": "gone", "origin": {"sample": "tower"}}
    assert page.part("samples")["origins"] == [-1, -1, 0]
    page.request("delete_sample", sample=page.key(0))
    assert page.part("samples")["origins"] == [-1, -1]


def test_samples_that_swap_their_ids_keep_their_rows_of_a_store(doc, tmp_path):
    store = city_store(cities(), tmp_path / "store")
    page, rows = Page(doc, store=store), [store.row_of(sample) for sample in doc.samples]
    for index, to in [(0, "spare"), (1, "eiffel"), (0, "louvre")]:
        page.request("rename_sample", sample=page.key(index), to=to)
        assert [store.row_of(sample) for sample in doc.samples] == rows == [0, 1, None]


def test_the_journal_brings_them_back_and_also_their_undoing_after_a_save(tmp_path):
    cities().save(path := tmp_path / "run.inif")
    page = Page(path)
    page.request("rename_sample", sample=page.key(0), to="tower")
    page.request("add_span", target=page.place((1, 3)), name="name")
    page.request("move_sample", sample=page.key(2), side="before", other=page.key(0))
    page.request("delete_sample", sample=page.key(2))
    assert Page(after_a_crash(path)).document == page.document
    page.request("save")
    saved = copy.deepcopy(page.document)
    for _ in range(4):
        page.request("undo")
    restored = Page(after_a_crash(path))
    exec(restored.editor.script(), {"doc": saved})
    assert restored.document == saved == cities()


@settings(max_examples=40)
@given(st.data())
def test_the_script_repeats_them_and_undo_takes_them_back_with_refs_spans_and_repeated_ids(data):
    page = Page(doc := original())
    for number in range(data.draw(st.integers(2, 8))):
        kinds = {"undo": {}, "redo": {}}
        if doc.samples:
            one, other = (data.draw(st.sampled_from(page.part("samples")["keys"])) for _ in range(2))
            side = data.draw(st.sampled_from(["before", "after"]))
            kinds |= {
                "rename_sample": {"sample": one, "to": data.draw(st.sampled_from(AWKWARD)) + str(number)},
                "move_sample": {"sample": one, "side": side, "other": other},
                "delete_sample": {"sample": one},
                "tag": {"target": page.place((1, 4)), "name": "b"},
            }
        kind = data.draw(st.sampled_from(sorted(kinds)))
        page.request(kind, **kinds[kind])
    exec(page.editor.script(), {"doc": (fresh := original())})
    assert content(fresh) == content(doc)
    for _ in page.part("history")["done"]:
        page.request("undo")
    assert flat(doc) == flat(original())
