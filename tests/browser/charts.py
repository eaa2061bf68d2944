"""Reads values back off a chart, from where its lines and its axes' labels are."""

import math
import re
from xml.etree import ElementTree

_READ = """(chart, [key, part]) => ({
  path: chart.querySelector(`[data-series="${CSS.escape(key)}"] .inif-${part}`).getAttribute("d"),
  ys: [...chart.querySelectorAll(".inif-tick")].map((it) =>
    [it.transform.baseVal[0].matrix.f, it.textContent]),
  xs: [...chart.querySelectorAll("svg > text")].map((it) => [+it.getAttribute("x"), it.textContent]),
})"""


def drawn(view, key, *, part="curve", log=False):
    """The layers of a series' points, and their values."""
    found = view.root.locator(".inif-chart").evaluate(_READ, [key, part])
    scaled = math.log10 if log else float
    x_of = _scale([(place, int(text)) for place, text in found["xs"] if text.isdigit()])
    y_of = _scale([(place, scaled(float(text.replace("\u2212", "-")))) for place, text in found["ys"]])
    points = [(float(x), float(y)) for x, y in re.findall(r"([-\d.]+) ([-\d.]+)", found["path"])]
    return [round(x_of(x)) for x, _ in points], [10 ** y_of(y) if log else y_of(y) for _, y in points]


def _scale(ticks):
    (start, low), (end, high) = ticks[0], ticks[-1]
    return lambda place: low + (place - start) / (end - start) * (high - low)


def saved(view, figure, form="SVG"):
    """The file that "Save figure" gives."""
    view.root.hover()
    view.button("Save figure").click()
    with view.page.expect_download() as download:
        view.button(f"{figure} as {form}").click()
    return download.value.path()


def texts_in(path):
    return [text.text for text in ElementTree.parse(path).iterfind(".//{*}text")]
