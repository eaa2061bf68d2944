"""The Agreement tab's figures and queue, and settling."""

import copy

import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from inif.analysis import agreement
from inif.editor.labelling import disputes
from tests.editor.page import Page, Refused
from tests.widget.documents import VOTES, disputed, flat


def ask(page, known=None, update=False, unit="sentence"):
    return page.request("disputes", unit=unit, within=None, known=known, update=update)


def rulings(answer):
    return [None if it < 0 else answer["labels"][it] for it in answer["rulings"]]


def rows(page, answer):
    return page.request("excerpts", measurement=answer["measurement"]["id"], rows=[0, 1, 2])


def settle(page, row, names):
    return page.request("settle", target=row["place"], names=names, disputed="plan")


def test_only_labels_make_authors():
    doc = disputed()
    doc.sentences()[:1].add_spans("plan", by="probe", status="suggested")
    doc.sentences()[:1].add_spans("plan", by="chair", metadata={"settles": True})
    assert Page(doc).part("catalog")["authors"] == ["first", "second"]


def test_the_figures_and_the_table_are_scikit_learns():
    page, (first, second) = Page(disputed()), ([it or "" for it in own] for own in VOTES.values())
    answer = ask(page)
    figures, labels = answer["measurement"], ["".join(it) for it in answer["labels"]]
    assert figures["pairs"][0]["kappa"] == pytest.approx(cohen_kappa_score(first, second))
    table = page.request("confusion", measurement=figures["id"], first=0, second=1)
    order = [labels[it] for it in table["labels"]]
    assert table["counts"] == confusion_matrix(first, second, labels=order).tolist()
    assert [[labels[it] for it in own] for own in figures["votes"]] == [
        ["check", "plan", "check"],
        ["plan", "check", ""],
    ]
    assert [(it["id"], it["before"], it["text"]) for it in rows(page, answer)] == [
        ("a", "First the apples.", " Wait, is that right?"),
        ("b", "", "Now the pears."),
        ("b", "Now the pears. Add them up.", " That looks odd."),
    ]


def test_settling_moves_no_figure_erases_no_label_and_is_undone_scripted_and_journalled(tmp_path):
    disputed().save(path := tmp_path / "study.inif")
    page = Page(path, by="first")
    doc, answer = page.document, ask(page)
    original, known, queue = copy.deepcopy(doc), answer["measurement"]["id"], rows(page, answer)
    for row, names in zip([queue[0], *queue], [["check"], ["plan"], ["check", "odd"], []], strict=True):
        settle(page, row, names)
    after = ask(page, known)
    assert (after["measurement"], after["stale"]) == (None, False)
    assert rulings(after) == [["plan"], ["check", "odd"], []]
    assert (agreement(doc).alpha, len(agreement(doc).disagreements)) == (answer["measurement"]["alpha"], 0)
    for old, new in zip(original.samples, doc.samples, strict=True):
        assert [it for it in new.spans if not it.metadata.get("settles")] == old.spans
    final = agreement(doc).consensus()
    for name in ("plan", "check", "odd"):
        assert doc.find(within=name).joined().texts == final.find(within=name).joined().texts

    settle(page, queue[1], None)
    assert rulings(ask(page, known)) == [["plan"], None, []]
    replayed = copy.deepcopy(original)
    exec(page.request("script"), {"doc": replayed})
    assert flat(replayed) == flat(doc)
    for _ in range(4):
        page.request("undo")
    assert rulings(ask(page, known)) == [["check"], None, None]
    assert rulings(ask(Page(path))) == [["check"], None, None]


def test_another_persons_settlement_stays_and_is_reported():
    doc = disputed()
    agreement(doc).settle(0, "plan", by="chair")
    page = Page(doc, by="first")
    row = rows(page, ask(page))[0]
    assert settle(page, row, ["check"]).startswith("chair settled that otherwise")
    assert rulings(ask(page))[0] is None
    assert settle(page, row, ["plan"]) is None
    assert rulings(ask(page))[0] == ["plan"]


@pytest.mark.parametrize("is_large", [False, True])
def test_a_new_label_is_measured_at_once_or_in_a_large_document_on_request(monkeypatch, is_large):
    monkeypatch.setattr(disputes, "_LIVE_UNITS", 0 if is_large else 100)
    page = Page(doc := disputed(), by="second")
    first = ask(page)
    page.request("label", target=rows(page, first)[2]["place"], name="check")
    answer = ask(page, first["measurement"]["id"])
    assert (answer["stale"], answer["measurement"] is None) == (is_large, is_large)
    answer = ask(page, update=True)
    assert (answer["stale"], len(answer["rulings"])) == (False, 2)
    assert answer["measurement"]["alpha"] == agreement(doc).alpha > first["measurement"]["alpha"]


def test_a_row_keeps_its_tokens_when_python_changes_the_document():
    page = Page(doc := disputed())
    answer = ask(page)
    queue = rows(page, answer)
    del doc.samples[0]
    page.after_python()
    with pytest.raises(Refused, match="no longer in the document"):
        settle(page, queue[0], ["plan"])
    with pytest.raises(Refused, match="has changed"):
        rows(page, answer)
    settle(page, queue[1], ["plan"])
    assert rulings(ask(page)) == [["plan"], None]
