from tests.docs.pages import follow
from tests.widget.browser import Browser


def test_suggestions():
    page = follow("suggestions")
    assert sorted(page.guesses.texts[:2]) == [" Berlin", " Oslo"]
    assert (len(page.better), page.better.acceptance) == (len(page.guesses) - 5, 0.4)
    assert Browser(page.w).part("options")["canGuess"]
