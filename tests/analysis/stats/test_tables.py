import pytest

from inif.analysis import tabulate
from inif.analysis.stats.tables import RowTable
from tests.builders import document
from tests.widget.documents import cities
from tests.widget.stores import city_store


def test_each_chosen_token_gets_a_row_of_expressions_with_none_where_unknown():
    doc = document("shared<ab", "shared<b").deduplicate_sequences()
    doc.samples[0].set_extras("p", [0.5], [7])
    rows = tabulate(doc.find(token_regex="[<b]"), "prev(p)", "next(token)", "2")
    assert list(rows[0]) == ["sample_id", "position", "token", "prev(p)", "next(token)", "2"]
    assert [row["sample_id"] for row in rows[1:3]] == [sample.id for sample in doc.samples]
    assert [list(row.values())[1:] for row in rows] == [
        [6, "<", None, "a", 2],
        [8, "b", 0.5, None, 2],
        [6, "<", None, "b", 2],
        [7, "b", None, None, 2],
    ]
    assert "<td>&lt;</td>" in rows[:1]._repr_html_()


def test_stored_slices_are_values_too(tmp_path):
    doc = cities()
    doc.samples[0].annotate("x", [(2, 4)], expanded=True)
    doc.samples[2].annotate("x", [(2, 3)], expanded=True)
    rows = tabulate(doc, "norm(5)", within="x", store=city_store(doc, tmp_path / "store"))
    assert [row["norm(5)"] for row in rows] == [502, 503, None]


def test_mistakes_are_named():
    assert "has the tag 'nothing'" in repr(tabulate(cities(), "id", within="nothing"))
    with pytest.raises(ValueError, match="did you mean 'logprob'"):
        tabulate(cities(), "logprb")
    with pytest.raises(ValueError, match="a string of its own"):
        tabulate(cities(), ["id"])


def test_a_large_rank_is_shown_whole():
    assert repr(RowTable([{"rank": 10691.0, "prob": 0.012345}])).split()[-2:] == ["10691", "0.01235"]
