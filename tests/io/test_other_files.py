"""Files of other kinds are named for what they are, and nothing made from a document replaces data."""

import json

import pytest

import inif
from inif import InifDocument
from tests.builders import document


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("my log.eval", "PK", r"is an Inspect AI log.*inif convert eval '.*my log\.eval'"),
        ("log.json", {"version": 2, "status": "success", "eval": {}, "samples": []}, "inif convert eval"),
        ("graph.json", {"metadata": {}, "nodes": [], "links": []}, "attribution graph.*from_neuronpedia"),
        ("run.json", {"schema_version": "0.2.0", "evaluation_id": "x"}, "inif convert evaleval"),
        ("chats.jsonl", {"messages": []}, "inif convert txt"),
        ("chats.json", [{"messages": []}], "inif convert txt"),
    ],
)
def test_loading_says_what_the_file_is_and_what_to_do(tmp_path, name, content, advice):
    (tmp_path / name).write_text(json.dumps(content))
    for read in (InifDocument.load, inif.read_info):
        with pytest.raises(ValueError, match=advice):
            read(tmp_path / name)


@pytest.mark.parametrize("write", [inif.write_schema])
def test_a_page_or_the_schema_replaces_only_its_own_kind(tmp_path, write):
    document("abc").save(tmp_path / "run.inif")
    document("abc").save(tmp_path / "run.json")
    (tmp_path / "scores.csv").write_text("a,b")
    (tmp_path / "link.html").symlink_to(tmp_path / "run.inif")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in [*before, tmp_path / "new.inif.json"]:
        with pytest.raises(ValueError, match="a name for other data"):
            write(path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    write(tmp_path / "out")
    write(tmp_path / "out")
    assert (tmp_path / "out").stat().st_size > 1000
