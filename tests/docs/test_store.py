import pytest

from inif.analysis import AnalysisStore
from tests.docs.pages import follow, text_in


def test_store():
    page = follow("store")
    assert text_in(page.doc, "place") == "Paris France Rome Italy China"
    assert page.fired[page.strongest].max() == page.fired.peaks().max() > 0
    along = page.places.values[0] @ page.direction
    assert page.probed.array("placeness", 0)[0] == pytest.approx(along, rel=1e-3)
    assert AnalysisStore("spread.store").sample_ids == page.own.sample_ids == page.store.sample_ids
