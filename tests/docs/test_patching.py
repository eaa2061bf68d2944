import pytest

from tests.docs.pages import follow


def test_patching():
    page = follow("patching")
    assert (page.effects.values.shape, page.heads.values.shape) == ((5, 6), (6, 12))
    assert page.carriers.texts == [" Italy"]
    assert page.traced.tokens[:4] == [
        "before subject, first",
        "before subject, middle",
        "before subject, last",
        "subject, first",
    ]
    assert page.traced.metric == "logit difference"
    assert [own[-1, -1] for own in page.traced.by_pair] == pytest.approx([1, 1, 1], abs=1e-4)
