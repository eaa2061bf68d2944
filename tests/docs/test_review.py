from tests.docs.pages import follow


def test_review():
    page = follow("review")
    assert list(page.doc.codebook) == ["question", "answer", "other"]
    assert (page.w.sample, page.resumed.sample) == tuple(page.doc.samples[:2])
