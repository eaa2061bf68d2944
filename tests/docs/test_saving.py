from tests.docs.pages import follow


def test_saving():
    page = follow("saving")
    assert page.inif.InifDocument.load("tagged.inif") == page.w.document
