from tests.docs.pages import follow
from tests.widget.browser import Browser


def test_agreement():
    page = follow("agreement")
    assert page.after.alpha == page.result.alpha < 1
    assert len(page.after.disagreements) == len(page.result.disagreements) - 1 > 0
    assert Browser(page.w).part("catalog")["authors"] == ["rule A", "rule B"]
    assert page.final.authors == ["consensus"]
    assert len(page.final.find_spans()) == len(page.sentences)
    assert [row["group"] for row in page.places] == ["fail", "pass"]
