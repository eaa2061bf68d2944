from tests.docs.pages import follow


def test_fitted_lenses():
    page = follow("fitted-lenses")
    *earlier, last = [
        (plain["mean"], tuned["mean"]) for plain, tuned in zip(page.plain, page.tuned, strict=True)
    ]
    assert len(earlier) == 5
    assert all(tuned < plain for plain, tuned in earlier)
    assert last == (0, 0)
    assert page.lens.layers == [0, 1, 2, 3, 4]
