from inif.analysis import compare
from tests.docs.pages import follow


def test_logit_lens():
    page = follow("logit-lens")
    paris = page.from_texts(["The Eiffel Tower is located in the city of Paris"], page.model.tokenizer)
    page.add_logit_lens(paris, page.model)
    assert paris.find(where='lens.top(11) == " Paris"').texts == [" of"]
    rows = compare(page.doc, "lens.correct", within="place", verdict=True, predicting=True)
    assert {(row["group"], row["n_samples"]) for row in rows} == {("pass", 10), ("fail", 2)}
    assert [row["mean"] for row in page.wordy] == [1, 0.4]
    assert [row["token"] for row in page.depths] == page.doc.find(within="place").texts
