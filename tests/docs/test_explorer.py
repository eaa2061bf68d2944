from tests.docs.pages import follow, text_in
from tests.widget.browser import Browser


def test_explorer():
    def edit(page):
        browser = Browser(page.w)
        [(_, start, end)] = page.w.sample.find("Eiffel Tower", within="user")
        browser.tag("subject", (start, end))
        _, second = browser.search(r"\d+ m", "regex")["rows"]
        browser.request("tag", target=browser.ticked([[second["sample"], second["start"]]]), name="height")

    page = follow("explorer", by_hand=edit)
    assert text_in(page.doc, "height") == "330 m"
    assert page.doc.find(within="unsure")
