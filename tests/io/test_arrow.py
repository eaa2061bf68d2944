import sys

import pytest

from tests.builders import document, shared_pair


def test_there_is_a_row_for_each_expanded_token():
    doc = shared_pair()
    doc.samples[1].annotate("ref", [(0, 2)])
    doc.tag_by_regex("Z", "z")
    doc.samples[1].set_extras("p", [0.5], [5])
    rows = doc.to_arrow().to_pylist()
    assert "".join(row["token"] for row in rows) == "abcdeXYabcdeZ"
    assert rows[-1] == {
        "sample_index": 1,
        "sample_id": "1",
        "position": 5,
        "token": "Z",
        "id": 90,
        "annotations": ["ref", "z"],
        "p": 0.5,
    }
    assert (rows[0]["annotations"], rows[-2]["annotations"], rows[-2]["p"]) == ([], ["ref"], None)


def test_scalar_extras_keep_their_values_and_nested_ones_are_left_out():
    doc = document("ab")
    columns = {"int": [2**62 + 1, None], "number": [1, 0.5], "mixed": ["a", True], "huge": [2**70, 1]}
    for key, values in (columns | {"position": ["x", "y"], "nested": [[1], 2]}).items():
        doc.samples[0].set_extras(key, values)
    table = doc.to_arrow().to_pydict()
    assert {key: table[key] for key in columns} == columns | {
        "mixed": ['"a"', "true"],
        "huge": [str(2**70), "1"],
    }
    assert (table["position"], table["extra.position"], "nested" in table) == ([0, 1], ["x", "y"], False)


def test_an_empty_document_gives_an_empty_table():
    assert document().to_arrow().shape == document("").to_arrow().shape == (0, 6)


def test_without_pyarrow_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[store\]"'):
        document().to_arrow()
