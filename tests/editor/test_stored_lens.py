"""A store's lens reads as the same lens does in extras."""

import copy

import numpy as np
import pytest

from inif.analysis import add_logit_lens, compare, get_op, load_model, run
from inif.converters.text import from_texts
from inif.lens.measures import MEASURES
from inif_widget import Explorer
from tests.widget.browser import Browser
from tests.widget.documents import SMALL_MODEL, lensed

LAYERS = [0, 3, 5]
NAMES = ["top", *MEASURES]
VALUES = ["lens.depth", *(f"lens.{name}({layer})" for name in NAMES if name != "depth" for layer in (3, -1))]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A bare document, its store, and a copy with the same lens as extras. Both begin at position 2."""
    model = load_model(SMALL_MODEL)
    bare = from_texts(
        ["One, two, three, four, five, six, seven, eight, nine.", "Oslo is cold."], model.tokenizer
    )
    bare.find(where="position >= 2").tag("late")
    twin = copy.deepcopy(bare)
    add_logit_lens(twin.find(where="position >= 2"), model, layers=LAYERS)
    path = tmp_path_factory.mktemp("stores") / "lens"
    return bare, run(bare, get_op("logit_lens", layers=LAYERS), model, path, within="late"), twin


def assert_alike(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key, value in theirs.items():
            assert_alike(ours[key], value)
    elif isinstance(theirs, float) or (isinstance(theirs, list) and theirs and type(theirs[0]) is float):
        np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=1e-4)
    else:
        assert ours == theirs


def test_the_grid_the_inspector_and_the_heat_maps_are_the_same(made):
    bare, store, twin = made
    browsers = Browser(Explorer(bare, store=store)), Browser(Explorer(twin))
    assert browsers[0].part("lens")["readable"]
    assert browsers[0].part("options")["store"] == {
        "views": [],
        "lens": True,
        "graphs": False,
        "model": SMALL_MODEL,
    }
    questions = [
        ("outline", {}),
        *(("tile", {"start": start, "layers": LAYERS}) for start in (0, 16, 32)),
        *(("prediction", {"position": position}) for position in (0, 2, 17, 18)),
    ]
    for kind, fields in questions:
        assert_alike(*(browser.request(kind, sample=0, **fields) for browser in browsers))
    for value in [*VALUES]:
        for browser in browsers:
            browser.request("color", key=value)
        assert_alike(*(browser.part("heat") for browser in browsers))


def test_searches_and_comparisons_are_the_same(made):
    bare, store, twin = made
    for where in [
        "lens.top() == next(token)",
        "lens.rank(3) > 5",
        "lens.depth > 3",
        "prev(lens.prob()) > 0.3",
    ]:
        found = bare.find(where=where, store=store)
        assert found.starts.tolist() == twin.find(where=where).starts.tolist() != []
    for value in (f"lens.{name}" for name in NAMES):
        pairs = zip(compare(bare, value, store=store), compare(twin, value), strict=True)
        for ours, theirs in pairs:
            assert_alike(ours | {"low": 0, "high": 0}, theirs | {"low": 0, "high": 0})


def test_a_token_s_own_lens_counts_only_where_the_store_has_none(made):
    bare, store, _ = made
    mixed = copy.deepcopy(bare)
    mixed.samples[0].set_extras("logit_lens", [lensed().samples[0].tokens[2].logit_lens] * 2, [1, 4])
    browser = Browser(Explorer(mixed, store=store))
    assert browser.request("outline", sample=0) == {
        "layers": [0, 3, 5, 7],
        "counts": [17, 17, 16, 1],
        "first": 1,
        "last": 17,
    }
    layers = [browser.request("prediction", sample=0, position=at)["layers"] for at in (4, 1)]
    assert layers == [LAYERS, [0, 3, 7]]
    assert mixed.find(where='lens.top(3) == " Rome"', store=store).starts.tolist() == [1]
