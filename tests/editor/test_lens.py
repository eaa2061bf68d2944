import math

import pytest

from inif.analysis import compare
from inif_widget import Explorer
from tests.widget.browser import Browser, Refused
from tests.widget.documents import lensed

GROUPING = {"tags": None, "score": None, "verdict": False, "within": None, "predicting": False}


def test_the_trait_says_only_that_there_is_a_lens_and_when_it_changed():
    explorer = Explorer(lensed())
    browser = Browser(explorer)
    before = browser.part("lens")
    assert before == {
        "version": before["version"],
        "readable": True,
        "names": ["logit_lens"],
        "arrays": [],
        "stored": [],
        "targeted": [],
    }
    browser.request("set_extra", target=browser.place((0, 1)), key="x", type="number", text="1")
    assert browser.part("lens") == before
    browser.request("remove_extra", target=browser.place((1, 3)), key="logit_lens")
    assert browser.part("lens")["version"] != before["version"]
    assert not browser.part("lens")["readable"]
    explorer.sample_id = "bare"
    assert browser.part("lens") is None


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("lens.entropy(3)", {2: 0.5}),
        ("lens.kl(0)", {2: 6}),
        ("lens.rank(0)", {2: 900}),
        ("lens.prob()", {2: 0.5}),
        ("lens.top(-1)", {1: " in", 2: " Paris"}),
        ("lens.depth", {1: 7, 2: 7}),
    ],
)
def test_lens_values_colour_the_text(key, expected):
    heat = Browser(Explorer(lensed(), color_by=key)).part("heat")
    values = {position: value for position, value in enumerate(heat["values"]) if not math.isnan(value)}
    names = heat["categories"]
    assert {position: names[int(it)] if names else it for position, it in values.items()} == expected


@pytest.mark.parametrize("key", ["lens.entropy(5)", "lens.nothing(1)", "lens.kl(1+2)"])
def test_a_lens_value_that_cannot_be_is_refused(key):
    with pytest.raises(ValueError, match=r"not kept|did you mean|expected a number"):
        Explorer(lensed(), color_by=key)


def test_completion_is_told_the_lens_names(browser):
    names = {"lens.depth", "lens.entropy(", "lens.kl(", "lens.rank(", "lens.top("}
    assert names <= set(browser.part("options")["whereNames"])


@pytest.mark.parametrize(
    "options", [{"verdict": True}, {"tags": ['a"b'], "predicting": True}, {"score": "exact"}]
)
def test_the_call_that_is_shown_gives_the_rows_that_are_drawn(doc, explorer, browser, options):
    doc.find("Paris").tag('a"b')
    answer = browser.request("groups", value="logprob", **GROUPING | options)
    assert answer["rows"]
    assert answer["rows"] == compare(doc, "logprob", **options)
    assert answer["rows"] == eval(answer["code"], {"compare": compare, "w": explorer})


def test_an_unknown_lens_value_is_refused(browser):
    with pytest.raises(Refused, match="unknown name"):
        browser.request("groups", value="lens.x", **GROUPING)
