import pytest

import inif
from inif import Code, Codebook

FULL = {
    "plan": {"definition": "What to do, next", "color": "#0D9488"},
    "check": "Verifies",
    "odd": {"key": 1, "group": None},
}


def test_free_keys_are_handed_out_in_order():
    assert list(Codebook(FULL).values()) == [
        Code("plan", "What to do, next", "2", "#0d9488"),
        Code("check", "Verifies", "3"),
        Code("odd", key="1", group=None),
    ]
    assert [code.key for code in Codebook(list("abcdefghijk")).values()] == [*"1234567890", None]


def test_names_of_one_group_exclude_each_other():
    codebook = Codebook(FULL | {"sure": {"group": "tone"}, "unsure": {"group": "tone"}})
    excluded = {name: codebook.excluded_by(name) for name in ("plan", "odd", "sure", "absent")}
    assert excluded == {"plan": ["check"], "odd": [], "sure": ["unsure"], "absent": []}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'Name,Definition,Key,Colour,group\n\nplan,"What to do, next",,#0d9488,label\n'
                  "check,Verifies,,,label\nodd,,1,,\n,,,,\n"),
        ("a.csv", "name;definition;key;color;group\nplan;What to do, next;;#0d9488;label\n"
                  "check;Verifies;;;label\nodd;;1;;"),
        ("a.YAML", "plan:\n  definition: What to do, next\n  color: '#0d9488'\ncheck: Verifies\n"
                   "odd: {key: 1, group: null}\n"),
        ("a.json", '[{"name": "plan", "definition": "What to do, next", "color": "#0d9488"},\n'
                   '{"name": "check", "definition": "Verifies"},'
                   '{"name": "odd", "key": "1", "group": null}]'),
    ],
)  # fmt: skip
def test_files_as_people_save_them(tmp_path, name, text):
    (path := tmp_path / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert Codebook(path) == Codebook(str(path)) == Codebook(FULL)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{"plan": "x", "plan": "y"}', "'plan' is given twice"),
        ("a.json", '"other.json"', "a codebook is a dict"),
        ("a.json", "{", "line 1"),
        ("a.yaml", "plan: x\nplan: y", "'plan' is given twice"),
        ("a.yaml", "yes: x", "must be text"),
        ("a.csv", "label,meaning\nplan,x", "'name'"),
        ("a.csv", "name,definition\nplan,one, two", "cells"),
        ("a.txt", "plan", "must end in .json"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        Codebook(tmp_path / name)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"a": {"key": 1}, "b": {"key": "1"}}, "'a' and 'b' both have the key 1"),
        (["a", "a "], "'a' is given twice"),
        ({"a": {"key": "x"}}, "one of the digits"),
        ({"a": {"color": "red;}"}}, "a colour is written like"),
        ({"a": {"defintion": "x"}}, "'defintion' is none of the fields"),
        ({"a": 3}, "must be text"),
        ({}, "at least one name"),
    ],
)
def test_a_faulty_codebook_changes_nothing(source, cause):
    doc = inif.InifDocument(metadata={"model": {"name": "m"}})
    doc.codebook = FULL
    with pytest.raises(ValueError, match=cause):
        doc.codebook = source
    assert inif.InifDocument.from_dict(doc.to_dict()).codebook == Codebook(FULL)
    doc.codebook = None
    assert doc.metadata.extra == {}


def test_a_document_never_names_a_file_to_read(tmp_path):
    (path := tmp_path / "a.json").write_text('["plan"]')
    doc = inif.InifDocument(metadata={"model": {"name": "m"}, "extra": {"codebook": str(path)}})
    with pytest.raises(ValueError, match="a dict or a list"):
        assert doc.codebook


def test_joining_fills_gaps_and_names_every_clash():
    joined = Codebook(["plan", "x"]).joined({"y": None, "plan": "Plans"})
    assert [(it.name, it.definition, it.key) for it in joined.values()] == [
        ("plan", "Plans", "1"),
        ("x", "", "2"),
        ("y", "", "3"),
    ]
    with pytest.raises(ValueError, match=r"'check' has the definition .*; 'odd' has the group None in one"):
        Codebook(FULL).joined({"check": "Other", "odd": ""})
    with pytest.raises(ValueError, match="clash: 'odd' and 'new' both have the key 1"):
        Codebook(FULL).joined({"new": {"key": 1}})


def test_keys_may_be_written_as_pandas_writes_a_column_with_gaps(tmp_path):
    (tmp_path / "a.csv").write_text("name,key\nplan,3.0\ncheck,\nodd,0.0\n")
    assert [code.key for code in Codebook(tmp_path / "a.csv").values()] == ["3", "1", "0"]
