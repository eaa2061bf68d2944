"""A comparison drawn with matplotlib."""

import io
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

import inif
from inif.analysis import compare
from tests.widget.documents import document_of, sample_of

matplotlib = pytest.importorskip("matplotlib")


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().subplots()


def test_lines_and_bands_are_the_rows(ax):
    rows = compare(inif.example(), "lens.entropy", verdict=True)
    assert rows.plot(ax) is ax
    assert [it.get_text() for it in ax.get_legend().get_texts()] == ["fail (n=2)", "pass (n=10)"]
    for group, line, band in zip(["fail", "pass"], ax.lines, ax.collections, strict=True):
        own = [row for row in rows if row["group"] == group]
        assert line.get_xydata().tolist() == [[row["layer"], row["mean"]] for row in own]
        corners = {(row["layer"], row[edge]) for row in own for edge in ("low", "high")}
        assert set(map(tuple, band.get_paths()[0].vertices)) == corners


def test_groups_without_layers_are_points_with_bars(ax):
    rows = compare(inif.example(), "logprob", within="generated", verdict=True)
    rows.plot(ax)
    assert [it.get_text() for it in ax.get_xticklabels()] == ["fail\nn=2", "pass\nn=10"]
    for row, (point, _, [bar]) in zip(rows, ax.containers, strict=True):
        assert point.get_ydata().tolist() == [row["mean"]]
        assert bar.get_segments()[0][:, 1] == pytest.approx([row["low"], row["high"]])


def test_other_samples_break_a_line_and_names_stay_text(ax):
    doc = document_of(*(sample_of(name, "One two") for name in "abc"))
    for number, sample in enumerate(doc.samples):
        layers = {f"layer_{at}": {"entropy": float(at + number)} for at in range(2 if number else 4)}
        sample.set_extras("logit_lens", [layers] * 2)
    doc.annotate(name := "_$\\bad{$\x01", [(0, 1)])
    compare(doc, "lens.entropy", tags=[name]).plot(ax)
    [dotted] = [line for line in ax.lines if line.get_linestyle() == ":"]
    np.testing.assert_array_equal(dotted.get_xydata(), [[1, 2], [2, 2]])
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(saved := io.StringIO(), format="svg")
    texts = [it.text for it in ElementTree.fromstring(saved.getvalue()).iterfind(".//{*}text")]
    assert "_$\\bad{$\\x01 (n=1\N{EN DASH}3)" in texts


def test_nothing_to_draw_and_no_matplotlib_are_explained(monkeypatch):
    with pytest.raises(ValueError, match="No token"):
        compare(inif.example(), "logprob", within="nowhere").plot()

    def import_module(name):
        raise ModuleNotFoundError(name="matplotlib")

    monkeypatch.setattr("inif.base.optional.importlib", SimpleNamespace(import_module=import_module))
    with pytest.raises(ModuleNotFoundError, match=r"needs matplotlib.*\.\[plot\]"):
        compare(inif.example(), "logprob").plot()


def test_comparisons_on_the_same_axes_are_told_apart(ax):
    compare(inif.example(), "lens.entropy").plot(ax, label="entropy")
    compare(inif.example(), "lens.kl", verdict=True).plot(ax, label="KL")
    legend = [it.get_text() for it in ax.get_legend().get_texts()]
    assert (legend, ax.get_ylabel()) == (["entropy (n=12)", "KL, fail (n=2)", "KL, pass (n=10)"], "mean")
