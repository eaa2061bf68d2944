"""Saved figures: plain shapes and real text on white, with the page's values."""

import re
import struct
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from inif.analysis import agreement
from tests.browser.charts import saved, texts_in
from tests.browser.export.test_grids import two_lenses
from tests.lens.made_up import label
from tests.widget.documents import chats, disputed, document_of, long_text, sample_of

PLAIN = {"svg", "g", "rect", "line", "path", "circle", "text", "linearGradient", "stop"}


def plain_figure(view, name):
    """Its root, once it is known to be on white and to need nothing but itself."""
    root = ElementTree.parse(saved(view, name)).getroot()
    assert {it.tag.partition("}")[2] for it in root.iter()} <= PLAIN
    assert root[0].get("fill") == "#fff"
    for it in root.iter():
        assert not {"class", "style", "href"} & set(it.attrib)
        for paint in ("fill", "stroke", "stop-color"):
            assert re.fullmatch(r"none|#[0-9a-f]+|url\(#ramp-\d+\)", it.get(paint, "none"))
    for text in root.iterfind(".//{*}text"):
        assert sum(bytes.fromhex(text.get("fill")[1:])) < 560, text.text
    return root


def words(root):
    return [it.text for it in root.iterfind(".//{*}text")]


@pytest.fixture(autouse=True)
def _dark(page):
    page.emulate_media(color_scheme="dark")


def test_a_heat_map_keeps_awkward_text_as_text(opened):
    sample = sample_of("<a>", ["</text>", " a\0b", "\u202e", "\n", " &amp;", " x\uffff", " مر", "حبا"])
    sample.annotate("<tag\x01>", [(0, 2)])
    sample.set_extras("size", [-2.0, 2.0, 1.0], [0, 1, 4])
    view = opened(document_of(sample), color_by="size")
    expect(view.root.locator(".inif-figure-menu")).to_have_css("opacity", "0")
    root = plain_figure(view, "Heat map")
    assert words(root) == [
        *["<a>: coloured by size", "</text>", "a", "0000", "b", "202E", "↵", "<tag\u20390001\u203a>"],
        *["&amp;", "x\ufffd", "مرحبا", "\u22122", "2"],
    ]
    stops = [it.get("stop-color") for it in root.iterfind(".//{*}stop")]
    fills = [it.get("fill") for it in root.iterfind(".//{*}rect")]
    assert fills[1:3] == [stops[0], stops[-1]]

    width, height = (int(root.get(side)) for side in ("width", "height"))
    assert height < 200
    assert struct.unpack(">II", saved(view, "Heat map", "PNG").read_bytes()[16:24]) == (4 * width, 4 * height)


def test_tagged_text_has_its_messages_or_just_the_selection(opened):
    doc = chats()
    view = opened(doc)
    whole = texts_in(saved(view, "Tagged text"))
    assert {"user", "assistant"} <= set(whole)
    view.drag(4, 6)
    part = texts_in(saved(view, "Tagged text"))
    tokens = doc.samples[0].expanded().tokens
    assert part[-4:] == [
        *(it.token.strip() for it in tokens[4:7]),
        f"Positions 4 to 6 of {len(tokens)} tokens.",
    ]


def test_a_long_text_is_cut_and_says_so(opened):
    texts = texts_in(saved(opened(long_text(20_000)), "Tagged text"))
    assert texts[-1] == "Positions 0 to 999 of 20,000 tokens."
    assert len(texts) < 1_500


def test_the_grid_is_saved_beyond_what_is_in_view_and_the_chart_with_its_axes(opened):
    doc, plain, tuned = two_lenses(200)
    view = opened(doc)
    view.choose("Lens", "logit_lens beside tuned_lens")
    view.token(0).click()
    chart = words(plain_figure(view, "Lens chart"))
    assert {"layer", "probability", "w7"} <= set(chart)
    assert "after “ t0” at position 0, logit_lens by tiny" in " ".join(chart)
    view.text.focus()
    view.press("Control+a")
    grid = words(plain_figure(view, "Lens grid"))
    tops = [*plain[:128].argmax(-1).T.ravel(), *tuned[:128].argmax(-1).T.ravel()]
    assert [it for it in grid if re.fullmatch(r"w\d+", it)] == [label(top).strip() for top in tops]
    assert {"tuned_lens by tiny through a tuned lens", "layer 0", "probability"} <= set(grid)
    assert grid[-1] == "Positions 0 to 127 of 200 tokens."


def test_agreement_is_saved_with_its_numbers(opened):
    result = agreement(doc := disputed())
    found = words(plain_figure(opened(doc, agreement=result), "Agreement"))
    assert found[:3] == ["Agreement by sentence", "\u03b1", f"{result.alpha:.2f}"]
