import math

import pytest

from inif import QueryError
from inif.analysis import compare, tabulate
from inif.view.coloring import Coloring
from inif.view.wire import encode
from tests.builders import document
from tests.widget.documents import cities
from tests.widget.stores import city_store


@pytest.fixture
def doc():
    doc = document("ab", "cd", "e")
    for made, scale in zip(doc.samples, (1.0, 10.0), strict=False):
        made.set_extras("logprob", [-scale, -2 * scale])
        for key in ("two words", "a-b", "score", "lens.kl"):
            made.set_extras(key, [3 * scale], [1])
        for key, entropy in [("logit_lens", scale), ("other", 7.0)]:
            made.set_extras(key, [{"layer_0": {"entropy": 9.0}, "layer_4": {"entropy": entropy}}], [0])
    doc.samples[0].annotate("x", [(0, 1)])
    return doc


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return city_store(cities(), tmp_path_factory.mktemp("stores") / "cities")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("abs(logprob)", [1, 2]),
        ("lens.entropy", [1, None]),
        ("lens.entropy(-1)", [1, None]),
        ("prev(lens.entropy(0))", [None, 9]),
        ("other.entropy(4) - lens.entropy()", [6, None]),
        ('extra("other").entropy(-1)', [7, None]),
        ('tag.share("x")', [0.5, 0.5]),
        ("2", [2, 2]),
        *((name, [None, 3]) for name in ("two words", "a-b", "score", "lens.kl")),
    ],
)
def test_a_value_means_the_same_to_every_verb(doc, value, expected):
    first = doc.samples[0]
    drawn = Coloring(value, doc.samples).heat(first)["values"].tolist()
    assert [None if math.isnan(number) else number for number in drawn] == expected
    assert [row[value] for row in tabulate(first, value)] == expected
    known = [number for number in expected if number is not None]
    assert compare(first, value)[-1]["mean"] == sum(known) / len(known)


def test_each_sample_has_its_own_scale_or_all_share_one(doc):
    coloring = Coloring("-logprob", doc.samples)
    assert [coloring.heat(made)["high"] for made in doc.samples[:2]] == [2, 20]
    assert [coloring.heat(made, shared=True)["high"] for made in doc.samples[:2]] == [20, 20]
    assert coloring.heat(doc.samples[2], shared=True) is None
    assert coloring.column().positions.tolist() == [0, 1, 2, 3]


def test_conditions_and_text_are_categories(doc):
    assert Coloring('tagged("x")', doc.samples).heat(doc.samples[0])["categories"] == ["false", "true"]
    heat = Coloring("token", doc.samples).heat(doc.samples[1], shared=True)
    assert (heat["categories"], heat["values"].tolist()) == ([*"abcde"], [2, 3])


@pytest.mark.parametrize(
    ("value", "key", "name", "layer"),
    [
        ("lens.entropy", "lens.entropy(-1)", "lens.entropy", -1),
        ("other.entropy( 4 )", "other.entropy(4)", "other.entropy", 4),
        ("lens.depth", "lens.depth", "lens.depth", None),
        ("two words", "two words", "two words", None),
    ],
)
def test_the_browser_is_sent_the_parsed_form(doc, value, key, name, layer):
    parsed = Coloring(value, doc.samples).parsed()
    assert (parsed["key"], parsed["name"], parsed["layer"], parsed["note"]) == (key, name, layer, None)


@pytest.mark.parametrize(
    ("value", "key", "picks"),
    [
        ("latents('late')", 'store.latents("late", "max")', ["late", "max"]),
        ("prev(norm(-2))", "prev(store.norm(5))", [5]),
        ("attention", 'store.attention(1, "mean")', [1, "mean"]),
        ("attention(1, 2, 0)", "store.attention(1, 2, 0)", [1, 2, 0]),
        ("is odd", 'store["is odd"]', []),
        ("prev(store.is odd)", 'prev(store["is odd"])', []),
    ],
)
def test_a_slice_is_sent_with_every_pick(store, value, key, picks):
    samples = cities().samples
    parsed = Coloring(value, samples, store).parsed()
    assert (parsed["key"], parsed["slice"]["picks"]) == (key, picks)
    assert encode(Coloring(key, samples, store).parsed()) == encode(parsed)


@pytest.mark.parametrize("name", ["later", "not yet set", "my-probe"])
def test_an_extra_that_is_not_there_yet_colours_nothing_and_says_so(doc, name):
    coloring = Coloring(name, doc.samples)
    assert coloring.heat(doc.samples[0]) is None
    assert f"has the extra {name!r}" in coloring.parsed()["note"]


@pytest.mark.parametrize(
    "value", ["Two Words", "logprob-logprb", 'logprob < "-5"', "lens.entropy(2)", "abs("]
)
def test_a_mistake_is_refused(doc, value):
    with pytest.raises(QueryError):
        Coloring(value, doc.samples)
