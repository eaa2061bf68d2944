from tests.docs.pages import follow
from tests.widget.browser import Browser


def test_what_if():
    page = follow("what-if")
    assert Browser(page.w).part("experiment")["interventions"] == []
    [given] = Browser(page.own).part("experiment")["interventions"]
    assert (given["label"], given["setting"]["scale"]) == ("Steer layer 3", 2)
