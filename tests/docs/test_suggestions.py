from tests.docs.pages import follow


def test_suggestions():
    page = follow("suggestions")
    assert sorted(page.guesses.texts[:2]) == [" Berlin", " Oslo"]
    assert (len(page.better), page.better.acceptance) == (len(page.guesses) - 5, 0.4)
